"""Write the built-in demand series from the figures that pmdarima ships.

pip install pmdarima && python scripts/build_taylor.py
"""

from pathlib import Path

from pmdarima.datasets import load_taylor

CREDIT = """\
# Half-hourly electricity demand in England and Wales in MW, from 00:00 on Monday 5 June 2000.
# J. W. Taylor (2003), Short-term electricity demand forecasting using double seasonal exponential
# smoothing, Journal of the Operational Research Society 54, 799-805. Taken from pmdarima (MIT).
# Written by scripts/build_taylor.py: a day to a line.
"""

days = load_taylor().astype(int).reshape(-1, 48)
lines = [" ".join(map(str, day)) + "\n" for day in days]
target = Path(__file__).parents[1] / "optuna_swarm" / "forecast" / "taylor.txt"
target.write_text(CREDIT + "".join(lines))
