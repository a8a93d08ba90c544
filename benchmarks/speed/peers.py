"""The systems that tutee's speed is compared with. Each caches the prompt, and shares it among its rows."""

import copy
import ctypes
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, DynamicCache, LogitsProcessor

from core.model.backbones.prompt_cache import shared_length
from core.model.backbones.protocol import TrainableBackbone
from core.model.decoding.hamming import FIRST_PENALTY, LATER_PENALTY
from core.model.device import usable_cores
from core.model.voice.hooks import voiced

ROWS = 5


class Hamming(LogitsProcessor):
    """Applies tutee's diversity penalties inside `generate` from transformers."""

    def __init__(self, backbone: TrainableBackbone, prompt_length: int) -> None:
        self._backbone, self._prompt_length = backbone, prompt_length

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        first, ends = input_ids.shape[1] == self._prompt_length, self._backbone.ends
        scores = scores.masked_fill(self._backbone.banned | ends if first else self._backbone.banned, -torch.inf)
        for row in range(len(scores)):
            if not ends[token := scores[row].argmax()] and (first or not ends[input_ids[row, -1]]):
                scores[row + 1 :, token] -= FIRST_PENALTY if first else LATER_PENALTY
        return scores


class Transformers:
    """Runs `generate` with tutee's penalties and voice, until five replies have ended."""

    def __init__(self, folder: Path, dtype: torch.dtype, backbone: TrainableBackbone) -> None:
        self.model, self._backbone = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype), backbone
        self._cache, self._cached = DynamicCache(), []

    @torch.inference_mode()
    def offer(self, prompt: list[int], voice: Tensor, max_tokens: int) -> None:
        known = shared_length(self._cached, prompt[:-2])
        if known < len(self._cached):
            self._cache.crop(known - len(self._cached))
        self.model.model(input_ids=torch.tensor([prompt[known:-1]]), cache=self._cache)
        self._cached, cache = prompt[:-1], copy.deepcopy(self._cache)
        cache.batch_repeat_interleave(ROWS)
        ends, tokens = self._backbone.ends.nonzero()[:, 0].tolist(), torch.tensor([prompt] * ROWS)
        with voiced(self.model.model.layers, voice):
            self.model.generate(
                tokens,
                attention_mask=torch.ones_like(tokens),
                cache=cache,
                max_new_tokens=max_tokens,
                do_sample=False,
                eos_token_id=ends,
                pad_token_id=ends[0],
                logits_processor=[Hamming(self._backbone, len(prompt))],
            )


class LlamaCpp:
    """Computes the logits for given replies with llama.cpp. It chooses no tokens, and drops each row as it ends."""

    def __init__(self, gguf: Path, *, flash_attention: bool) -> None:
        import llama_cpp as api

        self._api, self._cached, self._batch = api, [], api.llama_batch_init(1024, 0, ROWS)
        LlamaCpp.silence = getattr(LlamaCpp, "silence", api.llama_log_callback(lambda *_: None))
        api.llama_log_set(LlamaCpp.silence, ctypes.c_void_p())
        api.llama_backend_init()
        options = api.llama_context_default_params()
        options.n_ctx, options.n_seq_max, options.kv_unified = 1024, ROWS, True
        options.n_threads = options.n_threads_batch = usable_cores()
        options.flash_attn_type = int(flash_attention)
        self._model = model = api.llama_model_load_from_file(bytes(gguf), api.llama_model_default_params())
        self._context = api.llama_init_from_model(model, options)

    def offer(self, prompt: list[int], replies: list[list[int]]) -> None:
        api, memory = self._api, self._api.llama_get_memory(self._context)
        known = shared_length(self._cached, prompt[:-1])
        for row in range(ROWS):
            api.llama_memory_seq_rm(memory, row, 0 if row else known, -1)
        self._decode([(token, at, 0, at == len(prompt) - 1) for at, token in enumerate(prompt)][known:])
        self._cached = prompt
        for row in range(1, len(replies)):
            api.llama_memory_seq_cp(memory, 0, row, -1, -1)
        for step in range(max(map(len, replies)) - 1):
            going = [(row, reply) for row, reply in enumerate(replies) if step < len(reply) - 1]
            self._decode([(reply[step], len(prompt) + step, row, True) for row, reply in going])

    def logits(self, prompt: list[int], reply: list[int]) -> Tensor:
        """Return the logits [T, V] before each token of a reply."""
        api, known = self._api, shared_length(self._cached, prompt[:-1])
        api.llama_memory_seq_rm(api.llama_get_memory(self._context), 0, known, -1)
        self._decode([(token, at, 0, at >= len(prompt) - 1) for at, token in enumerate(prompt + reply[:-1])][known:])
        self._cached, size = prompt, api.llama_vocab_n_tokens(api.llama_model_get_vocab(self._model))
        return torch.tensor(np.ctypeslib.as_array(api.llama_get_logits(self._context), (len(reply), size)))

    def close(self) -> None:
        self._api.llama_free(self._context)
        self._api.llama_model_free(self._model)

    def _decode(self, entries: list[tuple[int, int, int, bool]]) -> None:
        """Run one batch of (token, position, row, whether its logits are wanted)."""
        batch = self._batch
        batch.n_tokens = len(entries)
        for index, (token, position, row, logits) in enumerate(entries):
            batch.token[index], batch.pos[index], batch.logits[index] = token, position, logits
            batch.n_seq_id[index], batch.seq_id[index][0] = 1, row
        assert self._api.llama_decode(self._context, batch) == 0
