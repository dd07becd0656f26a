"""One running command, and its three pipes.

One thread serves whichever pipe is ready, so a command can never wait on a pipe that is not being
served. Its output is handed on as it is read, so memory stays small whatever it writes.
"""

import os
import select
import subprocess
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, cast

from howdah_mapreduce.formats.base import BLOCK_BYTES, MAX_RECORD_BYTES, too_large

Lines = list[bytes]


class Process:
    """Takes bytes, and yields the lines of stdout. Those of stderr go to `on_stderr`."""

    def __init__(
        self,
        words: Sequence[str],
        folder: str,
        env: Mapping[str, str],
        on_stderr: Callable[[Lines], None],
    ) -> None:
        pipe = subprocess.PIPE
        child = subprocess.Popen(words, 0, None, pipe, pipe, pipe, cwd=folder, env=env)
        weakref.finalize(self, _abandon, child)  # The task may fail for a reason of its own.
        self.wait = child.wait
        pipes = cast("list[IO[bytes]]", [child.stdin, child.stdout, child.stderr])
        self._stdin, self._stdout = pipes[0], pipes[1].fileno()
        self._on_stderr = on_stderr
        self._unended = {output.fileno(): _LineCutter() for output in pipes[1:]}
        self._poll = select.poll()
        self._poll.register(self._stdin, select.POLLOUT)
        for output in self._unended:
            self._poll.register(output, select.POLLIN)
        os.set_blocking(self._stdin.fileno(), False)

    @property
    def is_reading(self) -> bool:
        """False once the input has ended, or the command has stopped taking it."""
        return not self._stdin.closed

    def send(self, data: bytes) -> Iterator[Lines]:
        """Write all the data, or as much as the command takes."""
        unsent = memoryview(data)
        while unsent and self.is_reading:
            for pipe, _ in self._poll.poll():
                if pipe in self._unended:
                    yield from self._read(pipe)
                    continue
                try:
                    unsent = unsent[os.write(pipe, unsent) :]
                except BrokenPipeError:
                    self._end_input()

    def drain(self) -> Iterator[Lines]:
        """End the input, and read the output to its end."""
        if self.is_reading:
            self._end_input()
        while self._unended:
            for pipe, _ in self._poll.poll():
                yield from self._read(pipe)

    def _end_input(self) -> None:
        self._poll.unregister(self._stdin)
        self._stdin.close()

    def _read(self, pipe: int) -> Iterator[Lines]:
        if data := os.read(pipe, BLOCK_BYTES):
            lines = self._unended[pipe].feed(data)
        else:
            self._poll.unregister(pipe)
            lines = self._unended.pop(pipe).rest()
        if pipe == self._stdout:
            yield lines
        else:
            self._on_stderr(lines)


class _LineCutter:
    """Cuts a stream at LF, CRLF and CR, as Streaming does."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._after_cr = False

    def feed(self, data: bytes) -> Lines:
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        lines = []
        if cut := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1:
            lines = b"".join([self._held, data[:cut]]).splitlines()
            self._held.clear()
        self._held += data[cut:]
        if len(self._held) > MAX_RECORD_BYTES:
            raise too_large("line that a command is writing", "Have it end each record's line.")
        return lines

    def rest(self) -> Lines:
        return [bytes(self._held)] if self._held else []


def _abandon(child: "subprocess.Popen[bytes]") -> None:
    with child:
        child.kill()
