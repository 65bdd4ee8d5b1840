"""Standard output and error, with the manners of the rest of the command (runtime/io/console.hpp).

Control characters are escaped, and text that nobody reads is dropped.
"""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from .errors import UsageError

# Unicode's controls but for tab and newline, and those that change the direction of a line.
_STEERING = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: f"\\u{code:04x}" for code in _STEERING if chr(code) not in "\t\n"}


class _Console(io.StringIO):
    def __init__(self, stream: TextIO | None, *, is_report: bool) -> None:
        super().__init__()
        self._stream = stream  # None if the descriptor is closed
        self._is_report = is_report

    def write(self, text: str) -> int:
        if stream := self._stream:
            shown = text.translate(_ESCAPES).encode(stream.encoding, "backslashreplace")
            try:
                print(shown.decode(stream.encoding), end="", file=stream, flush=True)
            except OSError as error:
                # Python would fail on the same text again as it exits, and change the status.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                if self._is_report and error.errno not in (errno.EBADF, errno.EPIPE):
                    raise UsageError(f"standard output: cannot write: {error.strerror}") from error
        return len(text)


@contextmanager
def guarded_console() -> Iterator[None]:
    """Within it, all that is printed is guarded, argparse's messages included."""
    output, errors = _Console(sys.stdout, is_report=True), _Console(sys.stderr, is_report=False)
    with redirect_stdout(output), redirect_stderr(errors):
        yield
