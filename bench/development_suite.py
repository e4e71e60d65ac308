"""The functions that the adaptive variants' constants were tuned on.

They are kept apart from CEC2005, on which results are reported. Each is shifted, most are rotated,
and all are searched in [-5, 5] with a least value of 0.
"""

import numpy as np

BOUND = 5.0


def _ramp(z, decades):
    return z * np.logspace(0, decades, z.shape[1])


def _ripple(z):
    """Bend each axis a little, so that no quadratic fits exactly."""
    return z * np.exp(0.1 * np.sin(3 * np.log(np.abs(z) + 1e-12)))


def _squares(z):
    return np.sum(z**2, axis=1)


def _rastrigin(z):
    return np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z), axis=1)


def _rosenbrock(z):
    z = z + 1
    return np.sum(100 * (z[:, :-1] ** 2 - z[:, 1:]) ** 2 + (z[:, :-1] - 1) ** 2, axis=1)


def _ackley(z):
    waves = np.exp(np.mean(np.cos(2 * np.pi * z), axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2, axis=1))) - waves


def _levy(z):
    z = z / 2
    return np.sum(z**2 * (1 + 10 * np.sin(np.pi * z + 1) ** 2) + np.sin(np.pi * z) ** 2, axis=1)


def _schaffer(z):
    s = np.hypot(z[:, :-1], z[:, 1:])
    return np.mean(np.sqrt(s) * (1 + np.sin(50 * s**0.2) ** 2), axis=1) ** 2


def _styblinski(z):
    z = z - 2.903534
    return np.sum((z**4 - 16 * z**2 + 5 * z) / 2 + 39.16616571, axis=1)


def _jagged(z):
    k = np.arange(6)
    return np.sum(0.5**k * (1 - np.cos(0.6 * 3.0**k * z[..., None])), axis=(1, 2))


# name: (function of the shifted point, whether it is rotated)
SHAPES = {
    "sphere": (lambda z: 100 * _squares(_ripple(z)), False),
    "quadric": (lambda z: 10 * _squares(_ramp(z, 1.5)), True),
    "ellipsoid": (lambda z: _squares(_ramp(_ripple(z), 2.5)), True),
    "powers": (lambda z: 100 * np.sum(np.abs(z) ** np.linspace(2, 6, z.shape[1]), axis=1), True),
    "ridge": (lambda z: z[:, 0] ** 2 + 100 * np.sqrt(_squares(_ramp(z, 0.5)[:, 1:])), True),
    "rosenbrock": (lambda z: _rosenbrock(4 * z), False),
    "sector": (lambda z: _squares(np.where(z > 0, 10 * z, z)) ** 0.9, True),
    "steps": (lambda z: _squares(_ramp(np.round(2 * z), 1)), True),
    "noisy": (lambda z: 10 * _squares(_ramp(z, 1)), True),
    "edge": (lambda z: 100 * np.abs(_ramp(z, 0.5)).max(axis=1), True),
    "rastrigin": (_rastrigin, False),
    "rastrigin-turned": (lambda z: _rastrigin(_ramp(z, 0.3)), True),
    "ackley": (lambda z: _ackley(6 * z), True),
    "levy": (_levy, False),
    "schaffer": (lambda z: _schaffer(_ramp(z, 0.5)), True),
    "styblinski": (_styblinski, False),
    "jagged": (_jagged, True),
    "peaks": (lambda z: _squares(_ramp(z, 0.5)), True),
    "basins": (lambda z: 2 * _rastrigin(z), True),
    "funnels": (lambda z: 20 * _ackley(3 * z) + _squares(z), True),
}
_SEVERAL_OPTIMA = {"peaks": 20, "basins": 6, "funnels": 6}


def build(name, dim, seed):
    """Return one instance of a function, which maps (n, dim) points to (n,) values."""
    shape, rotated = SHAPES[name]
    rng = np.random.default_rng([seed, dim, list(SHAPES).index(name)])
    count = _SEVERAL_OPTIMA.get(name, 1)
    centres = rng.uniform(-4, 4, (count, dim))
    if name == "edge":
        centres[:, ::2] = BOUND * np.sign(centres[:, ::2])
    if name == "styblinski":
        centres = centres / 4 - 2.9
    turns = np.linalg.qr(rng.standard_normal((count, dim, dim)))[0] if rotated else [np.eye(dim)]
    floors = np.linspace(0, 300, count)[:, None]

    def function(x):
        parts = [shape((x - centre) @ turn) for centre, turn in zip(centres, turns, strict=True)]
        values = np.min(parts + floors, axis=0)
        return values * np.exp(0.2 * rng.standard_normal(len(x))) if name == "noisy" else values

    return function


def tuning_like(seed):
    """Return an Optuna objective shaped like model tuning: mixed, conditional, skewed and rough."""
    rng = np.random.default_rng(seed)
    dim, levels = rng.integers(3, 9), rng.integers(2, 6, rng.integers(1, 4))
    grids = rng.choice([0, 0, 0, 5, 12, 60], dim)
    weights, skew = np.exp(1.2 * rng.standard_normal(dim)), np.exp(rng.standard_normal(dim))
    optimum = rng.uniform(-0.05, 1.05, dim)
    mixing = np.eye(dim) + 0.5 * rng.standard_normal((dim, dim)) * (rng.random((dim, dim)) < 0.2)
    pulls = [0.12 * rng.standard_normal((count, dim)) for count in levels]
    costs = [rng.permutation(count) * rng.choice([0.01, 0.04]) for count in levels]
    ripples, roughness = 40 * rng.standard_normal((3, dim)), rng.choice([0.002, 0.01, 0.03])

    def objective(trial):
        picks = [trial.suggest_categorical(f"c{k}", range(n)) for k, n in enumerate(levels)]
        x = np.array(
            [
                trial.suggest_int(f"x{k}", 0, int(grid)) / grid
                if grid
                else trial.suggest_float(f"x{k}", 0, 1)
                for k, grid in enumerate(grids)
            ]
        )
        aim = optimum + sum(pull[pick] for pull, pick in zip(pulls, picks, strict=True))
        z = (x - aim.clip(0, 1)) @ mixing
        loss = weights @ np.where(z > 0, z * skew, z / skew) ** 2
        if picks[0] % 2:
            loss += (trial.suggest_float("extra", 0, 1) - optimum[0].clip(0, 1)) ** 2
        loss += sum(cost[pick] for cost, pick in zip(costs, picks, strict=True))
        return np.tanh(loss) + roughness * (1 + np.sin(ripples @ x + picks[0]).mean())

    return objective


def selection_like(seed, count=30):
    """Return an Optuna objective shaped like feature selection, with redundant features."""
    rng = np.random.default_rng(seed)
    signal = rng.exponential(size=(count, 6)) * (rng.random((count, 6)) < 0.15)
    clash = 0.004 * rng.standard_normal((count, count))

    def objective(trial):
        used = np.array([trial.suggest_categorical(f"use{k}", [0, 1]) for k in range(count)])
        return np.exp(-used @ signal).sum() + 0.02 * used.sum() + abs(used @ clash @ used)

    return objective
