"""Figures quoted from papers: the file that an experiment names, checked."""

from numbers import Real
from pathlib import Path
from typing import Any

from optuna_swarm.harness._files import read_toml

_REQUIRED = {"algorithm": str, "source": str, "dim": int, "evaluations": int, "mean": dict}
_OPTIONAL = {"quantity": str, "sampler": str, "runs": int, "deviation": dict}


def read_published(path: str | Path) -> list[dict[str, Any]]:
    """Return the ``[[published]]`` tables of a TOML file, whose keys docs/harness.md describes."""
    entries = read_toml(path).get("published")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError(f"{path} has no [[published]] tables.")
    for entry in entries:
        if fault := _fault(entry):
            raise ValueError(f"In {path}, the figures of {entry.get('algorithm')!r} {fault}.")
    return entries


def _fault(entry: dict[str, Any]) -> str | None:
    kinds = _REQUIRED | _OPTIONAL
    needed = [*_REQUIRED, *(("runs", "deviation") if "sampler" in entry else ())]
    if unknown := entry.keys() - kinds.keys():
        return f"have the unknown key {min(unknown)!r}. Choose from {', '.join(kinds)}"
    for key in [*needed, *entry]:
        if not isinstance(entry.get(key), kinds[key]):
            return f"need {key}, of type {kinds[key].__name__}"
    if entry.get("quantity", "error") not in ("error", "best_value"):
        return "need the quantity error or best_value"
    deviations = entry.get("deviation", entry["mean"])
    numbers = [*entry["mean"].values(), *deviations.values()]
    if deviations.keys() != entry["mean"].keys() or not all(isinstance(n, Real) for n in numbers):
        return "need a number for each problem, in mean and deviation alike"
    return None
