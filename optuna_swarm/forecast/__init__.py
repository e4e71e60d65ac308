"""From a table to a tuned, saved forecaster."""

from optuna_swarm.forecast._datasets import load_taylor
from optuna_swarm.forecast._forecaster import Forecaster
from optuna_swarm.forecast._metrics import accuracy_class, regression_metrics
from optuna_swarm.forecast._reading import Reading
from optuna_swarm.forecast._result import TuneResult
from optuna_swarm.forecast._scorer import Scorer
from optuna_swarm.forecast._spaces import SPACES, Space
from optuna_swarm.forecast._table import read_table
from optuna_swarm.forecast._task import Task
from optuna_swarm.forecast._tune import tune

__all__ = [
    "SPACES",
    "Forecaster",
    "Reading",
    "Scorer",
    "Space",
    "Task",
    "TuneResult",
    "accuracy_class",
    "load_taylor",
    "read_table",
    "regression_metrics",
    "tune",
]
