"""Bytes to standard output or to a file, with every failure a message."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from bayescli.data.text import display_name
from bayescli.errors import BayesError


def emit(pieces: Iterable[bytes]) -> None:
    try:
        _pour(pieces, sys.stdout.buffer)
    except OSError as error:
        # What is left in the buffer would fail again, noisily, at exit.
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise (error if isinstance(error, BrokenPipeError) else _unwritable("standard output", error)) from None


def _pour(pieces: Iterable[bytes], stream: BinaryIO) -> None:
    for piece in pieces:
        left = memoryview(piece)
        while left:
            left = left[stream.write(left) or 0 :]
        stream.flush()


def save(path: str, pieces: Iterable[bytes]) -> None:
    """Whole or not at all: what was there survives any failure."""
    try:
        if os.path.exists(path) and (not os.path.isfile(path) or path.startswith("/dev/std")):
            with open(path, "ab") as device:
                _pour(pieces, device)
            return
        target = os.path.realpath(path)
        draft = os.path.join(os.path.dirname(target), f".bayes-{os.urandom(6).hex()}")
        try:
            with open(draft, "xb") as file:
                if os.path.exists(target):
                    os.close(os.open(target, os.O_WRONLY))
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                _pour(pieces, file)
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            with suppress(OSError):
                os.remove(draft)
    except OSError as error:
        raise (error if isinstance(error, BrokenPipeError) else _unwritable(display_name(path), error)) from None


def _unwritable(place: str, error: OSError) -> BayesError:
    reason = (error.strerror or str(error)).lower()
    return BayesError(
        f"cannot write: {reason}", "Check that the folder exists, may be written to, and has room.", place
    )
