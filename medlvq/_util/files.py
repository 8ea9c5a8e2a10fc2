"""Writing a file so that a failure spoils nothing that was there."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path


def check_output(output: Path | None, *inputs: Path) -> None:
    """Whether an output can be written, which is better known before the work than after it."""
    if output and not output.parent.is_dir():
        raise ValueError(f"{output}: there is no folder {output.parent}.")
    if output and _is_taken(output) and any(map(output.samefile, inputs)):
        raise ValueError(f"{output} is also an input; choose another name for the output.")


def _is_taken(path: Path) -> bool:
    """Only a file may be there: a rename would replace a device or a pipe, not write to it."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not an ordinary file; name one for the output.")
    return path.exists()


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    target, replaces = Path(path).resolve(), _is_taken(Path(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if replaces:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:  # name the user's file, and not the draft
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
