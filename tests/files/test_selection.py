"""Which columns become features, which the label, and which are left out."""

import numpy as np
import pandas as pd
import pytest

from fastsom.files import FileError, match_columns, read_table, select_columns
from fastsom.files.summary import account

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(2, 30)).round(3)
COUNTS = RANDOM.integers(0, 255, 30)
CLASSES = np.repeat([1, 2, 3], 10)


@pytest.fixture
def table(tmp_path):
    def table(header=True, **columns):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False, header=header)
        return read_table(tmp_path / "table.csv")

    return table


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", range(30)),
        ("Unnamed: 0", RANDOM.permutation(99)[:30]),
        ("patient", range(101, 131)),
        ("CustomerID", COUNTS),
        ("sample_id", CLASSES),
        ("No.", RANDOM.permutation(99)[:30]),
        ("customerid", RANDOM.permutation(999)[:30]),
        ("Sample code number", [7, 7, *RANDOM.permutation(999)[:28]]),
    ],
)
def test_an_id_is_left_out_with_its_reason(table, name, values):
    selection = select_columns(table(**{name: values}, x=X, y=Y))
    assert selection.names == ["x", "y"]
    [(_, reason)] = selection.left_out
    assert "id" in reason or "row number" in reason


@pytest.mark.parametrize("name", ["acid", "NO", "year", "humid"])
def test_whole_numbers_that_measure_stay_features(table, name):
    assert select_columns(table(**{name: CLASSES}, x=X, n=COUNTS)).names == [name, "x", "n"]


@pytest.mark.parametrize("order", [np.arange(30), COUNTS.argsort()])
def test_each_of_1_to_n_once_numbers_the_rows_in_any_place(table, order):
    assert select_columns(table(x=X, Zeile=order + 1, n=order + 2)).names == ["x", "n"]


def test_a_name_drops_every_column_under_it_and_a_number_only_one(tmp_path):
    (tmp_path / "a.csv").write_text("pin,pin_2,pin,x,pin\n1.5,2,3,4,5\n6,7,8,9,0\n")
    wells = read_table(tmp_path / "a.csv")
    assert select_columns(wells, drop=["PIN"]).names == ["pin_2", "x"]
    assert select_columns(wells, drop=["1,pin_5"]).names == ["pin_2", "pin_3", "x"]


def test_dates_written_as_numbers_are_left_out(table):
    wells = table(x=X, start_date=20240101 + CLASSES, timestamp=1_700_000_000 + COUNTS, date=COUNTS)
    assert select_columns(wells).names == ["x", "date"]


def test_a_headerless_file_loses_its_row_number_and_its_class(table):
    selection = select_columns(table(header=False, n=range(1, 31), x=X, y=Y, kind=CLASSES))
    assert selection.names == ["column_2", "column_3"]
    assert selection.label.categories[1] == ["1", "2", "3"]
    told = dict(account(selection))
    assert told["Left out"] == "column_1: a row number"
    assert told["Label"].startswith("column_4 (the last column")


def test_classes_may_come_first_and_counts_may_come_last(table):
    selection = select_columns(table(header=False, kind=CLASSES, x=X, n=COUNTS))
    assert (selection.label.number, selection.names) == (1, ["column_2", "column_3"])


def test_class_codes_are_no_feature_when_another_label_is_asked_for(table):
    wells = table(header=False, site=["a", "b"] * 15, x=X, y=Y, kind=[*range(15)] * 2)
    assert select_columns(wells, label="1").names == ["column_2", "column_3"]


def test_columns_are_chosen_and_dropped_by_name_number_and_range(table):
    wells = table(id=range(30), x=X, y=Y, n=COUNTS, kind=CLASSES)
    assert select_columns(wells, columns=["n,1-2"]).names == ["n", "id", "x"]
    assert select_columns(wells, label="5", drop=["X", "4"]).names == ["y"]
    with pytest.raises(FileError, match="no column 'z'; there are 'id', 'x'"):
        select_columns(wells, label="z")
    with pytest.raises(FileError, match="no column 0; they go from 1 to 5"):
        select_columns(wells, drop=["0"])


def test_a_stray_word_matters_only_in_a_column_that_is_used(table):
    wells = table(x=X, y=[*Y[:-1], "oops"])
    assert select_columns(wells, drop=["y"]).matrix().shape == (30, 1)


def test_classes_that_differ_only_in_spelling_are_pointed_out(table):
    selection = select_columns(table(x=X, kind=["Oil"] * 27 + ["oil.", "A+", "A-"]))
    assert [text[:16] for heading, text in account(selection) if heading == "Note"] == [
        "'Oil' and 'oil.'"
    ]


def test_a_model_finds_its_columns_by_name_in_any_order_and_case(table):
    wells = table(n=COUNTS, Top_Depth=Y, x=X)
    matched = match_columns(wells, ["x", "top depth"], 2)
    np.testing.assert_allclose(matched.matrix(), np.column_stack([X, Y]))
    with pytest.raises(FileError, match="needs the column 'z'"):
        match_columns(wells, ["x", "z", "n"], 3)


def test_without_names_columns_match_by_order_past_an_id(table):
    wells = table(header=False, n=range(30), x=X, y=Y)
    for names in (["column_1", "column_2"], ["x", "y"], None):
        assert [column.number for column in match_columns(wells, names, 2).features] == [2, 3]
    with pytest.raises(FileError, match="needs 3 columns and the file has 2"):
        match_columns(wells, ["x", "y", "z"], 3)


def test_the_first_lines_of_a_headerless_file_match_past_their_one_class(table):
    wells = table(header=False, x=X[:4], y=Y[:4], kind=CLASSES[:4])
    assert [column.number for column in match_columns(wells, ["x", "y"], 2).features] == [1, 2]
