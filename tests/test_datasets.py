import numpy as np
import pytest

from fastsom import datasets


def test_seeds_has_the_published_column_sums_and_classes():
    seeds = datasets.load_seeds()
    sums = [3117.98, 3057.45, 182.9097, 1181.992, 684.307, 777.0422, 1135.695]
    np.testing.assert_allclose(seeds.data.sum(axis=0), sums, rtol=1e-12)
    assert seeds.target.tolist() == [0] * 70 + [1] * 70 + [2] * 70
    assert seeds.target_names.tolist() == ["Kama", "Rosa", "Canadian"]


@pytest.mark.parametrize(
    ("name", "shape"), [("seeds", (210, 7)), ("iris", (150, 4)), ("people", (10, 3))]
)
def test_every_form_holds_the_same_numbers(name, shape):
    load = getattr(datasets, f"load_{name}")
    X, y = load(return_X_y=True)
    framed = load(as_frame=True)
    assert X.shape == shape
    assert list(framed.frame.columns) == [*framed.feature_names, "target"]
    np.testing.assert_array_equal(framed.data, X)
    np.testing.assert_array_equal(framed.target, y)
