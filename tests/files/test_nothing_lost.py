"""No cell, row or column goes or changes on a guess, and what cannot be told is named."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fastsom.files import FileError, read_table, select_columns
from fastsom.files.summary import account

RANDOM = np.random.default_rng(0)


def texts(column):
    return column.text().fill_null("").to_pylist()


def notes(selection):
    return " ".join(text for heading, text in account(selection) if heading == "Note")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("untidy", ["", "9.5,1,ok,\n"])
def test_line_breaks_and_blank_lines_stay_in_their_cells(read, end, untidy):
    cells = ["late\n", "ok", "redo\r\n", "a\n\n# b\n,,\n c "]
    frame = pd.DataFrame({"a": [1.5, 3.5, 5.5, 7.5], "b": 2.5, "note": cells})
    table = read(frame.to_csv(index=False, lineterminator=end) + untidy).table
    assert texts(table.columns[2]) == cells + ["ok"] * bool(untidy)
    assert list(table.lines())[:4] == [2, 4, 5, 7]


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize("closing", ["", '5.5,"ok"\n'])
def test_an_open_quote_in_the_last_column_swallows_no_rows(read, rows, closing):
    with pytest.raises(FileError, match=f"line {rows + 2} opens a quote"):
        read("a,note\n" + "1.5,ok\n" * rows + '2.5,"late\n3.5,ok\n' + closing)


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("x,y,kind\n1,2,Good\n2,5,Poor\n3,8,Good\n9,1,Average\n", 4),
        ("x,kind\n1,Average\n2,Poor\n3,Good\n2,Average\n", 4),
        ("who,x,y\na,1.5,2\nb,2.5,3\nc,2,7\nmean,2,5\n", 4),
        ("who,x,y\na,1.5,2\nb,2.5,3\nc,2,7\nmean,2,4\n", 3),
        ("firm,x,y\nBP,1.5,2\nEni,2.5,3\nTotal,2,7\n", 3),
        ("id,x,y\n1,1.5,2\n2,2.5,3\n3,2,7\nTotal,6,\nMax,2.5,7\n", 3),
        ("item,x\n# 2 pencil,1.5\npen,2.5\n# 3 pencil,4\n", 3),
        ("# 2 pencil,1.5,2\npen,2.5,3\nink,4,5\n", 3),
        ("0.1,0.2\n5.1,6.2\n5.3,6.1\n4.9,5.8\n5.2,6\n", 5),
        ("Cu,As\nn.d.,n.d.\n1.5,2\n3,4\n", 3),
        ("x\n1.5\n# checked\n2.5\n", 2),
        ("# x y\n1.5 2\n# run 2\n2.5 3\n", 2),
    ],
)
def test_a_complete_row_goes_only_if_it_sums_up_the_others(read, content, n_rows):
    assert read(content, missing=["n.d."]).table.n_rows == n_rows


@pytest.mark.parametrize(
    "content",
    [
        "400,500,600\n" + "0.1,0.2,0.3\n0.2,0.1,0.5\n" * 2,
        "0,1\n0.1,0.995\n0.2,0.98\n0.3,0.955\n",
        pd.DataFrame(RANDOM.integers(0, 17, (5, 12))).to_csv(index=False),
    ],
)
def test_a_first_row_that_could_be_names_or_data_is_asked_about(read, content):
    with pytest.raises(FileError, match="--header or --no-header"):
        read(content)
    assert read(content, header=False).table.n_rows == read(content, header=True).table.n_rows + 1


@pytest.mark.parametrize(
    "values", [np.arange(30) * 137 + 21_000, np.arange(1990, 2020), np.arange(30) ** 2 + 10**6]
)
def test_a_named_column_of_rising_numbers_is_a_feature(read, values):
    frame = pd.DataFrame({"salary": values, "x": RANDOM.normal(size=30)})
    assert read(frame.to_csv(index=False)).names == ["salary", "x"]


@pytest.mark.parametrize(
    "content",
    [
        ",a,b\n14,0.2,0.1\n3,0.4,0.5\n27,0.1,0.9\n",
        ",,a,b\n14,1,0.2,0.1\n14,2,0.4,0.5\n27,1,0.1,0.9\n",
        '"a" "b"\n"14" 0.2 0.1\n"3" 0.4 0.5\n"27" 0.1 0.9\n',
        "a\tb\n14\t0.2\t0.1\n3\t0.4\t0.5\n27\t0.1\t0.9\n",
    ],
)
def test_row_names_are_no_feature(read, content):
    assert read(content).names == ["a", "b"]


@pytest.mark.parametrize("index", [None, "month", "k"])
def test_parquet_indices_periods_and_durations_are_no_features(tmp_path, index):
    part = pd.DataFrame({"x": [1.5, 2.5], "k": [7, 7], "wait": pd.to_timedelta([1, 36], "h")})
    frame = pd.concat([part, part]).assign(month=pd.period_range("2024-01", periods=4, freq="M"))
    (frame.set_index(index) if index else frame).to_parquet(tmp_path / "table.parquet")
    selection = select_columns(read_table(tmp_path / "table.parquet"))
    assert (selection.names, selection.label) == (["x"] if index == "k" else ["x", "k"], None)
    carried = {column.name: texts(column)[1] for column in selection.others}
    assert (carried["month"], carried["wait"]) == ("2024-02", "1 days 12:00:00")


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["15 k", "900", "30 k", "40 k"], "line 3 .*'900' is not a finite number in 'k'"),
        (["15%", "0.2"], "'0.2' is not a finite number in '%'"),
        (["$5", "$6", "€7"], "'€7'"),
        (["1", "2", "3 kg"], "'3 kg'"),
    ],
)
def test_a_cell_in_another_unit_is_named(read, cells, named):
    with pytest.raises(FileError, match=named):
        read("x,y\n" + "".join(f"{cell},1.5\n" for cell in cells))


def readings(code):
    values = RANDOM.uniform(0, 8, (40, 3)).round(2)
    values[::7, :2] = code
    return values, pd.DataFrame(values, columns=list("abc")).to_csv(index=False)


@pytest.mark.parametrize("code", [-9999, -999, -999.25, 9.97e36, 9.969209968386869e36, -3.4e38])
def test_a_customary_code_far_outside_its_column_is_missing(read, code):
    values, content = readings(code)
    selection = read(content)
    np.testing.assert_array_equal(selection.matrix(), np.where(values == code, np.nan, values))
    assert "as missing in 'a', 'b'" in notes(selection)
    np.testing.assert_array_equal(read(content, keep=[code]).matrix(), values)


def test_a_customary_code_among_its_like_is_a_number(read):
    assert read("balance\n-999\n-2500\n40\n-999\n3100\n").matrix()[0, 0] == -999
    with pytest.raises(FileError, match=r"--missing=-999; .*--keep=-999"):
        read("income\n-999\n25000\n40000\n-999\n31000\n")


def test_a_column_of_codes_alone_is_left_out(read):
    assert read("a,b\n1.5,-9999\n2.5,-9999\n").names == ["a"]


@pytest.mark.parametrize("code", [-200, 99])
def test_another_value_far_beyond_several_columns_is_asked_about(read, code):
    values, content = readings(code)
    with pytest.raises(FileError, match=f"'a', 'b'.*--missing={code};.*--keep={code}"):
        read(content)
    assert np.isnan(read(content, missing=[code]).matrix()).sum() == 12
    np.testing.assert_array_equal(read(content, keep=[code]).matrix(), values)


def test_the_brightest_pixel_is_no_code(read):
    pixels = RANDOM.integers(0, 255, (50, 20))
    pixels[:, :2] %= 4
    pixels[:3] = 255
    assert read(pd.DataFrame(pixels).add_prefix("p").to_csv(index=False)).matrix().max() == 255


ASSAYS = "Cu,As,Pb\n12.5,<0.5,*\n30.1,2.2,*\n<LOD,<1,4\n"


def test_one_message_names_the_marks_of_all_columns(read):
    with pytest.raises(FileError) as caught:
        read(ASSAYS)
    for part in (
        "'<LOD'",
        "'<0.5'",
        "'<1'",
        "'*'",
        "--missing",
        "--below-limit half|limit|missing",
    ):
        assert part in str(caught.value)


@pytest.mark.parametrize(("rule", "share"), [("half", 0.5), ("limit", 1), ("missing", np.nan)])
def test_declared_marks_and_limits(read, rule, share):
    found = read(ASSAYS, missing=["*", "<LOD"], below_limit=rule).matrix()
    expected = [[12.5, 0.5 * share, np.nan], [30.1, 2.2, np.nan], [np.nan, share, 4]]
    np.testing.assert_array_equal(found, expected)


def test_spaces_within_quotes_stay_in_a_spaced_file(read, monkeypatch):
    monkeypatch.setattr("fastsom.files.text.BLOCK_BYTES", 5)
    table = read('x  note\n 1.5\t "a  b \n  c\td" \n2.5   "e"\n3 f\n').table
    assert texts(table.columns[1]) == ["a  b \n  c\td", "e", "f"]


def test_age_bands_are_classes_and_a_recurring_word_hides_no_numbers(read):
    assert read("x,age\n1.5,<18\n2,18-25\n4,<18\n5,<18\n").label.name == "age"
    with pytest.raises(FileError, match=r"'n\.d\.'.*--missing"):
        read("x,y\n" + "".join(f"{n}.5,{n if n < 8 else 'n.d.'}\n" for n in range(20)))


def test_som_toolbox_names_gaps_and_labels(read):
    selection = read("3\n#n a b c\n#l species id\nNaN 2.5 3 #1 p7\n1 2 x oak\n", "a.txt")
    assert selection.names == ["a", "b", "c"]
    np.testing.assert_array_equal(selection.matrix(), [[np.nan, 2.5, 3], [1, 2, np.nan]])
    carried = {column.name: texts(column) for column in selection.others}
    assert carried == {"species": ["#1", "oak"], "id": ["p7", ""]}
    assert selection.label.name == "species"
    assert read("#n a b\n1 2 oak\n3 4\n", "a.txt").names == ["a", "b"]
    assert read("1\n1.5 weight=0\n2.5 weight=2\n", "a.dat").table.weights.tolist() == [1, 2]


def test_a_one_above_one_column_goes_by_the_files_ending(read):
    content = "1\n10.5\n11.5\n"
    assert read(content, "a.data").matrix().tolist() == [[10.5], [11.5]]
    assert read(content, "a.csv").table.n_rows == 3
    with pytest.raises(FileError, match="--skip 1 or --no-header"):
        read(content, "a.txt")


def test_lrn_names_between_tabs_keep_their_spaces_and_lose_their_padding(read):
    content = "%2\n%4\n%9 1 1 1\n%Key\t\tflow rate\tdepth\0\n1 1.5 2 7\n2 3 4 8\n"
    assert read(content, "a.lrn").names == ["column_2", "flow rate", "depth"]


def test_lrn_names_need_no_mark(read):
    assert read("%2\n%3\n%9 1 1\nKey a b\n1 1.5 2\n2 3 4\n", "a.lrn").names == ["a", "b"]


def test_files_that_are_no_tables_say_what_they_are(read, tmp_path):
    np.savez(tmp_path / "arrays.npz", X=np.eye(3))
    for content, name, cause in [
        ((tmp_path / "arrays.npz").read_bytes(), "a.npz", r"a \.npz archive"),
        ("%2\n1\t1\n2\t2\n", "a.cls", "holds classes"),
        (RANDOM.bytes(2000), "a.bin", "not a text table"),
        (b"\x89HDF\r\n\x1a\n" + bytes(40), "a.h5", "not a text table"),
    ]:
        with pytest.raises(FileError, match=cause):
            read(content, name)


def test_a_record_array_of_many_fields(tmp_path):
    records = np.ones(3, [(f"wavelength_{number}", "f8") for number in range(600)])
    np.save(tmp_path / "wide.npy", records)
    assert select_columns(read_table(tmp_path / "wide.npy")).matrix().shape == (3, 600)


def test_merged_labels_and_an_absurd_duration(tmp_path):
    book = openpyxl.Workbook()
    for row in [["kind", "x"], ["oil", 1.5], [None, 2.5], ["gas", 3.5], [None, 4.5]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "a.xlsx")
    assert texts(select_columns(read_table(tmp_path / "a.xlsx")).label) == ["oil"] * 2 + ["gas"] * 2
    book.active["C2"], book.active["C2"].number_format = -1e300, "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(FileError, match="duration in this workbook is out of range"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_one_accent_far_down_a_file(read, encoding):
    content = "x,who\n" + "1.5,Jo\n" * 40_000 + "2.5,José €\n"
    assert texts(read(content.encode(encoding)).table.columns[1])[-1] == "José €"


@pytest.mark.parametrize("seed", range(12))
def test_shuffling_the_rows_never_changes_which_columns_are_used(read, seed):
    random = np.random.default_rng(seed)
    n = random.choice([24, 60, 450])
    kinds = {
        "salary": np.sort(random.choice(90_000, n, replace=False)),
        "row": np.arange(1, n + 1),
        "year": np.arange(n) + 1500,
        "code": np.sort(random.integers(1, 4, n)),
        "site": np.sort(random.choice(["a", "b", "7"], n)),
        "sparse": np.where(np.arange(n) < 0.8 * n, np.nan, random.normal(size=n)),
        "mostly_words": [f"w{row}" if row > n / 3 else str(row) for row in range(n)],
        "late_fraction": np.append(random.integers(0, 3, n - 1), 0.5),
    }
    frame = pd.DataFrame({name: kinds[name] for name in random.permutation(list(kinds))[:5]})
    frame.insert(1, "x", random.normal(size=n))
    for header in (True, False):
        orders = [frame, frame[::-1], *(frame.sample(frac=1, random_state=k) for k in range(3))]
        used = [read(order.to_csv(index=False, header=header)) for order in orders]
        assert len({(*it.names, it.label and it.label.name, it.table.n_rows) for it in used}) == 1
