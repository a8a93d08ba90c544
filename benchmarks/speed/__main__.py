"""python -m benchmarks.speed DATA [--gguf FILE]... [--part offers|learning|batching|agreement]"""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Annotated

import torch
import typer

from benchmarks.measuring import Piped, megabytes, new_world, print_table, seconds
from benchmarks.personality import read_groups
from benchmarks.speed.peers import LlamaCpp, Lora, Transformers
from core.domain.lessons import Lesson, Turn
from core.formats import cornell
from core.model.backbones.loading import load_backbone
from core.model.backbones.protocol import Prompt, RowGroup
from core.model.hub import locate
from core.model.plan import generate_offers
from core.model.prompting import compose
from core.model.shared_models import SharedModels
from core.settings import Settings
from tests.support.world import newest_checkpoint

DTYPES = (torch.bfloat16, torch.float32)


class Bench:
    def __init__(self, data: Path, ggufs: list[Path], count: int, seed: int) -> None:
        self.models, self.ggufs, self.count = SharedModels(Settings()), ggufs, count
        self.settings, self.folder = self.models.settings, locate(self.models.settings.model, "TUTEE_MODEL")
        self.rng = rng = random.Random(seed)
        films = cornell.read(data / "cornell/cornell_movie_dialogs_corpus.zip")
        turns = [turn for film in films for turn in film if 15 < len(turn.message) < 80 and 15 < len(turn.reply) < 80]
        self.turns = iter(rng.sample(turns, 5000))
        pairs = [(wording, group.reply) for group in read_groups(data, "witty") for wording in group.wordings]
        rng.shuffle(pairs)
        self.lessons, self.wordings = [Lesson(*pair) for pair in pairs[:100]], (wording for wording, _ in pairs[100:])

    def fastest(
        self, peers: dict[str, Callable[[], object]], trial: Callable[[object, list[int]], None]
    ) -> tuple[str, object]:
        """Time each variant of a peer on a few prompts, and return the fastest with its name."""
        prompts = [self.models.backbone.tokens(Prompt(next(self.turns).message, (next(self.turns),))) for _ in range(4)]
        timed = []
        for name, make in peers.items():
            peer = make()
            timed.append((sum([seconds(trial, peer, prompt) for prompt in prompts][1:]), name, peer))
        return min(timed, key=lambda each: each[0])[1:]

    def offers(self) -> None:
        """Print the time for an offer in `tutee chat`, beside transformers and llama.cpp."""
        backbone, max_tokens = self.models.backbone, self.settings.max_tokens
        variants = {str(dtype): partial(Transformers, self.folder, dtype, backbone) for dtype in DTYPES}
        dtype, transformers = self.fastest(variants, lambda peer, prompt: peer.offer(prompt, None, 5))
        variants = {
            f"{gguf.name}, flash attention {flash}": partial(LlamaCpp, gguf, flash_attention=flash)
            for gguf in self.ggufs
            for flash in (False, True)
        }
        replies = [list(range(1000, 1000 + length)) for length in (5, 6, 8, 9, 11)]
        build, llama = (
            self.fastest(variants, lambda peer, prompt: peer.offer(prompt, replies)) if variants else ("-", None)
        )
        print(f"transformers: {dtype}. llama.cpp: {build}.")
        rows = []
        with new_world() as world:
            worker = world.start("worker")
            for name, lessons in (("No history", []), ("Three turns of history, 100 lessons", self.lessons)):
                times = self._chat(world, f"p{len(lessons)}", lessons, transformers, llama, max_tokens)
                ours, core, theirs, cpp = (
                    1000 * mean(times[key] or [0]) for key in ("chat", "core", "generate", "cpp")
                )
                rows.append(
                    [
                        name,
                        f"{ours:.0f}",
                        f"{theirs:.0f}",
                        f"{theirs / ours:.1f} x",
                        f"{core:.0f}",
                        f"{cpp:.0f}",
                        f"{cpp / core:.2f} x",
                    ]
                )
            print(f"Worker memory: {megabytes(worker.pid):.0f} MB")
        print_table(
            ["ms an offer", "`tutee chat`", "`generate`", "ratio", "tutee's generation", "llama.cpp", "ratio"], rows
        )

    def _chat(self, world, persona, lessons, transformers, llama, max_tokens) -> dict[str, list[float]]:
        """Time some offers in a real chat and in each peer, and return the seconds by what was timed.

        A copy of the persona in this process gives the peers the same prompt, voice and candidates.
        """
        local, backbone, context, times = self.models.new_persona(), self.models.backbone, [], defaultdict(list)
        if lessons:
            world.store.app.operator.import_lessons(persona, lessons)
            world.wait_until_learned()
            local.memory.add(log := world.lessons(persona), self.models.encoder([each.message for each in log]))
        chat = Piped(world, "chat", "--persona", persona)
        for index in range(-3, self.count):
            message = next(self.wordings) if lessons and index % 2 else next(self.turns).message
            if lessons:
                local.weights.restore(newest_checkpoint(world.store, self.models, world.persona(persona)))
            plan = local.plan(message, context[-3:])
            prompt = backbone.tokens(plan.order.prompt)
            local.anticipate(context[-3:], "")
            if llama:  # llama.cpp may prefill the prompt's start too
                llama.offer(backbone.tokens(compose(local.memory, "", None, context[-3:])), [[0]])
            measured = {"chat": seconds(chat.send, message, "Reply 1-5")}
            measured["core"] = seconds(list, generate_offers([plan], max_tokens))
            measured["generate"] = seconds(transformers.offer, prompt, local.weights.voice.detach(), max_tokens)
            if llama:
                measured["cpp"] = seconds(llama.offer, prompt, [backbone.encode(text) for text in plan.generated])
            for key, value in measured.items() if index >= 0 else ():
                times[key].append(value)
            chat.send("1" if lessons else "0", "learned")
            if lessons:
                world.wait_until_learned()
                local.memory.add([last := world.lessons(persona)[-1]], self.models.encoder([last.message]))
                context.append(Turn(last.message, last.reply))
        return times

    def learning(self) -> None:
        """Print the time for a lesson, beside one step of LoRA."""
        backbone, persona_model, context, times = self.models.backbone, self.models.new_persona(), [], []
        variants = {str(dtype): partial(Lora, self.folder, dtype) for dtype in DTYPES}
        dtype, lora = self.fastest(variants, lambda peer, prompt: peer.lesson(prompt, prompt[-10:]))
        for _ in range(self.count + 3):
            turn = next(self.turns)
            (plan,) = generate_offers([persona_model.plan(turn.message, context[-3:])], self.settings.max_tokens)
            ours = seconds(persona_model.teach, turn.message, turn.reply, context[-3:])
            times.append((ours, seconds(lora.lesson, backbone.tokens(plan.order.prompt), backbone.encode(turn.reply))))
            context.append(turn)
        ours, theirs = (1000 * mean(column) for column in zip(*times[3:], strict=True))
        print_table(
            ["ms a lesson", f"LoRA, {dtype}", "ratio"], [[f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f} x"]]
        )

    def batching(self) -> None:
        """Print the offers per second for eight personas, one at a time and in one batch.

        Each of the two ways has its own backbone, and so its own cache of prompts.
        """
        model_sets, rows = (self.models, SharedModels(self.settings)), []
        cases = [
            ("No history", 0, False),
            ("History and lessons, read ahead", 100, True),
            ("The same, all unread", 100, False),
        ]
        for name, taught, read_ahead in cases:
            persona_models, totals = [[models.new_persona() for _ in range(8)] for models in model_sets], [0.0, 0.0]
            for pair in zip(*persona_models, strict=True) if taught else ():
                lessons = [replace(each, number=n) for n, each in enumerate(self.rng.sample(self.lessons, taught), 1)]
                vectors = self.models.encoder([each.message for each in lessons])
                for persona_model in pair:
                    persona_model.memory.add(lessons, vectors)
            for _ in range(self.count // 8):
                requests = [
                    (next(self.turns).message, [next(self.turns) for _ in range(3 if taught else 0)]) for _ in range(8)
                ]
                for way, serve in enumerate((self._alone, self._together)):
                    if read_ahead:
                        for persona_model, (_, context) in zip(persona_models[way], requests, strict=True):
                            persona_model.anticipate(context, "")
                    totals[way] += seconds(serve, persona_models[way], requests)
            rows.append(
                [name, *(f"{self.count // 8 * 8 / each:.1f}" for each in totals), f"{totals[0] / totals[1]:.2f} x"]
            )
        print_table(["Offers a second", "One at a time", "8 personas at once", "ratio"], rows)

    def _alone(self, persona_models, requests) -> None:
        for persona_model, request in zip(persona_models, requests, strict=True):
            persona_model.propose(*request)

    def _together(self, persona_models, requests) -> None:
        plans = [persona_model.plan(*request) for persona_model, request in zip(persona_models, requests, strict=True)]
        list(generate_offers(plans, self.settings.max_tokens))

    @torch.no_grad()
    def agreement(self) -> None:
        """Print how closely the backbone matches fp32 on people's real replies, where it is least sure."""
        exact = load_backbone(self.folder, torch.device("cpu"), torch.float32, 40, compiled=False)
        same, divergence, one = [], [], torch.arange(1)
        for _ in range(5 * self.count):
            turn = next(self.turns)
            prompt, reply = Prompt(turn.message), exact.encode(turn.reply)[:-1]
            rows, continuation = (
                self.models.backbone.start_decoding([RowGroup(prompt, None, 1)], len(reply) + 1),
                exact.prefill(prompt),
            )
            tokens = torch.tensor([continuation.start, *reply])
            ours = torch.cat([rows.step(token[None], one) for token in tokens]).log_softmax(-1)
            theirs = continuation.feed(tokens[None])[0].log_softmax(-1)
            same += (ours.argmax(-1) == theirs.argmax(-1)).tolist()
            divergence += torch.kl_div(ours, theirs, log_target=True).sum(-1).tolist()
        print_table(
            ["Tokens", "Same top token as fp32", "Mean KL"],
            [[len(same), f"{mean(same):.1%}", f"{mean(divergence):.4f}"]],
        )


def main(
    data: Path,
    gguf: Annotated[list[Path] | None, typer.Option(help="The same model for llama.cpp; the fastest counts.")] = None,
    part: list[str] | None = None,
    messages: int = 40,
    seed: int = 1,
) -> None:
    bench = Bench(data, gguf or [], messages, seed)
    for name in part or ("offers", "learning", "batching", "agreement"):
        getattr(bench, name)()


typer.run(main)
