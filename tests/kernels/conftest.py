import pytest

from medlvq._native import core, thread_count


@pytest.fixture(params=core.cpu_variants())
def variant(request):
    fastest = core.cpu_variant()
    core.use_cpu_variant(request.param)
    yield request.param
    core.use_cpu_variant(fastest)


@pytest.fixture(params=[1, 2, 3])
def n_threads(request):
    return thread_count(request.param)
