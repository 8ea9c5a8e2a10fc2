"""The process that imported the package, noted at once although the kernels load on first use."""

import os

IMPORTING_PID = os.getpid()
