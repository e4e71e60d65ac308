"""Evaluate a generation at a time, as a vectorised model or a batch queue would."""

import numpy as np
import optuna
from optuna.distributions import FloatDistribution

from optuna_swarm import PSOSampler, ask_population, tell_population

space = {f"x{i}": FloatDistribution(-5, 5) for i in range(4)}
study = optuna.create_study(sampler=PSOSampler(population_size=10, seed=0))

for _ in range(20):
    trials = ask_population(study, space)
    points = np.array([[trial.params[name] for name in space] for trial in trials])
    values = ((points - [1, 2, 3, 4]) ** 2).sum(axis=1)  # A NaN would fail its own trial alone.
    tell_population(study, trials, values)

print(f"best of {len(study.trials)} trials: {study.best_value:.4f} at {study.best_params}")
