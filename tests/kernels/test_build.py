"""The tests run on the build that they are meant for."""

import os
from pathlib import Path

import pytest

from medlvq._native import core


@pytest.mark.skipif("libasan" not in os.environ.get("LD_PRELOAD", ""), reason="no sanitizer")
def test_the_sanitizer_watches_an_instrumented_core():
    assert b"__asan_report" in Path(core.__file__).read_bytes()
