import tempfile
from pathlib import Path

import pytest

from optuna_swarm.search import Search


@pytest.fixture
def folder():
    """A temporary folder, in memory where there is one: storages sync at each write."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as path:
        yield Path(path)


@pytest.fixture
def learnt(monkeypatch):
    """The batches of outcomes that any search is given during the test."""
    batches, observe, remember = [], Search.observe, Search.remember

    def spy_on_observe(search, results):
        batches.append(results.outcomes)
        observe(search, results)

    def spy_on_remember(search, points, outcomes):
        batches.append(outcomes)
        remember(search, points, outcomes)

    monkeypatch.setattr(Search, "observe", spy_on_observe)
    monkeypatch.setattr(Search, "remember", spy_on_remember)
    return batches
