import pickle

import larsen
import numpy as np
import pytest
from larsen import LarsEN, LarsENCV
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([LarsEN(), LarsEN(0.1, 0.9), LarsEN(impute=True), LarsENCV()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "position", [{"fraction": 0.3}, {"penalty": 9.0}, {"variables": 5}, {"step": 2.5}, {"norm": 4}]
)
def test_an_estimator_is_that_position_of_the_whole_path(wide, position):
    assert_allclose(
        LarsEN(0.5, **position).fit(*wide).coef_, larsen.path(*wide, lambda2=0.5).coefficients(**position), atol=1e-10
    )


def test_a_grid_search_in_processes_finds_the_errors_of_our_own(diabetes):
    grid, pipeline = [0.2, 0.5, 0.8], make_pipeline(StandardScaler(), LarsEN(lambda2=0.1))
    search = GridSearchCV(pipeline, {"larsen__fraction": grid}, cv=KFold(4), scoring="neg_mean_squared_error", n_jobs=2)
    ours = LarsENCV([0.1], cv=KFold(4), grid_values=grid).fit(*diabetes)
    assert_allclose(-search.fit(*diabetes).cv_results_["mean_test_score"], ours.curves_[0].error)
    assert search.best_params_["larsen__fraction"] == ours.fraction_


def test_frames_groups_and_splitters(houses):
    x, y, groups = houses.drop(columns="price"), houses.price, np.arange(120) // 10
    fitted = LarsENCV(folds=4).fit(x, y, groups=groups)
    assert fitted.best_ == larsen.cv(x, y, folds=4, group_column=groups).best
    assert list(fitted.feature_names_in_) == list(x.columns) and "roof=tile" in fitted.model_.selected
    assert LarsENCV(cv=GroupKFold(3)).fit(x, y, groups=groups).curves_[0].fold_errors.shape[0] == 3
    with pytest.raises(ValueError, match="forward_chaining"):
        LarsENCV(cv=TimeSeriesSplit()).fit(x, y)


def test_a_fitted_estimator_keeps_no_wide_path(wide):
    assert len(pickle.dumps(LarsENCV([0.1]).fit(*wide))) < wide[0].nbytes / 2
