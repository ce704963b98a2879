import dask.array
import dask.dataframe
import larsen
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose


@pytest.fixture(scope="module", autouse=True)
def cluster():
    workers = LocalCluster(n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None)
    with workers, Client(workers):
        yield


def test_an_array_in_any_blocks_gives_the_path_of_its_rows(diabetes):
    (x, y), weights = diabetes, np.where(np.arange(442) < 50, 0, np.arange(442) % 4)
    found = larsen.moments(dask.array.from_array(x, (20, 3)), dask.array.from_array(y, 100), weights=weights)
    assert_allclose(
        larsen.path(found, lambda2=0.1).coefficients(), larsen.path(x, y, weights=weights, lambda2=0.1).coefficients()
    )
    both = larsen.moments(x[:9], y[:9]) + larsen.moments(x[9:], y[9:])
    assert_allclose(both.cross_products, 441 * np.cov(x.T, y))


def test_parquet_files_whose_blocks_lack_levels_or_rows(houses, tmp_path):
    houses = houses.sort_values("roof", ignore_index=True).assign(fold=np.tile(list("abcd"), 30))
    dask.dataframe.from_pandas(houses.astype({"state": str}), npartitions=20).to_parquet(tmp_path)
    frame = dask.dataframe.read_parquet(tmp_path)
    by_fold = larsen.moments(frame[frame.area > 150], response="price", fold_column="fold")
    got, want = (
        larsen.cv(by_fold, nested=True),
        larsen.cv(frame[frame.area > 150].compute(), "price", fold_column="fold", nested=True),
    )
    assert (got.best.error, got.nested.error) == pytest.approx((want.best.error, want.nested.error))
    assert_allclose(got.predict(houses), want.predict(houses))
    assert larsen.path(by_fold).names == want.model.names


def test_random_folds_are_even_and_seeded_and_keep_groups_whole(houses):
    frame = dask.dataframe.from_pandas(houses.assign(street=np.arange(120) % 10), npartitions=4)
    folds, again, other = (larsen.moments(frame, response="price", folds=3, seed=seed) for seed in (1, 1, 2))
    assert [fold.count for fold in folds] == [40] * 3 and larsen.cv(folds).folds == 3
    assert folds[0].means[0] == again[0].means[0] != other[0].means[0]
    grouped = larsen.moments(frame.drop(columns="price"), frame.price, folds=5, group_column="street")
    at_once = larsen.moments(frame.compute(), "price", folds=5, group_column="street")
    assert [fold.count for fold in grouped] == [24] * 5
    assert_allclose([fold.means for fold in grouped], [fold.means for fold in at_once])
    many = dask.array.arange(44_000.0, chunks=9000)
    pairs = larsen.moments((many % 2)[:, None], many, folds=3, group_column=many % 22_000 // 2)
    assert all(fold.means[0] == pytest.approx(0.5) and abs(fold.count - 14_667) < 1000 for fold in pairs)


def test_a_flaw_is_located(houses):
    frame = dask.dataframe.from_pandas(houses.assign(area=houses.area.mask(houses.index == 65)), npartitions=4)
    with pytest.raises(ValueError, match='in block 2: column "area" has a gap at row 5'):
        larsen.moments(frame, response="price")
    assert larsen.moments(frame, response="price", drop_missing=True).count == 119
    with pytest.raises(TypeError, match="larsen.moments"):
        larsen.path(frame, "price")


def test_a_level_without_rows_is_no_reference(houses):
    houses = houses.assign(state=houses.state.cat.reorder_categories(["ruined", "poor", "good"]))
    houses.loc[3, ["roof", "area"]] = ["copper", np.nan]
    want = larsen.path(houses, "price", lambda2=0.1, drop_missing=True).at(fraction=0.9).selected
    for same in [houses, dask.dataframe.from_pandas(houses, npartitions=3)]:
        found = larsen.moments(same, "price", drop_missing=True)
        assert larsen.path(found, lambda2=0.1).at(fraction=0.9).selected == pytest.approx(want)
    with pytest.raises(ValueError, match="differs in most rows"):
        larsen.moments(same.assign(id=same.area.astype(str)), "price", drop_missing=True)


def test_a_range_in_ignore_may_hold_labels(houses):
    frame = houses[["price", "area"]].assign(a=1.0, id=houses.area.astype(str), b=2.0)
    found = larsen.moments(dask.dataframe.from_pandas(frame, npartitions=2), response="price", ignore="a..b")
    assert list(found.names) == ["area"]
