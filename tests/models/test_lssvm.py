import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from optuna_swarm.models import LSSVMClassifier, LSSVMFolds, LSSVMRegressor

KERNELS = ["rbf", "linear", "poly"]


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, 5 + np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(scale=0.05, size=rows)


@parametrize_with_checks(
    [LSSVMRegressor(), LSSVMClassifier(), LSSVMRegressor(10, "linear", max_exact_rows=1, rank=15)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", KERNELS)
def test_it_solves_the_bordered_system(kernel):
    X, y = table(40)
    system = np.ones((41, 41))
    system[0, 0] = 0
    gram = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.3, degree=3, coef0=1)
    system[1:, 1:] = gram + np.eye(40) / 7
    bias, *alpha = np.linalg.solve(system, np.append(0, y))

    model = LSSVMRegressor(C=7, kernel=kernel, gamma=0.3).fit(X, y)
    assert model.intercept_ == pytest.approx(bias)
    np.testing.assert_allclose(model.dual_coef_, alpha, atol=1e-9)
    np.testing.assert_allclose(model.predict(X), gram @ alpha + bias)


@pytest.mark.parametrize("max_exact_rows", [10, 1000])
def test_the_linear_kernel_is_ridge_regression(max_exact_rows):
    X, y = table(200)
    model = LSSVMRegressor(C=0.1, kernel="linear", max_exact_rows=max_exact_rows, rank=20)
    expected = Ridge(alpha=10).fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y).predict(X), expected, atol=1e-6)


def test_rows_far_from_the_origin_keep_their_distances():
    X, y = table(50)
    near = LSSVMRegressor(C=100).fit(X, y).predict(X)
    np.testing.assert_allclose(LSSVMRegressor(C=100).fit(X + 1e8, y).predict(X + 1e8), near, 1e-5)


def test_a_feature_scale_of_zero_drops_the_feature():
    X, y = table(50)
    scaled = LSSVMRegressor(gamma=0.5, feature_scale=[2, 1, 0]).fit(X, y)
    plain = LSSVMRegressor(gamma=0.5).fit(X[:, :2] * [2, 1], y)
    np.testing.assert_allclose(scaled.predict(X), plain.predict(X[:, :2] * [2, 1]))


def test_the_low_rank_form_is_accurate_in_bounded_memory():
    X, y = table(100_000)
    tracemalloc.start()
    score = LSSVMRegressor(C=10, rank=200).fit(X, y).score(*table(1000, seed=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.99
    assert peak < 80e6  # All rows against the 200 support vectors would take 160 MB.


def test_the_classifier_separates_named_classes():
    iris = load_iris()
    names = iris.target_names[iris.target]
    assert np.mean(cross_val_predict(LSSVMClassifier(C=10), iris.data, names) == names) > 0.95


@pytest.mark.parametrize(
    "setting",
    [{"C": 0}, {"C": np.nan}, {"gamma": "auto"}, {"kernel": "tanh"}, {"feature_scale": [1]}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        LSSVMRegressor(**setting).fit(*table(10))


@given(
    rows=st.integers(12, 150),
    count=st.integers(2, 7),
    log_c=st.floats(-2, 4),
    log_gamma=st.floats(-3, 0),
    kernel=st.sampled_from(KERNELS),
)
def test_shared_folds_equal_refitting(rows, count, log_c, log_gamma, kernel):
    X, y = table(rows)
    cv = KFold(count, shuffle=True, random_state=0)
    model = LSSVMRegressor(10**log_c, kernel, 10**log_gamma)
    expected = cross_val_predict(model, X, y, cv=cv)
    np.testing.assert_allclose(LSSVMFolds(X, y, cv).predict(model), expected, rtol=0, atol=1e-8)


def test_shared_folds_follow_a_change_of_model():
    X, y = table(60)
    Y = np.column_stack([y, y**2])
    folds = LSSVMFolds(X, Y)
    for settings in (
        {"gamma": 0.2},
        {"gamma": 0.2, "feature_scale": [1, 3, 0]},
        {"kernel": "linear"},
        {"gamma": "scale"},
        {"gamma": 0.2, "max_exact_rows": 10, "rank": 10},
    ):
        model = LSSVMRegressor(**settings)
        np.testing.assert_allclose(folds.predict(model), cross_val_predict(model, X, Y))


def test_shared_folds_refuse_splits_that_are_no_partition():
    with pytest.raises(ValueError, match="each row out once"):
        LSSVMFolds(*table(30), cv=TimeSeriesSplit(3))


def test_only_the_lstm_needs_torch():
    code = """
import sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoTorch())
from optuna_swarm.forecast import load_taylor, tune
print(tune(load_taylor()[:200], "demand", time="time", trials=1).metrics["trials"])
tune(load_taylor()[:200], "demand", time="time", model="lstm")
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "1\n"
    assert "'lstm' extra" in run.stderr.splitlines()[-1]
