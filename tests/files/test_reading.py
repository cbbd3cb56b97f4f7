"""Tables as people save them give the same numbers as a clean one, or a message with the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastsom.files import FileError, read_table, select_columns
from fastsom.files.summary import account

NAMES = ["länge", "mass", "depth"]
VALUES = [[1.5, 1200, -0.25], [2.25, 3400, 0.5], [0.125, 560, 7], [4, 7800, 1.75]]
CLASSES = ["Öl", "Gas", "Öl", "Gas"]
CLEAN = (
    "länge,mass,depth,kind\n1.5,1200,-0.25,Öl\n2.25,3400,0.5,Gas\n0.125,560,7,Öl\n4,7800,1.75,Gas\n"
)
HEADER, *BODY = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*texts):
    return "\n".join(texts) + "\n"


def each_cell(change):
    return lines(*(",".join(map(change, line.split(","))) for line in [HEADER, *BODY]))


def assert_clean(selection, names=NAMES):
    codes, classes = selection.label.categories
    assert selection.names == names
    assert selection.matrix().tolist() == VALUES
    assert [classes[code] for code in codes] == CLASSES


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "tabs, some doubled": CLEAN.replace(",", "\t").replace("3400\t", "3400\t\t"),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands points": GERMAN.replace("1200", "1.200").replace("3400", "3.400"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": GERMAN.replace("1200", "1\u202f200"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "accounting": CLEAN.replace("-0.25", "(0.25)"),
    "units": each_cell(lambda cell: f"{cell} kg" if cell.endswith(("00", "60")) else cell),
    "quotes after spaces": each_cell(lambda cell: f' "{cell}"'),
    "padding": each_cell(lambda cell: f" {cell} "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": lines(HEADER, *(line + "," for line in BODY)),
    "commas and spaces, some trailing": CLEAN.replace("Gas", "Gas,").replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": lines("", HEADER, BODY[0], ",,,", "  ", *BODY[1:], "", ",,,"),
    "title": lines("Wells, 2024 survey of the northern field, final", "", "v2", HEADER, *BODY),
    "padded title": lines("Wells,,,", "Rows,4,,", ",,,", HEADER, *BODY),
    "excel's sep line": "sep=;\n" + GERMAN,
    "group names": lines("size,,place,", HEADER, *BODY),
    "row of units": lines(HEADER, "cm,kg,m,", *BODY),
    "row of a few units": lines(HEADER, ",,m,", *BODY),
    "row of no units": lines(HEADER, "-,-,-,", *BODY),
    "comments": lines("# " + HEADER, BODY[0], "# checked", *BODY[1:]),
    "footer": CLEAN + "Source: the survey\n",
    "totals": CLEAN + "7.875,12960,9,Total\n",
    "statistics": CLEAN + "1.97,3240,2.25,Mean\n1.6,3274,3.3,SD\n",
    "title as wide as the table": lines("Field,North,Year,2024", HEADER, *BODY),
    "spaced title as wide as the table": lines("Wells of the north", CLEAN.replace(",", " ")),
    "spaced row of units": lines(HEADER, "cm,kg,m,text", *BODY).replace(",", " "),
    "spaces and tabs, windows": CLEAN.replace(",", " \t ").replace("\n", " \r\n\t"),
    "addresses": lines(HEADER + ",at", *(f"{BODY[n]},{n + 7} {'ABCD'[n]}ve" for n in range(4))),
    "decomposed accent": CLEAN.replace("Ö", "O\u0308", 1),
    "r row names": lines(HEADER, *(f'"{n}",{line}' for n, line in enumerate(BODY, 1))),
    "line break in a cell": lines(HEADER + ",note", *(f'{line},"a\n""b"""' for line in BODY)),
    "inch mark": lines(HEADER + ",note", *(f'{line},5" pipe' for line in BODY)),
} | {name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_one(read, form):
    assert_clean(read(FORMS[form]))


@pytest.mark.parametrize("title", [[], ["Wells"]])
def test_without_a_header_no_row_is_lost(read, title):
    assert_clean(read(lines(*title, *BODY)), ["column_1", "column_2", "column_3"])


@pytest.mark.parametrize("mark", ["", "NA", "?", "n/a", "NaN", "-", "None"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_missing_cells_are_counted(read, mark, delimiter):
    selection = read(CLEAN.replace("3400", mark).replace(",", delimiter))
    assert np.argwhere(np.isnan(selection.matrix())).tolist() == [[1, 1]]
    assert ("Missing", "1 cell in 1 row") in account(selection)


def test_a_row_of_missing_marks_is_a_row_and_a_mark_can_be_a_class(read):
    content = "x,y,class\nNA,NA,NA\n1.5,2,None\n3,4.5,A\n4,5,\n"
    codes, classes = read(content).label.categories
    assert (codes.tolist(), classes) == ([1, 2, 0, -1], ["A", "NA", "None"])
    assert read(content, missing=["NA"]).label.categories[1] == ["A", "None"]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("x\n1,5\n2,25\n", ["x"], [[1.5], [2.25]]),
        ("1\n7\n3\n", ["column_1"], [[1], [7], [3]]),
        ("a,b\n1,2\n", ["a", "b"], [[1, 2]]),
        ("a,a\n1,2\n", ["a", "a_2"], [[1, 2]]),
        ("name\tx\nwell 1\t2.5\nwell 2\t3\n", ["x"], [[2.5], [3]]),
        ("top depth  net pay\n1.5  2\n3  4.5\n", ["top depth", "net pay"], [[1.5, 2], [3, 4.5]]),
        ("who,x\nAda,2.5\nBo,3\nMax,1\n", ["x"], [[2.5], [3], [1]]),
        ("tag,x\n#1,2.5\n#2,3\n", ["x"], [[2.5], [3]]),
        ("at,2019,2020\na,1.5,2\nb,3,4\nc,5,7\n", ["2019", "2020"], [[1.5, 2], [3, 4], [5, 7]]),
        ("0,1\n1.5,2.5\n0.1,0.4\n5,7\n", ["0", "1"], [[1.5, 2.5], [0.1, 0.4], [5, 7]]),
    ],
)
def test_small_and_odd_tables(read, content, names, rows):
    selection = read(content)
    assert (selection.names, selection.matrix().tolist()) == (names, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "\n" + CLEAN.replace("560", "oops"),
            r"line 5 \(data row 3\), column 2 \('mass'\): 'oops'",
        ),
        (CLEAN.replace("1.5", "oops"), "line 2 .*'oops'"),
        (lines(*BODY).replace("1.5", "oops"), "line 1 .*'oops'.*--header"),
        ("oops,2.5\n1.5,2\n2.5,3\n4.5,2\n", "line 1 .*'oops'.*--header"),
        (CLEAN.replace("560", "inf"), "line 4 .*'inf' is not a finite number"),
        (FORMS["units"].replace("560 kg", "560 g"), "line 4 .*'560 g'"),
        (CLEAN.replace("560,", ""), "line 4 has 3 cells where the others have 4"),
        (CLEAN.replace("560,", "5,60,"), "line 4 has 5 cells"),
        (CLEAN.replace("1200,", "1,200,"), "line 2 has 5 cells"),
        (CLEAN.replace("1200,", ""), "line 2 has 3 cells"),
        (CLEAN.replace(",", " ").replace("560 ", ""), "line 4 has 3 cells"),
        (lines(*BODY).replace("1200,", ""), "line 1 has 3 cells"),
        (CLEAN[:-10], "line 5 has 2 cells"),
        (CLEAN.replace("560", '"560'), "line 4 opens a quote"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ("a\tb\n1,200\t5\n3,400\t6\n", "--decimal"),
        (CLEAN + "7.875,1,1,Total\n", "line 6 .* could be a total or a row of data"),
        ("", "empty"),
        (CLEAN.encode() + b"1,2,3,\xc3", "cut short or needs --encoding"),
        (HEADER, "no rows"),
        ("a,b\nx,y\n", "no column of numbers"),
        (bytes(range(20)) * 9, "not a text table"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b"PAR1 cut short", "Parquet file is damaged"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(FileError, match=message):
        read(content)


def test_faults_far_down_a_long_file_have_their_line(read):
    rows = ["1.5,2.5"] * 60_000
    with pytest.raises(FileError, match=r"line 60002 .*'oops'"):
        read(lines("a,b", *rows, "oops,2", "1,2"))
    with pytest.raises(FileError, match="line 60002 has 1 cell"):
        read(lines("a,b", *rows, "7", "1,2"))


def test_a_quoted_header_of_many_columns(read):
    names = [f"gene {number}" for number in range(12_000)]
    content = lines(",".join(f'"{name}"' for name in names), ",".join(["0.5"] * len(names)))
    assert read(content).names == names


def test_options_settle_what_is_ambiguous(read):
    thousands = "a\tb\n1,200\t5\n3,400\t6\n"
    assert read(thousands, decimal=".").matrix()[0, 0] == 1200
    assert read(thousands, decimal=",").matrix()[0, 0] == 1.2
    assert read("7,3\n1.5,2.5\n", header=True).names == ["7", "3"]
    assert read("a:b\n1:2\n", delimiter=":").names == ["a", "b"]
    assert read("1,2\nx,y\n3,4\n", skip=1).names == ["x", "y"]
    assert read("вес,x\n1,2\n".encode("cp1251"), encoding="cp1251").names == ["вес", "x"]


@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 3), min_size=1, max_size=6),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", " ."]),
)
def test_written_numbers_come_back(tmp_path_factory, rows, dialect):
    path = tmp_path_factory.mktemp("numbers") / "table.txt"
    pd.DataFrame(rows, columns=list("abc")).to_csv(path, sep=dialect[0], decimal=dialect[1])
    table = read_table(path)
    np.testing.assert_array_equal(table.matrix(table.columns[-3:]), rows)


def test_workbook_with_a_cover_sheet_a_title_and_numbers_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Version", 2])
    sheet = book.create_sheet("Wells")
    for row in [
        ["Wells"],
        [],
        [*NAMES, "kind"],
        *([*v, c] for v, c in zip(VALUES, CLASSES, strict=True)),
    ]:
        sheet.append([None, *row])
    sheet["B4"] = "1,5"
    book.save(tmp_path / "wells.xlsx")
    assert_clean(select_columns(read_table(tmp_path / "wells.xlsx")))
    sheet["C6"] = "oops"
    book.save(tmp_path / "wells.xlsx")
    with pytest.raises(FileError, match=r"row 6 .*'oops'"):
        select_columns(read_table(tmp_path / "wells.xlsx", sheet="Wells")).matrix()


def test_parquet_leaves_out_the_index_and_dates(tmp_path):
    frame = pd.DataFrame(VALUES, columns=NAMES, index=[7, 3, 9, 1])
    frame = frame.assign(day=pd.date_range("2024", periods=4), kind=pd.Categorical(CLASSES))
    frame.to_parquet(tmp_path / "wells.parquet")
    assert_clean(select_columns(read_table(tmp_path / "wells.parquet")))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4"])
def test_npy(tmp_path, dtype):
    np.save(tmp_path / "wells.npy", np.array(VALUES, dtype, order="F"))
    assert select_columns(read_table(tmp_path / "wells.npy")).matrix().tolist() == VALUES


def test_npy_that_holds_objects_or_claims_an_absurd_size(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with open(tmp_path / "absurd.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 30)}
        np.lib.format.write_array_header_1_0(file, header)
    for name in ("objects.npy", "absurd.npy"):
        with pytest.raises(FileError, match="claims more than it holds, or holds objects"):
            read_table(tmp_path / name)


SOM_PAK = "# wells\n3\n#n länge mass depth\n" + lines(*BODY).replace(",", " ")
LRN_BODY = lines(*(f"{n}\t{line.replace(',', ' ')}" for n, line in enumerate(BODY, 1)))
LRN = "# wells\n% 4\n%\t5\n%9\t1\t1\t1\t3\t\n% Key länge mass depth kind\n" + LRN_BODY


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wells.dat", SOM_PAK),
        ("wells.data", SOM_PAK.replace("\n", "\r\n")),
        ("wells.lrn", LRN),
        ("wells.lrn", LRN.replace("%\t5", "%4")),
    ],
)
def test_som_pak_and_esom_data(read, name, content):
    assert_clean(read(content, name))


def test_som_pak_gaps_weights_and_labels(read):
    selection = read("2\n1 x a weight=3\n3 4 fixed=2,5\n5 6 b # late\n", "wells.dat")
    np.testing.assert_array_equal(selection.matrix(), [[1, np.nan], [3, 4], [5, 6]])
    assert selection.table.weights.tolist() == [3, 1, 1]
    assert selection.label.categories[0].tolist() == [0, -1, 1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.dat", f"{10**30}\n1 2\n", "header claims 1,000,000,"),
        ("a.dat", "3\n1 2 3\n1 2\n", "line 3 has 2 cells"),
        ("a.lrn", "Wells\n" + LRN, "must be % and the number of rows; --skip"),
        ("a.lrn", LRN.replace("% 4", f"% {10**12}"), "claims 1,000,000,000,000 rows"),
        ("a.lrn", f"%1\n%{10**12}\n1 2\n", "claims 1,000,000,000,000 columns"),
        ("a.lrn", LRN.replace("%\t5", f"%{10**12}"), "claims 1,000,000,000,000 columns"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(read, name, content, message):
    with pytest.raises(FileError, match=message):
        read(content, name)
