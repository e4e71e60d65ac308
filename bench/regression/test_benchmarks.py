"""The cases under pytest-benchmark: pytest bench/regression."""

import pytest

from bench.regression.cases import CASES
from bench.timing import peak_bytes


@pytest.mark.parametrize("name", CASES)
def test_case(name, benchmark, tmp_path):
    job = CASES[name](tmp_path)
    benchmark.pedantic(job, rounds=5, warmup_rounds=1)
    if benchmark.enabled:
        benchmark.extra_info["peak_bytes"] = peak_bytes(job)
