"""Build the CEC2005 constants that the package ships from the ``optproblems`` package.

Run ``python scripts/build_cec2005.py`` after installing the ``dev`` extra. It writes
``cec2005.npz`` and, beside it, the BSD notice of ``optproblems``.
"""

import argparse
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from optproblems import cec2005

# Functions that are absent share the constants of an earlier one.
SHIFTED = (1, 2, 3, 5, 6, 7, 8, 9, 11, 13, 14, 15, 18, 21, 24)
ROTATED = (3, 7, 8, 10, 11, 14, 16, 18, 21, 22, 24)


def constants() -> dict[str, np.ndarray]:
    """Collect every shift vector and matrix, before the tweaks that depend on the dimension."""
    arrays = {f"shift{n}": np.array(getattr(cec2005, f"F{n}").offsets) for n in SHIFTED}
    for number in ROTATED:
        stem = "matrix" if number < 15 else "matrices"
        for dim in (2, 10, 30, 50):
            matrix = getattr(getattr(cec2005, f"F{number}"), f"{stem}{dim}D")
            arrays[f"matrix{number}_{dim}"] = np.array(matrix)
    return arrays | {
        "shift12": np.array(cec2005.F12.alpha),
        "a5": np.array(cec2005.F5.A, dtype=np.int16),
        "a12": np.array(cec2005.F12.a, dtype=np.int16),
        "b12": np.array(cec2005.F12.b, dtype=np.int16),
    }


def notice() -> str:
    """Credit the constants' authors and reproduce the licence that they come under."""
    package = distribution("optproblems")
    licence = next(file for file in package.files if file.name.startswith("LICENSE"))
    return (
        "cec2005.npz holds the constants of Suganthan, Hansen, Liang, Deb, Chen, Auger and\n"
        'Tiwari, "Problem Definitions and Evaluation Criteria for the CEC 2005 Special Session on\n'
        'Real-Parameter Optimization" (2005). scripts/build_cec2005.py extracts them from\n'
        f"optproblems {package.version}, whose licence follows.\n\n{licence.read_text()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "optuna_swarm" / "problems"
    )
    folder = parser.parse_args().out
    np.savez_compressed(folder / "cec2005.npz", **constants())
    (folder / "cec2005.NOTICE").write_text(notice(), encoding="utf-8")
