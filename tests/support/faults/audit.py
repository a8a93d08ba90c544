"""Checks the store, and each backup of it, against what the teachers saw confirmed."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch

from core.model.shared_models import SharedModels
from core.store.lessons import logs
from tests.support.faults.teacher import Entry
from tests.support.replay import replay
from tests.support.stores import InspectedStore
from tests.support.world import RedisServer, everything_in, newest_checkpoint


@dataclass
class Backup:
    path: Path
    before: list[int]  # how many states each teacher had when the backup began
    after: list[int]


def check_store(store, teachers):
    """Yield a problem for each log that is not exactly what was confirmed, and each forgotten text that is left."""
    return _check(store, teachers, [teacher.states[-1:] for teacher in teachers])


def check_backups(folder, teachers, backups):
    """Restore each backup, and yield a problem for each persona that is in no state that it had during the backup."""
    folder.mkdir()
    server = RedisServer(folder, "--appendonly", "no")
    try:
        store = InspectedStore(server.url)
        for backup in backups:
            store.app.backups.restore(backup.path, overwrite=True)
            # A change is stored before its teacher sees it confirmed, so the next state is possible too.
            spans = zip(teachers, backup.before, backup.after, strict=True)
            possible = [teacher.states[before - 1 : after + 1] for teacher, before, after in spans]
            yield from (f"{backup.path.name}: {problem}" for problem in _check(store, teachers, possible))
    finally:
        server.kill()


def weight_errors(settings, redis_url):
    """Return how far each persona's checkpoint is from that of a clean replay of its log, Adam's state included."""
    store, learner, errors = InspectedStore(redis_url), SharedModels(settings), {}
    for persona in store.personas():
        if log := list(store.lessons(persona.id)):
            stored = safetensors.torch.load(newest_checkpoint(store, learner, persona))
            replayed = safetensors.torch.load(replay(learner, log).checkpoint())
            errors[persona.qualified_name] = max((stored[x] - replayed[x]).abs().max().item() for x in replayed)
    return errors


def _check(store, teachers, possible_states):
    personas = {persona.qualified_name: persona for persona in store.personas()}
    everything = everything_in(store.client).decode().lower()
    for teacher, possible in zip(teachers, possible_states, strict=True):
        persona = personas.get(name := teacher.chat.user.persona_name)
        log = tuple(Entry(x.message, x.reply, x.kind) for x in store.lessons(persona.id)) if persona else ()
        if not (state := next((each for each in possible if each.log == log), None)):
            stored, confirmed = Counter(log), Counter(possible[0].log)
            yield f"the log of {name} differs from what was confirmed in {[*stored - confirmed, *confirmed - stored]}"
        elif left := [text for text in state.forgotten if text.lower() in everything]:
            yield f"{name} forgot {left}, which is still stored"
        elif persona and sum(each.count for each in logs.tallies(store.client, persona.id).values()) != len(log):
            yield f"the tallies of {name} do not add up to its log"
