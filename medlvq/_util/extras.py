"""Optional dependencies, and the one line that names the extra which brings them."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of packages that come with ``medlvq[extra]``."""
    try:
        yield
    except ModuleNotFoundError as error:
        if "install medlvq" in str(error):  # an inner block has named its own extra
            raise
        raise ModuleNotFoundError(
            f"{error.name} is missing: install medlvq with its '{extra}' extra "
            f'(in a clone: pip install ".[{extra}]").',
            name=error.name,
        ) from None
