"""Compare ``read_matrix`` with ``pandas.read_csv`` on a large text matrix.

    python benchmarks/reading.py [--size 5000]

Each read runs in a fresh process. Memory is that process's peak resident size, interpreter and
imports included, as a multiple of the matrix's size in float64. Exits with 1 if a target is missed.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medlvq.io import read_matrix

TIME_TARGET = 1.5
MEMORY_TARGET = 3.0
# Separator, how an id is written, how a value is written.
STYLES = {
    "tabs, six decimals": ("\t", "{}", "%.6f"),
    "R's CSV, 15 digits": (",", '"{}"', "%.15g"),
    "tabs, whole numbers": ("\t", "{}", "%d"),
}


def write_matrix(path: Path, size: int, style: str) -> None:
    separator, id_format, value_format = STYLES[style]
    points = np.random.default_rng(0).uniform(0, 100, (size, 3))
    ids = [id_format.format(f"sample{i}") for i in range(size)]
    row_format = separator.join(["%s", *[value_format] * size]) + "\n"
    with path.open("w") as stream:
        stream.write(separator.join(["", *ids]) + "\n")
        for name, point in zip(ids, points, strict=True):
            stream.write(row_format % (name, *np.linalg.norm(points - point, axis=1).tolist()))


def measure(read: Callable[..., pd.DataFrame], path: Path, **options: Any) -> tuple[float, int]:
    """Return the seconds that the read took, and the process's peak bytes."""
    start = time.perf_counter()
    read(path, **options)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak if sys.platform == "darwin" else peak * 1024


def measure_apart(*arguments: Any, **options: Any) -> tuple[float, int]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(measure, *arguments, **options).result()


def main() -> int:
    parser = argparse.ArgumentParser(description="Time read_matrix against pandas.read_csv.")
    parser.add_argument("--size", type=int, default=5000, help="rows and columns")
    size = parser.parse_args().size

    print(f"{size:,} x {size:,}; targets: time {TIME_TARGET}x, memory {MEMORY_TARGET}x")
    print(f"{'file':<22}{'read_csv':>10}{'read_matrix':>13}{'time':>8}{'memory':>8}")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.txt")
        for style, (separator, _, _) in STYLES.items():
            write_matrix(path, size, style)
            theirs, _ = measure_apart(pd.read_csv, path, sep=separator, index_col=0)
            ours, peak = measure_apart(read_matrix, path)
            slowdown, memory = ours / theirs, peak / (8 * size**2)
            print(f"{style:<22}{theirs:>9.2f}s{ours:>12.2f}s{slowdown:>7.2f}x{memory:>7.2f}x")
            missed |= slowdown > TIME_TARGET or memory > MEMORY_TARGET
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
