"""Builds the one extension: the Cython layer and the C core. All else is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

IS_WINDOWS = sys.platform == "win32"
# Off by default on macOS, where a second libomp beside scikit-learn's can crash.
USE_OPENMP = os.environ.get("MEDLVQ_OPENMP", "0" if sys.platform == "darwin" else "1") == "1"

if IS_WINDOWS:
    compile_flags = ["/O2", "/std:c11"] + ["/openmp"] * USE_OPENMP
    link_flags = []
else:
    # These let the loops vectorise. -ffast-math would too, but it breaks checks for NaN and
    # switches denormals off for the whole process.
    vectorise = [
        os.environ.get("MEDLVQ_OPTIMISE", "-O3"),
        "-fno-trapping-math",
        "-fno-math-errno",
        "-ffp-contract=fast",
    ]
    link_flags = ["-fopenmp"] * USE_OPENMP
    compile_flags = ["-std=c11", "-fvisibility=hidden", *vectorise, *link_flags]


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path().glob(pattern))


core = Extension(
    "medlvq._native._core",
    sources=["medlvq/_native/_core.pyx", *files("src_c/*.c")],
    depends=files("src_c/*.h"),
    include_dirs=["src_c"],
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    py_limited_api=True,
    extra_compile_args=compile_flags,
    extra_link_args=link_flags,
)

setup(
    ext_modules=cythonize([core], build_dir="build"),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
