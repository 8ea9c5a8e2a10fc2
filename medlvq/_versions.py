"""What is installed, for bug reports."""

import platform
from importlib.metadata import version

from medlvq import __version__
from medlvq._native import core, thread_count


def show_versions() -> None:
    """Print the versions of medlvq and its dependencies, the CPU variant and the threads in use."""
    facts = {
        "medlvq": __version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn", "joblib")},
        "cpu variant": f"{core.cpu_variant()} (available: {', '.join(core.cpu_variants())})",
        "openmp": "yes" if core.openmp_threads() else "no (built without OpenMP)",
        "threads": thread_count(),
    }
    for name, fact in facts.items():
        print(f"{name:>12}: {fact}")
