"""Drives workers that run in the test's own process."""

from core.app.health import Health
from core.app.work.roster import Roster, WorkerInfo
from core.chat.events import Said
from core.domain.places import Moment
from core.store import keys
from tutee.commands.health import problems


def finish(*workers):
    """Have the workers take turns until nothing is due."""
    for turn in range(1000):
        if not workers[turn % len(workers)].take_turn():
            return
    raise AssertionError("the work never ends")


def offer_for(user, message, *workers):
    """Ask for an offer, let the workers finish, and return the offer if there is one."""
    user.does(Said(f"/ask {message}", Moment(1)))
    finish(*workers)
    return user.store.state(keys.state(user.place, user.person.id)).offer


def status_problems(store):
    """Return what `tutee status` finds wrong while a worker is ready."""
    Roster(store).beat(WorkerInfo("test", "host", {}, "cpu"))
    return list(problems(Health(store).report([])))
