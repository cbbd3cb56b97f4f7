"""Missing and masked targets, and masked weights."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

from fastsom import SOM, KohonenNormalizer, RBFClassifier, RBFRegressor, SOMClassifier, SOMRegressor
from fastsom.datasets import load_seeds

X, Y = load_seeds(return_X_y=True)
GAPS = np.arange(len(Y)) % 3 == 2
MASKED = np.ma.array(np.where(GAPS, -9999, Y), mask=GAPS)
NAMES = np.array(["a", "b", "c"])
NUMBERS = {
    "masked": MASKED,
    "masked items": list(MASKED),
    "masked objects": MASKED.astype(object),
    "masked column": MASKED[:, None],
    "masked chunks": da.from_array(MASKED, chunks=50),
    "NaN": np.where(GAPS, np.nan, Y),
    "None": MASKED.tolist(),
    "pandas": pd.Series(MASKED.tolist(), dtype="Int64"),
}
TEXT = {
    "masked": np.ma.array(np.where(GAPS, "?", NAMES[Y]), mask=GAPS),
    "NaN": [np.nan if gap else str(name) for gap, name in zip(GAPS, NAMES[Y], strict=True)],
    "pandas": pd.Series(NAMES[Y], dtype="string").mask(GAPS),
    "categorical": pd.Categorical.from_codes(np.where(GAPS, -1, Y), NAMES),
}
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")


@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor, RBFClassifier, RBFRegressor])
@pytest.mark.parametrize("form", NUMBERS)
def test_a_missing_target_is_refused_by_default(kind, form):
    with pytest.raises(ValueError, match=r"y has a missing value .* row 2,"):
        kind().fit(X, NUMBERS[form])
    with pytest.raises(ValueError, match=r"y has a missing value .* row 2,"):
        kind().fit(X, Y).score(X, NUMBERS[form])


@pytest.mark.parametrize("form", NUMBERS)
def test_a_row_without_a_target_trains_the_map_and_does_not_vote(form):
    model = SOMRegressor((3, 3), missing="ignore", random_state=0).fit(X, NUMBERS[form])
    whole = SOMRegressor((3, 3), missing="ignore", random_state=0).fit(X, Y).som_
    np.testing.assert_array_equal(model.som_.weights_, whole.weights_)
    means = [Y[~GAPS & (whole.labels_ == unit)].mean() for unit in range(9)]
    np.testing.assert_allclose(model.unit_labels_.ravel(), means)


@pytest.mark.parametrize("y", [*NUMBERS.values(), *TEXT.values()], ids=[*NUMBERS, *TEXT])
def test_a_missing_class_is_no_class(y):
    model = SOMClassifier((3, 3), missing="ignore", random_state=0).fit(X, y)
    twin = SOMClassifier(init=model.som_.weights_, n_epochs=0).fit(X[~GAPS], Y[~GAPS])
    assert model.classes_.tolist() in ([0, 1, 2], ["a", "b", "c"])
    assert model.som_.hits_.sum() == len(X)
    np.testing.assert_allclose(model.unit_shares_, twin.unit_shares_)


@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
def test_supervision_learns_from_the_rows_that_have_a_target(kind):
    model = kind(missing="ignore", supervised=True, random_state=0).fit(X, MASKED)
    assert model.som_.hits_.sum() == len(X)
    twin = kind(supervised=True, random_state=0).fit(X[~GAPS], Y[~GAPS])
    np.testing.assert_allclose(model.som_.embed(X), twin.som_.embed(X), atol=1e-9)


def test_each_output_has_its_own_gaps():
    model = SOMRegressor(init=[[[0.0], [1.0], [9.0]]], n_epochs=0, missing="ignore")
    model.fit([[0], [0], [1], [9]], [[1, np.nan], [3, 5], [4, np.nan], [np.nan, 7]])
    assert model.unit_labels_.tolist() == [[[2, 5], [4, 5], [4, 7]]]


@pytest.mark.parametrize("kind", [SOMClassifier, SOMRegressor])
def test_some_row_must_be_able_to_vote(kind):
    model = kind((1, 2), missing="ignore")
    with pytest.raises(ValueError, match="missing in every row"):
        model.fit(X, np.ma.masked_all(len(X)))
    with pytest.raises(ValueError, match="No row has a target"):
        model.fit(X, MASKED, sample_weight=GAPS)
    with pytest.raises(ValueError, match="y has an infinity in row 2"):
        model.fit(X, np.where(GAPS, np.inf, Y))


@pytest.mark.parametrize("form", [np.ma.asarray, da.from_array])
def test_a_masked_weight_is_refused(form):
    weights = form(np.ma.array(np.ones(len(X)), mask=GAPS))
    for call in SOM().fit, SOM((2, 2)).fit(X).quantization_error:
        with pytest.raises(ValueError, match="sample_weight in row 2"):
            call(X, sample_weight=weights)


@pytest.mark.parametrize("form", [np.ma.asarray, list, da.from_array, lambda it: it.astype(object)])
def test_masked_cells_are_missing_in_any_container(form):
    hidden = np.random.default_rng(0).random(X.shape) < 0.1
    given, gappy = form(np.ma.array(X + 99 * hidden, mask=hidden)), np.where(hidden, np.nan, X)
    for model in SOM((2, 2), missing="ignore"), KohonenNormalizer(missing="ignore"):
        np.testing.assert_allclose(model.fit(gappy).transform(given), model.transform(gappy))


def test_masked_units_and_centres_are_refused():
    units = np.ma.masked_equal(X[:4], X[1, 1])
    for call in (
        lambda: SOM.from_weights(units[None]),
        lambda: SOM(init=units[None]).fit(X),
        lambda: SOMClassifier(init=units[None], supervised=True).fit(X, Y),
        lambda: RBFRegressor(centers=units).fit(X, Y),
    ):
        with pytest.raises(ValueError, match="must be a finite number"):
            call()
