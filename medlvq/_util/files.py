"""Writing a file so that a failure spoils nothing that was there."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path


def check_replaceable(path: Path) -> None:
    """A rename would replace a device or a pipe instead of writing to it."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not an ordinary file; name one for the output.")


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    target = Path(path).resolve()
    check_replaceable(Path(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:  # name the user's file, and not the draft
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
