"""The OptunaHub entry of optuna-swarm: the package's public names."""

from optuna_swarm import *  # noqa: F403
from optuna_swarm import __all__ as __all__
