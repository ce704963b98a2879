import os
import pickle
import subprocess
import sys
import tracemalloc

import larsen
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, lars_path


def test_the_lasso_has_the_knots_of_lars_path(diabetes):
    x, y = diabetes
    alphas, _, coefs = lars_path(x, y, method="lasso")
    path = larsen.path(x, y, no_intercept=True, normalize=False)
    assert_allclose(path.knots["penalty"], 2 * len(y) * alphas, atol=1e-5)
    assert_allclose(path.coefficients(), coefs, atol=1e-7)


def test_a_convention_chooses_the_other_package_s_answer(wide):
    theirs = ElasticNet(alpha=0.2, l1_ratio=0.6, tol=1e-13).fit(*wide)
    path = larsen.path(*wide, sklearn=(0.2, 0.6))
    assert_allclose(path.at().coef, theirs.coef_, atol=1e-9)
    assert path.equivalents()["sklearn"] == pytest.approx({"alpha": 0.2, "l1_ratio": 0.6})
    assert_allclose(larsen.path(*wide, sklearn={"l1_ratio": 0.6, "alpha": 0.2}).at().coef, theirs.coef_, atol=1e-9)


def test_positions_are_one_or_a_list(diabetes):
    x, y = diabetes
    path = larsen.path(x, y, lambda2=1)
    model, several = path.at(fraction=0.45), np.linspace(0, 0.45, 9)
    assert_allclose(path.coefficients(fraction=0.45), model.coef)
    assert_allclose(path.coefficients(fraction=0.45, naive=True), model.coef / 2)
    assert_allclose(
        path.predict(x, fraction=several), x @ path.coefficients(fraction=several) + path.intercepts(fraction=several)
    )
    assert_allclose(path.predict(x, penalty=model.penalty), model.predict(x))
    assert np.abs(model.coef_in("unit-norm")).sum() == pytest.approx(model.l1_norm)
    assert model.score(x, y).rmse == pytest.approx(np.sqrt(np.mean((y - model.predict(x)) ** 2)))
    knots = pd.DataFrame(path.knots)
    assert knots.entered[0] == ["x3"] and path.at(criterion="bic").step == knots.bic.argmin()


def test_every_layout_gives_one_result():
    random = np.random.default_rng(3)
    x = random.poisson(0.1, (80, 120))
    y = x[:, 0] + random.standard_normal(80)
    want = larsen.path(np.asfortranarray(x, float), y, lambda2=0.3).at(fraction=0.4)
    rows, columns = x.nonzero()
    repeated = scipy.sparse.coo_array(
        (np.tile(x[rows, columns] / 2, 2), (np.tile(rows, 2), np.tile(columns, 2))), x.shape
    )
    long = scipy.sparse.csc_array(x)
    long.indices, long.indptr = long.indices.astype(np.int64), long.indptr.astype(np.int64)
    dense = [x, x.tolist(), x.astype(float), x.astype(">f4"), np.repeat(x * 1.0, 2, 1)[:, ::2], pd.DataFrame(x)]
    for same in [*dense, scipy.sparse.csr_matrix(x), repeated, long, pd.DataFrame(x).astype(pd.SparseDtype(int, 0))]:
        model = larsen.path(same, y[:, None], lambda2=0.3).at(fraction=0.4)
        assert_allclose(model.coef, want.coef, atol=1e-10)
        assert_allclose(model.predict(same), want.predict(x), atol=1e-10)


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_not_copied(order):
    x = np.asarray(np.random.default_rng(4).random((50_000, 40)), order=order)
    tracemalloc.start()
    larsen.path(x, x[:, 0]).predict(x, step=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_options_reach_the_library(diabetes):
    x, y = diabetes
    assert list(larsen.path(x, y, penalty_factors={"x1": 0, "x3": np.inf}).at(variables=2).selected) == [
        "x1",
        "x4",
        "x9",
    ]
    assert larsen.path(x, y, signs=[-1] * 10).coefficients().max() == 0
    assert larsen.path(x, y, max_variables=np.int64(3)).stop == "max_variables"
    grouped = larsen.path(x, y, group_lasso=True, term_groups=list("ababababab"), penalties=[10, 1200])
    assert grouped.knots["penalty"].tolist() == [1200, 10] and grouped.knots["variables"].tolist() == [5, 10]
    counts = np.arange(442) % 3
    counted, repeated = larsen.path(x, y, counts=counts), larsen.path(x.repeat(counts, 0), y.repeat(counts))
    assert_allclose(counted.knots["bic"], repeated.knots["bic"])


def test_every_typed_option_is_one_that_the_library_knows(diabetes):
    from larsen._options import FitOptions, StabilityOptions, TuningOptions

    for call, options in [(larsen.path, FitOptions), (larsen.cv, TuningOptions), (larsen.stability, StabilityOptions)]:
        for name in options.__annotations__:
            with pytest.raises((TypeError, ValueError)) as refusal:
                call(*diabetes, **{name: {"no such": "value"}})
            assert "is not an option" not in str(refusal.value)


def test_tuning_gives_its_choice_path_and_honest_error(diabetes):
    x, y = diabetes
    ids = np.arange(442) % 4
    tuned = larsen.cv(x, y, lambda2=[0, 1], folds=ids, nested=True, one_se=True)
    assert tuned.choice == tuned.one_se and tuned.choice.s < tuned.best.s
    assert_allclose(tuned.model.coef, tuned.path.coefficients(fraction=tuned.choice.s))
    assert_allclose(tuned.curves[1].fold_errors.mean(0), tuned.curves[1].error)
    errors = (y - tuned.predictions) ** 2
    assert np.mean([errors[ids == fold].mean() for fold in range(4)]) == pytest.approx(tuned.nested.error)
    assert larsen.cv(x, y, seed=2**64 - 1).best != larsen.cv(x, y, seed=2**64 - 2).best
    assert larsen.stability(x, y).selected == ["x3", "x9"]


def test_results_pickle_and_save(wide, tmp_path):
    x, y = wide
    tuned, file = larsen.cv(x, y, lambda2=0.1, predictions=True), tmp_path / "saved.json"
    again = pickle.loads(pickle.dumps(tuned))
    assert again.plot_predictions() == tuned.plot_predictions() and again.path.steps == tuned.path.steps
    for result in [again, tuned.path, tuned.model]:
        result.save(file)
        for copy in [larsen.load(file), pickle.loads(pickle.dumps(result))]:
            assert type(copy) is type(result)
            assert_allclose(copy.predict(x), tuned.predict(x), atol=1e-10)
    again.save(file)
    with pytest.raises(ValueError, match="keep_path"):
        _ = larsen.load(file).path


def test_figures_show_in_a_notebook(diabetes, tmp_path):
    path, tuned = larsen.path(*diabetes), larsen.cv(*diabetes)
    figures = [path.plot(fraction=0.3, title="A & B"), tuned.plot(title="A & B"), tuned.model.plot(title="A & B")]
    figures += [larsen.stability(*diabetes).plot(title="A & B"), larsen.side_by_side([path, tuned.path], title="A & B")]
    for figure in [*figures, tuned.model.plot_predictions(*diabetes, title="A & B")]:
        figure.save(tmp_path / "figure.svg")
        assert "A &amp; B" in figure._repr_svg_() == (tmp_path / "figure.svg").read_text("utf-8")


@pytest.mark.skipif("LARSEN" not in os.environ, reason="LARSEN does not name the command")
def test_files_pass_to_and_from_the_command(houses, tmp_path):
    def command(*arguments):
        return subprocess.check_output([os.environ["LARSEN"], *arguments], cwd=tmp_path, text=True)

    houses.to_csv(tmp_path / "houses.csv", index=False)
    command("cv", "houses.csv", "--response", "price", "--output", "theirs.json")
    ours = larsen.cv(houses.astype({"state": str}), "price")
    assert_allclose(larsen.load(tmp_path / "theirs.json").predict(houses), ours.predict(houses))
    ours.model.save(tmp_path / "ours.json")
    scored = command("score", "ours.json", "houses.csv", "--format", "csv")
    assert f"{ours.model.score(houses).rmse}"[:10] in scored


def test_it_needs_only_numpy():
    script = "import larsen, sys; larsen.cv([[i, i * i] for i in range(9)], range(9)); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "pandas", "polars", "scipy", "dask", "typing_extensions"} & set(loaded)
