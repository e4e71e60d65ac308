"""Benchmark problems: CEC2005, the classic functions, and model tuning."""

from optuna_swarm.problems._cec2005 import cec2005
from optuna_swarm.problems._classic import CLASSIC, MOVABLE, classic
from optuna_swarm.problems._problem import Function, Problem
from optuna_swarm.problems._registry import FUNCTION_SUITES, SUITES, load_problem, problem_names

__all__ = [
    "CLASSIC",
    "FUNCTION_SUITES",
    "MOVABLE",
    "SUITES",
    "Function",
    "Problem",
    "cec2005",
    "classic",
    "load_problem",
    "problem_names",
]
