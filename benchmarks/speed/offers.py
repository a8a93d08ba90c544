"""The time for an offer in `tutee chat`, beside transformers and llama.cpp."""

from collections import defaultdict
from statistics import mean

import torch

from benchmarks.measuring import Piped, new_world, print_table, seconds
from benchmarks.speed.bench import Bench, torch_on_all_cores
from benchmarks.speed.peers import LlamaCpp, Transformers
from core.domain.lessons import Lesson, Turn
from core.model.backbones.protocol import Prompt
from core.model.device import fast_dtype
from core.model.plan import generate_offers
from core.model.prompts.composing import compose
from tests.support.world import World, newest_checkpoint

TRIAL_REPLIES = [list(range(1000, 1000 + length)) for length in (5, 6, 8, 9, 11)]
WARM_UP = 3  # turns that are not timed, which also make the history


def run(bench: Bench) -> None:
    transformers = Transformers(bench.folder, fast_dtype(torch.device("cpu")), bench.models.backbone)
    llama, rows = _fastest_llama(bench), []
    with new_world(model=bench.settings.model) as world:
        world.start("worker")
        for name, lessons in (
            ("No history", []),
            (f"Three turns of history, {len(bench.lessons)} lessons", bench.lessons),
        ):
            times = _chat(bench, world, lessons, transformers, llama)
            whole, generate, ours, cpp = (1000 * mean(times[key] or [0]) for key in ("chat", "generate", "ours", "cpp"))
            cells = f"{whole:.0f}", f"{generate:.0f}", f"{generate / whole:.1f} x", f"{ours:.0f}", f"{cpp:.0f}"
            rows.append([name, *cells, f"{cpp / ours:.2f} x"])
    print_table(
        ["ms an offer", "`tutee chat`", "`generate`", "ratio", "tutee's generation", "llama.cpp", "ratio"], rows
    )


def _fastest_llama(bench: Bench) -> LlamaCpp | None:
    """Time each format, with and without flash attention, on a few prompts, and return the fastest."""
    prompts = [bench.models.backbone.tokens(Prompt(next(bench.turns).message)) for _ in range(3)]
    timed = {}
    for gguf, flash in ((gguf, flash) for gguf in bench.ggufs for flash in (False, True)):
        peer = LlamaCpp(gguf, flash_attention=flash)
        peer.offer(prompts[0], [[0]])
        timed[gguf, flash] = mean(seconds(peer.offer, prompt, TRIAL_REPLIES) for prompt in prompts[1:])
        peer.close()
        print(f"llama.cpp with {gguf.name}, flash attention {flash}: {1000 * timed[gguf, flash]:.0f} ms")
    if not timed:
        return None
    gguf, flash = min(timed, key=timed.get)
    return LlamaCpp(gguf, flash_attention=flash)


def _chat(
    bench: Bench, world: World, lessons: list[Lesson], transformers: Transformers, llama: LlamaCpp | None
) -> dict[str, list[float]]:
    """Time some offers in a real chat and in each peer, and return the seconds by what was timed.

    A copy of the persona in this process gives the peers the same prompt, voice and candidates.
    """
    models, persona, max_tokens = bench.models, f"p{len(lessons)}", bench.settings.max_tokens
    local, backbone, context, times = models.new_persona(), models.backbone, [], defaultdict(list)
    if lessons:
        world.store.app.operator.import_lessons(persona, lessons)
        world.wait_until_learned()
        local.remember(log := world.lessons(persona), models.encoder([each.message for each in log]))
    chat = Piped(world, "chat", "--persona", persona)
    chat.send("/persona kind character", "character")
    for index in range(-WARM_UP, bench.count):
        message = next(bench.wordings) if lessons and index % 2 else next(bench.turns).message
        if lessons:
            local.weights.restore(newest_checkpoint(world.store, models, world.persona(persona)))
        plan = local.plan(message, context[-3:])
        prompt = backbone.tokens(plan.order.prompt)
        local.anticipate(context[-3:], "")
        if llama and index >= -1:  # llama.cpp may read the prompt's start ahead too
            llama.offer(backbone.tokens(compose(local.memory, "", None, context[-3:])), [[0]])
        measured = {"ours": seconds(list, generate_offers([plan], max_tokens))}
        measured["chat"] = seconds(chat.send, message, "Reply 1-5")
        if index >= -1:
            with torch_on_all_cores():
                measured["generate"] = seconds(transformers.offer, prompt, local.voice.detach(), max_tokens)
            if llama:
                measured["cpp"] = seconds(llama.offer, prompt, [backbone.encode(text) for text in plan.generated])
        for key, value in measured.items() if index >= 0 else ():
            times[key].append(value)
        chat.send("1" if lessons else "0", "learned")
        if lessons:
            world.wait_until_learned()
            local.remember([last := world.lessons(persona)[-1]], models.encoder([last.message]))
            context.append(Turn(last.message, last.reply))
    return times
