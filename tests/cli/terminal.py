"""Runs a program on a pseudo-terminal, and types at it."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
from pathlib import Path

import support

PROMPT = r"\(thapi-print\) $"
UP, TAB, CTRL_A, CTRL_C, CTRL_D, CTRL_U = "\x1b[A", "\t", "\x01", "\x03", "\x04", "\x15"
CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\r\a]")
PATIENCE_S = 30


class Terminal:
    def __init__(
        self,
        words: list[object],
        folder: Path,
        env: dict[str, str],
        columns: int = 100,
        **streams: object,
    ) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        self.process = subprocess.Popen(
            [str(word) for word in (support.PROGRAM, *words)],
            cwd=folder,
            env={"TERM": "xterm", "PAGER": "cat"} | env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **{"stdin": slave, "stdout": slave, "stderr": slave} | streams,
        )
        os.close(slave)
        self.raw = b""  # All that it has shown.
        self._seen = 0

    def _read(self) -> bool:
        if not select.select([self.master], [], [], PATIENCE_S)[0]:
            raise AssertionError(f"the terminal stays at:\n{self._unseen()[-1500:]!r}")
        try:
            self.raw += (more := os.read(self.master, 65536))
        except OSError:  # The other side is closed.
            return False
        return bool(more)

    def _unseen(self) -> str:
        return CONTROL_SEQUENCE.sub("", self.raw[self._seen :].decode(errors="replace"))

    def expect(self, pattern: str = PROMPT) -> str:
        """Waits for a pattern, and returns the text since the last wait, without colours."""
        while not re.search(pattern, text := self._unseen()):
            assert self._read(), f"it ended without {pattern!r}:\n{text}"
        self._seen = len(self.raw)
        return text

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def enter(self, keys: str) -> str:
        """Types a line, and returns what it shows up to the next prompt."""
        self.type(keys + "\r")
        return self.expect(r"(?s)\n.*" + PROMPT)

    def finish(self) -> tuple[int, str]:
        """Waits for the end, and returns the exit status and the last text."""
        while self._read():
            pass
        return self.process.wait(), self._unseen()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
