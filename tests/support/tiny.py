"""Tiny models with seeded random weights: real transformers code paths, in milliseconds."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    BertConfig,
    BertModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

WORDS = """the a you we they it is are was will can do not yes no maybe good bad great nice idea time day night lunch
pizza coffee tea bed work home train book film music rain sun cat dog friend join like love want have think know go
come see say tell ask when where what why how today tomorrow later never always very really quite so and but or"""


def tiny_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=["<|end|>"], initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([" " + " ".join(WORDS.split()), "Alex: Sam:"], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>", pad_token="<|end|>")


def save_tiny_backbone(folder, seed=0, **shape):
    torch.manual_seed(seed)
    tokenizer = tiny_tokenizer()
    small = {"vocab_size": len(tokenizer), "hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    small |= {"initializer_range": 0.2}
    config = LlamaConfig(num_hidden_layers=2, max_position_embeddings=512, **small | shape)
    model = LlamaForCausalLM(config)
    words = [tokenizer.encode(f" {word}")[0] for word in WORDS.split()]
    with torch.no_grad():
        model.lm_head.weight[words] *= 3  # so that it babbles in words more than in stray bytes
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_compilable_backbone(folder):
    """Save the smallest Llama whose shape the compiled kernels take."""
    shape = {"vocab_size": 512, "hidden_size": 128, "num_attention_heads": 2, "num_key_value_heads": 1}
    return save_tiny_backbone(folder, **shape)


def save_tiny_architecture(folder, model_type, seed=0, **options):
    """Save a model of any type, of a shape that the kernels take, whose gains and biases are random too."""
    torch.manual_seed(seed)
    shape = {"vocab_size": 512, "hidden_size": 128, "intermediate_size": 192, "num_hidden_layers": 3}
    shape |= {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 1024}
    shape |= {"initializer_range": 0.08, "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **shape | options))
    with torch.no_grad():
        for vector in (each for each in model.parameters() if each.dim() == 1):
            vector += 0.3 * torch.randn_like(vector)
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return folder


def save_tiny_encoder(folder, width=64, layers=1):
    """Close to a bag of tokens: texts are near when they share most of theirs."""
    torch.manual_seed(0)
    tokenizer = tiny_tokenizer()
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=8,
        num_hidden_layers=layers,
        num_attention_heads=2,
    )
    model = BertModel(config)
    with torch.no_grad():
        model.embeddings.position_embeddings.weight.zero_()
        model.embeddings.token_type_embeddings.weight.zero_()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
