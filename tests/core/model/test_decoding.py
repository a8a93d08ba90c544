"""Diverse decoding against the paper's algorithm, and each way of writing rows against plain transformers."""

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from core.domain.lessons import Turn
from core.model.backbones.causal import CausalBackbone
from core.model.backbones.forked import ForkedRows
from core.model.backbones.loading import load_backbone
from core.model.backbones.protocol import GeneratedReply, Prompt, RowGroup
from core.model.decoding import hamming
from core.model.decoding.hamming import DecodeRequest, HammingSearch, fill
from core.model.hub import locate
from core.model.voice.hooks import voiced
from tests.support.tiny import save_tiny_backbone, tiny_tokenizer

CPU = torch.device("cpu")
PROMPTS = [Prompt("When is lunch?"), Prompt("Why?", (Turn("I love my dog", "never say so"),), description="A cat.")]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    """Tiny, but of a shape that the compiled kernels take."""
    shape = {"vocab_size": 512, "hidden_size": 256, "num_attention_heads": 4, "num_key_value_heads": 2}
    return save_tiny_backbone(tmp_path_factory.mktemp("llama"), **shape, initializer_range=0.05)


@pytest.fixture(scope="module")
def compiled(llama):
    backbone = load_backbone(llama, CPU, torch.float32, 8)
    assert type(backbone).__name__ == "CompiledBackbone"
    return backbone


@pytest.fixture(scope="module")
def plain(llama):
    return load_backbone(llama, CPU, torch.float32, 8, compiled=False)


@pytest.fixture(scope="module")
def gpt2():
    tokenizer = tiny_tokenizer()
    torch.manual_seed(0)
    network = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=32, n_layer=2, n_head=2))
    return CausalBackbone(network.eval().requires_grad_(False), tokenizer, 8)


def voice_for(backbone, seed):
    return 0.2 * torch.randn(2, backbone.width, generator=torch.Generator().manual_seed(seed))


def reference_logits(backbone, prompt, voice, reply):
    """From transformers alone: the logits before each token of a reply, and after its last."""
    continuation = CausalBackbone.prefill(backbone, prompt)
    with voiced(backbone.layers, voice):
        return continuation.feed(torch.tensor([[continuation.start, *reply]]))[0]


def written_logits(rows, replies, stop_first_after=None):
    alive, logits = torch.arange(len(replies)), [[] for _ in replies]
    for step in range(replies.shape[1] + 1):
        alive = alive[1:] if step == stop_first_after else alive
        for row, values in zip(
            alive, rows.step((replies[:, step - 1] if step else rows.start)[alive], alive), strict=True
        ):
            logits[row].append(values)
    return [torch.stack(each) for each in logits]


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("plain", 1e-4), ("gpt2", 1e-4), ("forked", 1e-4), ("compiled", 0.1)],
)
def test_rows_of_several_prompts_and_voices_get_the_models_own_logits(request, name, tolerance):
    backbone = request.getfixturevalue("plain" if name == "forked" else name)
    groups = [RowGroup(prompt, voice_for(backbone, index), 2 + index) for index, prompt in enumerate(PROMPTS)]
    replies = torch.randint(1, 400, (5, 4), generator=torch.Generator().manual_seed(0))
    rows = ForkedRows(backbone, groups) if name == "forked" else backbone.start_decoding(groups, 5)
    for row, logits in enumerate(written_logits(rows, replies, stop_first_after=2)):
        group = groups[row >= 2]
        exact = request.getfixturevalue("plain") if name == "compiled" else backbone
        expected = reference_logits(exact, group.prompt, group.voice, replies[row].tolist())[: len(logits)]
        assert (logits - expected).norm() < tolerance * expected.norm()


def test_the_compiled_llama_gives_the_same_bits_whatever_is_cached_or_batched(compiled, llama):
    replies = torch.tensor([[300, 310, 320]])
    groups = [RowGroup(prompt, voice_for(compiled, 0), 1) for prompt in PROMPTS]
    fresh = load_backbone(llama, CPU, torch.float32, 8)
    (alone,) = written_logits(fresh.start_decoding(groups[1:], 4), replies)
    compiled.prefill(Prompt("How?", PROMPTS[1].context, description="A cat."))
    assert torch.equal(written_logits(compiled.start_decoding(groups, 4), replies.repeat(2, 1))[1], alone)


def test_the_compiled_llama_gives_a_forked_reply_the_logits_of_a_whole_one(compiled):
    continuation, tokens = compiled.prefill(PROMPTS[0]), torch.tensor([[300, 310, 320], [300, 330, 340]])
    whole = continuation.fork(2).feed(tokens)
    continuation.feed(tokens[:1, :1])
    assert torch.equal(continuation.fork(2).feed(tokens[:, 1:]), whole[:, 1:])


def algorithm_1(backbone, prompt, voice, count, steps):
    """HammingDBS as printed: one forward pass for each row and token."""
    replies = [[] for _ in range(count)]
    for step in range(steps):
        taken = torch.zeros(len(backbone.ends))
        for reply in (reply for reply in replies if not (reply and backbone.ends[reply[-1]])):
            scores = reference_logits(backbone, prompt, voice, reply)[-1]
            scores -= (hamming.LATER_PENALTY if step else hamming.FIRST_PENALTY) * taken
            scores[backbone.banned if step else backbone.banned | backbone.ends] = -torch.inf
            scores[[reply[i + 3] for i in range(len(reply) - 3) if reply[i : i + 3] == reply[-3:]]] = -torch.inf
            reply.append(int(scores.argmax()))
            taken[reply[-1]] += not backbone.ends[reply[-1]]
    return replies


@pytest.mark.parametrize("check_every", [1, 4])
def test_the_batched_search_is_the_papers_algorithm(plain, monkeypatch, check_every):
    monkeypatch.setitem(hamming.CHECK_EVERY, "cpu", check_every)
    monkeypatch.setattr(plain, "ends", plain.ends | (torch.arange(512) % 9 == 0) & ~plain.banned)  # so that some end
    groups = [RowGroup(prompt, voice_for(plain, index), 5 - index) for index, prompt in enumerate(PROMPTS)]
    replies = list(plain.generate(groups, 10))
    assert {reply.ended for reply in replies} == {True, False}
    for index, group in enumerate(groups):
        expected = algorithm_1(plain, group.prompt, group.voice, group.rows, 10)
        assert sorted(list(reply.tokens) for reply in replies if reply.group == index) == sorted(expected)
    for reply in replies:
        group, tokens = groups[reply.group], list(reply.tokens)
        log_probs = reference_logits(plain, group.prompt, group.voice, tokens[:-1]).log_softmax(-1)
        assert reply.log_likelihood == pytest.approx(log_probs[range(len(tokens)), tokens].sum().item(), abs=1e-3)


@pytest.mark.parametrize("size", [100, 256, 4096, 4100])
def test_the_best_tokens_are_those_of_topk(size):
    log_probs = torch.randn(3, size, generator=torch.Generator().manual_seed(size))
    log_probs[0, :5] += 10  # several in one block
    assert all(map(torch.equal, hamming.best_tokens(log_probs, 7), log_probs.topk(7)))


def test_a_loop_is_broken_at_its_fourth_token():
    log_probs = torch.zeros(2, 6)
    hamming.forbid_loops(log_probs, torch.tensor([[1, 2, 3, 4, 1, 2, 3], [1, 2, 3, 4, 5, 2, 3]]))
    assert log_probs.isinf().nonzero().tolist() == [[0, 4]]


def test_further_rounds_replace_unfit_replies_and_the_likeliest_is_first(plain):
    seen = []
    request = DecodeRequest(PROMPTS[0], None, 5, lambda text, _: seen.append(text) or (text if len(seen) > 7 else None))
    list(fill(plain, [request], 4))
    likelihoods = {text: value for value, text in request.found.values()}
    assert request.replies() == sorted(seen[7:], key=likelihoods.get, reverse=True)
    assert len(set(request.openings)) == len(request.openings) == 12


def test_a_backbone_that_only_generates_text_can_fill_requests():
    class Scripted:
        """Gives each group the same few texts, and has neither tokens nor logits."""

        def generate(self, groups, _max_tokens):
            self.open = set(range(len(groups)))
            return self

        def __iter__(self):
            for log_likelihood, text in [(-3, "Yes."), (-1, "yes"), (0, "unfit"), (-2, "No."), (-1, "Maybe.")]:
                yield from (GeneratedReply(group, text, log_likelihood, ended=True) for group in sorted(self.open))

        def stop(self, group):
            self.open.remove(group)

    requests = [DecodeRequest(PROMPTS[0], None, count, lambda text, _: text.removeprefix("unfit")) for count in (3, 2)]
    assert [each.replies() for each in fill(Scripted(), requests, 8)] == [["No.", "Yes."], ["Maybe.", "No.", "Yes."]]


def test_no_step_of_any_round_waits_for_the_device(plain, monkeypatch):
    waits, steps, advance = [], [], HammingSearch._advance
    waiting = ("item", "tolist", "nonzero", "cpu", "numpy", "__bool__", "__int__", "__float__", "__index__")

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, _types, arguments=(), options=None):
            if function.__name__ in waiting:
                waits.append(function.__name__)
            return function(*arguments, **options or {})

    def watched(search, rows, step):
        steps.append(step)
        with Watch():
            advance(search, rows, step)

    monkeypatch.setattr(HammingSearch, "_advance", watched)
    monkeypatch.setattr(hamming, "MAX_ROUNDS", 2)
    refuse_all = [DecodeRequest(prompt, voice_for(plain, 0), 3, lambda *_: None) for prompt in PROMPTS]
    list(fill(plain, refuse_all, 6))
    assert steps == [*range(6)] * 2  # the second round has to avoid the openings of the first
    with Watch():
        plain.ends.tolist()  # shows that the watch does notice a wait
    assert waits == ["tolist"]


@pytest.mark.slow
def test_the_default_model_compiled_agrees_with_fp32(default_models):
    compiled, folder = default_models.backbone, locate(default_models.settings.model, "TUTEE_MODEL")
    text = "Well, I was thinking that we could get a pizza, and then watch that film you keep mentioning."
    reply = compiled.encode(text)
    (logits,) = written_logits(compiled.start_decoding([RowGroup(PROMPTS[0], None, 1)], 40), torch.tensor([reply]))
    exact = load_backbone(folder, CPU, torch.float32, 40, compiled=False)
    expected = reference_logits(exact, PROMPTS[0], None, reply).log_softmax(-1)
    assert torch.kl_div(logits.log_softmax(-1), expected, log_target=True).sum(-1).mean() < 0.02
