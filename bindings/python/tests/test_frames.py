import larsen
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose


def test_a_frame_keeps_its_names_and_categories(houses):
    model = larsen.path(houses, "price").at(fraction=1)
    assert model.names == ["area", "rooms", "roof=tile", "roof=tin", "state=good", "garden"]
    columns = [houses.area, houses.rooms, houses.roof == "tile", houses.roof == "tin", houses.state == "good"]
    design = np.column_stack([*columns, houses.garden, np.ones(120)]).astype(float)
    solution = np.linalg.lstsq(design, houses.price, rcond=None)[0]
    assert_allclose([*model.coef, model.intercept], solution)
    assert_allclose(model.predict(houses.iloc[:, ::-1]), design @ solution)
    assert_allclose(model.predict(design[:, :-1]), design @ solution)


def test_polars_and_nullable_types_agree_with_pandas(houses):
    want = larsen.cv(houses, response="price", reference={"roof": "tin"}, categorical=["rooms"]).model
    assert "roof=slate" in want.names and "rooms=6" in want.names
    polars = pl.from_pandas(houses).with_columns(pl.col("state").cast(pl.String).cast(pl.Enum(["poor", "good"])))
    for same in [polars, houses.convert_dtypes(), houses.astype({"rooms": float, "roof": object})]:
        got = larsen.cv(same, "price", reference={"roof": "tin"}, categorical=["rooms"]).model
        assert got.selected == pytest.approx(want.selected)
        assert_allclose(want.predict(same), want.predict(houses))


def test_a_model_needs_only_its_columns_and_names_what_is_wrong(houses):
    path = larsen.path(houses, "price")
    assert_allclose(path.predict(houses[["area"]], variables=1), path.predict(houses, variables=1))
    with pytest.raises(ValueError, match='no column named "area"; did you mean "Area"'):
        path.predict(houses.rename(columns={"area": "Area"}), variables=1)
    with pytest.raises(ValueError, match='"ruined" is not a level of "state"'):
        path.predict(houses.assign(state="ruined"), fraction=1)
    with pytest.raises(ValueError, match="differs in most rows"):
        larsen.path(houses.assign(id=[f"h{i}" for i in range(120)]), "price")
    with pytest.raises(TypeError, match='"sold" holds datetime'):
        larsen.path(houses.assign(sold=pd.Timestamp(0)), "price")


def test_gaps_are_imputed_or_dropped_on_request(houses, diabetes):
    holed = houses.assign(area=houses.area.mask(houses.index == 7), roof=houses.roof.mask(houses.index == 9))
    with pytest.raises(ValueError, match="has a gap at row"):
        larsen.path(holed, "price")
    filled = holed.fillna({"area": holed.area.mean(), "roof": "missing"})
    imputed = larsen.path(holed, "price", impute=True).predict(holed, fraction=1)
    assert_allclose(imputed, larsen.path(filled, "price").predict(filled, fraction=1))
    dropped = larsen.cv(holed, "price", drop_missing=True, predictions=True)
    assert dropped.best == larsen.cv(holed.dropna(), "price").best
    assert np.flatnonzero(np.isnan(dropped.predictions)).tolist() == [7, 9]
    x = np.ma.masked_greater(diabetes[0], 280)
    model = larsen.path(x, diabetes[1], impute=True).at(fraction=1)
    assert_allclose(model.predict(x), model.predict(np.where(x.mask, x.mean(0), x.data)))


def test_long_ids_stay_apart(houses):
    groups = np.arange(120) // 6
    want = larsen.cv(houses, "price", group_column=groups).best
    assert larsen.cv(houses.assign(street=groups + 2**60), "price", group_column="street").best == want
    assert larsen.cv(houses, "price", group_column=groups.astype(np.uint64) + 2**63).best == want


def test_long_levels_stay_apart_in_any_integer_type(houses):
    wholes = [2**63 + i % 3 for i in range(120)]
    gapped = pd.array([None, *(own - 2**62 for own in wholes[1:])], "Int64")
    for frame in [pl.DataFrame({"code": pl.Series(wholes, dtype=pl.UInt64)}), pd.DataFrame({"code": gapped})]:
        names = larsen.path(frame, houses.price, categorical="code", drop_missing=True).names
        assert names == [f"code={frame['code'][i]}" for i in (1, 2)]


def test_a_column_that_is_not_used_may_hold_anything(houses):
    dated = houses.assign(sold=pd.Timestamp(0))
    for frame in [dated, pl.from_pandas(dated)]:
        model = larsen.path(frame, "price", ignore=["sold", "rooms..state"]).at(fraction=1)
        assert model.names == ["area", "garden"]
        assert_allclose(model.predict(frame), model.predict(houses))


def test_columns_are_never_taken_for_others(diabetes):
    x, y = diabetes
    model = larsen.path(x, y).at(variables=2)
    named = pd.DataFrame(x, columns=model.names).drop(columns="x1").assign(y=y)
    assert_allclose(model.predict(named), model.predict(x))
    with pytest.raises(ValueError, match="expected 10 columns"):
        model.predict(x[:, :2])
    numbered = pd.DataFrame(x)
    model = larsen.path(numbered, response=0, ignore=[1]).at(fraction=1)
    assert model.names == list("23456789")
    assert_allclose(model.predict(numbered.iloc[:, ::-1]), model.predict(x[:, 2:]))


def test_an_array_with_coded_categories_or_gaps_predicts_as_it_was_fitted(diabetes, tmp_path):
    x, y = diabetes
    want = larsen.path(x, y).predict(x, fraction=1)
    assert_allclose(larsen.path(x, y, categorical="x2").predict(x, fraction=1), want)
    model = larsen.path(x, y, categorical="x2").at(variables=6)
    model.save(tmp_path / "model.json")
    assert "x2=2" in model.selected
    assert_allclose(larsen.load(tmp_path / "model.json").predict(x), model.predict(x))
    coded = np.column_stack([x, np.arange(442) % 3])
    path = larsen.path(coded, y, categorical="x11")
    assert_allclose(
        path.predict(coded, fraction=1),
        path.predict(np.column_stack([x, np.eye(3)[np.arange(442) % 3, 1:]]), fraction=1),
    )
    holed = np.where(np.arange(x.size).reshape(x.shape) % 7, x, np.nan)
    model = larsen.path(holed, y, impute=True).at(variables=2)
    model.save(tmp_path / "model.json")
    assert_allclose(larsen.load(tmp_path / "model.json").predict(holed), model.predict(holed))


def test_an_array_can_be_given_names(houses):
    columns = houses[["area", "rooms"]].astype(float)
    model = larsen.path(columns.to_numpy(), houses.price, column_names=["area", "rooms"]).at(fraction=1)
    assert_allclose(model.predict(columns[["rooms", "area"]]), model.predict(columns.to_numpy()))
