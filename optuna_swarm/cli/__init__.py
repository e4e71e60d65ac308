"""The ``optuna-swarm`` command: argument parsing and printing only."""

from optuna_swarm.cli._main import main

__all__ = ["main"]
