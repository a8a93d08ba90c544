"""A `tutee` command on a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess

from tests.fakes.server import wait_for
from tests.support.world import TUTEE


class Terminal:
    def __init__(self, world, *arguments, env=None, **streams):
        """`streams` are those that are not the terminal."""
        self.screen, (self.ours, theirs) = "", pty.openpty()
        env = (env or world.environment()) | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | streams
        command = [*TUTEE, *arguments]
        self.process = subprocess.Popen(command, env=env, cwd=world.folder, start_new_session=True, **streams)
        world.processes.append(self.process)

    @property
    def text(self):
        """What has been shown since the last keys were typed, without its styles."""
        while select.select([self.ours], [], [], 0.01)[0]:
            self.screen += os.read(self.ours, 65536).decode(errors="replace")
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self.screen)

    def types(self, keys):
        self.screen = ""
        os.write(self.ours, keys.encode())

    def sees(self, text):
        def is_shown():
            has_ended = self.process.poll() is not None
            assert text in self.text or not has_ended, self.text
            return text in self.text

        wait_for(is_shown, 200)
        return self.text
