# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
"""Threads, scratch memory and shape checks around the C core.

The parts are included, not compiled apart, so that the C core is linked once. Work is cut into
pieces that depend on the data alone, or that are independent, and pieces are summed in order: no
result depends on the number of threads.
"""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cython.parallel cimport prange, threadid
from libc.math cimport log2
from libc.stdint cimport int32_t, uint64_t, uintptr_t
from libc.string cimport memcpy

from medlvq._native.contracts cimport *

import numpy as np

include "runtime.pxi"
include "measures.pxi"
include "matrix.pxi"
include "bits.pxi"
include "linear.pxi"
include "rules.pxi"
include "scan.pxi"
