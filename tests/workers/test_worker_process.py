"""Real worker processes that hang, lose their device, or meet a full Redis."""

import json

from core.app.work.roster import Roster
from core.chat.events import Said
from core.domain.places import Moment
from core.store import keys
from tests.fakes.server import wait_for
from tests.support.chats import ChatUser
from tests.support.faulty_worker import BREAK_FILE, FAULTY_WORKER, HANG_FILE, HANG_NOW
from workers.heartbeat import FAULT_EXIT_CODE


def ask(world, name):
    """Send a message, and return a function that gives its offer once there is one."""
    user = ChatUser(world.store, name)
    user.does(Said("Hello", Moment(1)))
    return lambda: world.store.state(keys.state(user.place, user.person.id)).offer


def test_workers_that_hang_or_break_exit_and_their_work_goes_to_the_others(world):
    workers = [world.spawn("worker", FAULTY_WORKER) for _ in range(3)]
    for worker in workers:
        world.wait_until_ready(worker)

    def running():
        return [worker for worker in workers if worker.poll() is None]

    for left, fault in ((2, HANG_FILE), (1, BREAK_FILE)):
        (world.folder / fault).touch()
        wait_for(ask(world, fault), 60)
        wait_for(lambda left=left: len(running()) == len(Roster(world.store).alive()) == left, 60)

    world.store.client.config_set("maxmemory", 1)
    for name in ("ada", "bob"):
        wait_for(ask(world, name), 60)
    assert "maxmemory" in json.loads(world.run("status", "--json").stdout)["problem"]
    world.store.client.config_set("maxmemory", 0)
    wait_for(ask(world, "cy"), 60)

    (last,) = running()
    last.send_signal(HANG_NOW)
    assert [worker.wait(60) for worker in workers] == [FAULT_EXIT_CODE] * 3
    status = world.run("status")
    assert status.returncode == 1 and "exited because it hung" in status.stdout and "(broken device)" in status.stdout
