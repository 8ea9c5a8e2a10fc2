"""Helpers that know nothing of classifiers."""

import os

# Noted as soon as the package is imported, although the kernels that need it load on first use.
IMPORTING_PID = os.getpid()
