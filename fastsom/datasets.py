"""Small data sets, loaded in scikit-learn's manner.

Each loader returns a `Bunch` with `data`, `target`, `feature_names`, `target_names`, `frame` and
`DESCR`, or `(data, target)` with `return_X_y=True`. `target` holds indices into `target_names`.
With `as_frame=True`, `data` and `target` are pandas objects and `frame` holds both.
"""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.datasets import load_iris
from sklearn.utils import Bunch

__all__ = ["load_iris", "load_people", "load_seeds"]

_PACKAGE = Path(__file__).parent
# A wheel has the folder inside the package; a checkout has it alongside.
_FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def load_seeds(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """UCI Seeds: `(210, 7)` measures of wheat kernels, 70 of each of three varieties.

    >>> seeds = load_seeds()
    >>> seeds.data.shape, seeds.target_names.tolist()
    ((210, 7), ['Kama', 'Rosa', 'Canadian'])
    """
    description = (
        "Seeds: seven geometric measures of 210 wheat kernels of three varieties. Charytanowicz, "
        "Niewczas, Kulczycki, Kowalski and Łukasik (2010), doi:10.24432/C5H30K, CC BY 4.0."
    )
    return _load("seeds.csv", "variety", description, return_X_y, as_frame)


def load_people(*, return_X_y: bool = False, as_frame: bool = False) -> Any:
    """Ten made-up people: `(10, 3)` measures on very different scales.

    There are no classes: `target` numbers the rows and `target_names` identifies them.

    >>> load_people().feature_names
    ['age_years', 'height_m', 'yearly_income']
    """
    description = "Age, height and income of ten made-up people. It describes no real person."
    return _load("people.csv", "made_up_person", description, return_X_y, as_frame)


def _load(name: str, label: str, description: str, return_X_y: bool, as_frame: bool) -> Any:
    table = pd.read_csv(_FOLDER / name)
    codes, target_names = pd.factorize(table.pop(label))
    features = table.astype(float)
    data = features if as_frame else features.to_numpy().copy(order="C")
    target = pd.Series(codes, name="target") if as_frame else codes
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        frame=features.assign(target=codes) if as_frame else None,
        feature_names=list(features.columns),
        target_names=target_names.to_numpy(dtype=str),
        DESCR=description,
        filename=str(_FOLDER / name),
    )
