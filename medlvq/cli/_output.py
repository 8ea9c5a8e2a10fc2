"""Whether an output can be written, which is better known before the work than after it."""

from pathlib import Path

from medlvq._util.files import check_replaceable


def check_output(output: Path | None, *inputs: Path) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise ValueError(f"{output}: there is no folder {output.parent}.")
    check_replaceable(output)
    if output.exists() and any(map(output.samefile, inputs)):
        raise ValueError(f"{output} is also an input; choose another name for the output.")
