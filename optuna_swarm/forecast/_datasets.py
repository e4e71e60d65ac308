"""The built-in series."""

from importlib import resources

import numpy as np
import pandas as pd


def load_taylor() -> pd.DataFrame:
    """Twelve weeks of half-hourly electricity demand in England and Wales, in summer 2000.

    From J. W. Taylor (2003), Short-term electricity demand forecasting using double seasonal
    exponential smoothing, Journal of the Operational Research Society 54, 799-805.

    Returns:
        4,032 rows of ``time`` and ``demand`` (MW).
    """
    text = resources.files("optuna_swarm.forecast").joinpath("taylor.txt").read_text()
    demand = np.loadtxt(text.splitlines()).ravel()
    times = pd.date_range("2000-06-05", periods=len(demand), freq="30min")
    return pd.DataFrame({"time": times, "demand": demand})
