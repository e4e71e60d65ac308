import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def load():
    """Twelve days of hourly load, which follows the hour and the last hour's temperature."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2021-03-20", periods=288, freq="h")
    heat = rng.normal(12, 3, len(times)).round(1)
    kw = 1500 + 400 * np.sin(times.hour / 24 * 2 * np.pi) + 30 * np.roll(heat, 1)
    kw += rng.normal(0, 5, len(times))
    return pd.DataFrame({"date": times, "Temp °C": heat, "kW": np.round(kw, 2)})


@pytest.fixture
def houses():
    """Prices that are a curve in the area, plus a premium for one district."""
    rng = np.random.default_rng(0)
    area, district = rng.uniform(30, 200, 150).round(1), rng.choice(["North", "Old town"], 150)
    price = (area - 100) ** 2 / 20 + 200 * (district == "Old town") + rng.normal(300, 5, 150)
    columns = {"No": range(1, 151), "area": area, "district": district, "country": "PT"}
    return pd.DataFrame(columns | {"noise": rng.normal(size=150), "price": price.round(2)})


@pytest.fixture
def datasets():
    folder = os.environ.get("OPTUNA_SWARM_REFERENCE_DIR")
    if not folder:
        pytest.skip("OPTUNA_SWARM_REFERENCE_DIR does not name the folder of real tables")
    return Path(folder) / "datasets"
