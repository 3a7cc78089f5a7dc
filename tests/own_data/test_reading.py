import datetime
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest

from afa_lib import load_dataset, read_table
from afa_lib.datasets.cells import FileNote
from afa_lib.own_data import grid
from afa_lib.own_data.sources import dataset_from, load_pima_layout
from afa_lib.resources import DATA

pytestmark = pytest.mark.filterwarnings("error::afa_lib.datasets.cells.FileNote")

CLEAN = "dose,pain,city,outcome\n1.5,None,Köln,ill\n,mild,Bern,well\n1250.25,,Köln,ill\n3,mild,Bern,well\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def column(*cells, separator=";"):
    return f"x{separator}outcome\n" + "".join(f"{c}{separator}{'ab'[i % 2]}\n" for i, c in enumerate(cells))


def assert_clean(data):
    expected = pd.DataFrame(
        {
            "dose": [1.5, np.nan, 1250.25, 3],
            "pain": pd.Categorical(["None", "mild", None, "mild"], ["mild", "None"]),
            "city": pd.Categorical(["Köln", "Bern", "Köln", "Bern"]),
        }
    )
    pd.testing.assert_frame_equal(data.X.reset_index(drop=True), expected)
    assert list(data.y) == ["ill", "well", "ill", "well"]
    assert data.y.index.equals(data.X.index)


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": "Trial 7, first export\nTarget,outcome\n\n" + CLEAN,
    "title with commas above semicolons": "Trial 7, ward 2, May, 2024, draft\n" + SEMICOLONS,
    "group headings": "Tests,,,Outcome\n" + CLEAN,
    "empty rows": CLEAN.replace("well\n", "well\n\n,,,\n  \n"),
    "stray spaces": CLEAN.replace(",", " ,\u00a0"),
    "empty edge columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "quotes": "".join('"' + '", "'.join(row) + '"\n' for row in ROWS),
    "marks for unknown": CLEAN.replace("\n,", "\n?,").replace(",,", ",NA,"),
    "a dash among numbers": CLEAN.replace("\n,", "\n-,"),
    "split accent": CLEAN.replace("ö", "o\u0308", 1),
    "thousands and currency": CLEAN.replace("1250.25", '"$1,250.25"'),
    "thousands points": SEMICOLONS.replace("1250", "1.250"),
    "a point typed among commas": SEMICOLONS.replace("1,5", "1.5"),
    "units": CLEAN.replace("1.5", "1.5 mg").replace(".25", ".25mg"),
    "Markdown": "".join(f"| {' | '.join(row)} |\n" for row in [ROWS[0], ["---"] * 4, *ROWS[1:]]),
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("1250", "dose,pain,city,outcome\n1250"),
    "repeated header in capitals": CLEAN.replace("1250", "\nDose,Pain,City,Outcome\n1250"),
}


@pytest.mark.parametrize("name", SAME)
def test_ways_of_saving_one_table(read, name):
    assert_clean(read(SAME[name], target=" OUTCOME"))


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (CLEAN.replace("3,mild", "3,MILD"), "merged with it: 'MILD'"),
        (CLEAN + "Total,,,4\n", "left out: 6"),
        (CLEAN + "\nSource: ward 2\n", "left out: 7"),
        (CLEAN + "\ndose,1\npain,2\ncity,3\n", "left out: 7, 8, 9"),
        (CLEAN + "\nCounts\nclass,cases\nill,2\n\nwell,2\n", "left out: 7, 8, 9, 11"),
        (CLEAN + "\nward,beds,staff,floor,wing\nA,20,8,1,east\n", "left out: 7, 8"),
        (CLEAN.replace("outcome\n", "outcome\nmg,,,\n"), "units.* left out: 2"),
        (CLEAN.replace("outcome\n", "outcome\nmg,-,-,-\n"), "units.* left out: 2"),
        (CLEAN.replace("outcome\n", "outcome\n-,,,\n"), "units.* left out: 2"),
        (CLEAN.replace("\n,", "\n#DIV/0!,"), "row 3, column 'dose'"),
    ],
)
def test_what_is_set_aside_is_reported(read, content, remark):
    with pytest.warns(FileNote, match=remark):
        assert_clean(read(content))


@pytest.mark.parametrize("row", ["2,mild,Bern,", "?,mild,Bern,", "unknown,mild,Bern,", "!,mild,Bern,dead"])
def test_a_case_below_an_empty_row_is_no_second_table(read, row):
    assert list(read(f"{CLEAN}\n{row}\n").X.index) == [2, 3, 4, 5, 7]


def test_values_may_be_spelled_like_their_columns(read):
    data = read("smoker,sex,ill\nsmoker,f,ill\nno,m,well\n\nsmoker,m,\n", target="ill")
    assert list(data.X.index) == [2, 3, 5]
    assert len(read("smoker,ill\nsmoker,ill\nsmoker,well\nno,ill\n", target="ill").X) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n,,\n", "empty"),
        ("dose,outcome\n", "no rows"),
        ("dose outcome\n1 a\n", "only one column"),
        ("outcome,\nill,\nwell,\n", "only one column"),
        (CLEAN.replace("outcome", "outcomes"), "no target column 'outcome'.*did you mean 'outcomes'"),
        (CLEAN.replace("pain", "Dose"), "duplicate columns: 'dose', 'Dose'"),
        (CLEAN.replace("well", "ill"), "single class, 'ill'"),
        (CLEAN.replace("well", "").replace("ill", ""), "no labels"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has 5 cells"),
        (CLEAN + "\ndose,city,pain,outcome\n2,Bern,mild,ill\n", "row 7 heads a second table"),
        (CLEAN + "outcome,dose\nill,2\n", "row 6 heads a second table"),
        (CLEAN.replace("None", '"None'), "line 2 is not closed"),
        (CLEAN.replace("\n3,", "\ntrace,"), "row 5, column 'dose': 'trace' is not a number"),
        (column("1,234", "7"), "row 2.*1.234 or 1234"),
        (column("1.234", "7"), "row 2.*1.234 or 1234"),
        (column("$1", "€2"), "mixes currencies"),
        (column("1e999", "2"), "needs a finite number"),
        ("x,outcome\n" + "".join(f"1,{i}.5\n" for i in range(30)), "30 different values"),
        (b"\xd0\xcf\x11\xe0 old", r"old \.xls"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
        (np.random.default_rng(0).bytes(2000), "not a CSV"),
        ("@relation r\n@attribute x numeric\n@data\nword\n", "not valid ARFF"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=f"table.csv: .*{cause}") as error:
        read(content)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (column("1,234", "0,5"), {}, 1.234),
        (column("1,234", "0.5"), {}, 1234),
        (column("1,234", "7"), {"decimal": ","}, 1.234),
        (column("1.234", "7", separator=","), {}, 1.234),
        (column("1,234E+03", "7"), {}, 1234),
        ("x;z;outcome\n1.234;0,5;a\n7;1;b\n", {}, 1234),
    ],
)
def test_an_ambiguous_number_is_settled_by_its_neighbours_or_the_option(read, content, options, expected):
    assert read(content, **options).X.x.iloc[0] == expected


@pytest.mark.parametrize(
    "values", [["2", "4", "more"], ["+", "-"], ["K", "Na"], ["1", "2", "3a"], ["0", "None"]]
)
def test_values_that_only_look_blank_or_numeric_stay(read, values):
    assert list(read(column(*values)).X.x) == values


def test_nominal_keeps_codes_and_letter_case(read):
    assert list(read(column("Aa", "AA", "aa"), nominal="X").X.x) == ["Aa", "AA", "aa"]
    assert list(read(column("1", "2.5"), nominal=["x"]).X.x) == ["1", "2.5"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_gives_the_same_table_and_a_note(read, encoding):
    with pytest.warns(FileNote, match="not UTF-8, and was read as"):
        assert_clean(read(CLEAN.encode(encoding)))


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1251", "сильная"), ("gbk", "男性患者")]
    + [
        ("cp1252", word)
        for word in [
            "âge",
            "größe",
            "año",
            "niño",
            "naïve",
            "fièvre",
            "São Paulo",
            "café",
            "µg",
            "Århus",
            "€5 fee",
        ]
    ],
)
def test_short_words_in_windows_encodings(read, encoding, word):
    with pytest.warns(FileNote, match="not UTF-8"):
        assert read(column(word, "b", word).encode(encoding)).X.x.iloc[0] == word


def test_a_named_encoding_reaches_the_price_list_too(read, tmp_path):
    (prices := tmp_path / "p.csv").write_bytes("test;cost\nâge;3\n".encode("mac_roman"))
    data = read("âge;outcome\n1;a\n2;b\n".encode("mac_roman"), encoding="mac_roman", costs=prices)
    assert data.costs.to_dict() == {"âge": 3}


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    assert list(read('Title\n\nx,outcome\n"two\nlines",a\n\nv,b\n').X.index) == [4, 6]


@pytest.mark.parametrize("first", ["!,!,a", "unknown,-,", "?,,"])
def test_a_first_row_without_values_is_not_taken_for_units(read, first):
    assert list(read(f"x,z,outcome\n{first}\n1,2,b\n3,4,c\n").X.index) == [2, 3, 4]


def test_unlabelled_rows_blank_columns_and_impossible_cells(read):
    data = read("x,new,outcome\n!,,2\n1,,9.0\n,refused,4.0e+00\n2,,?\n", unavailable=["!", "Refused"])
    assert list(data.y.cat.categories) == [2, 4, 9] and list(data.y.isna()) == [False, False, False, True]
    assert data.X.new.isna().all() and list(data.X.x.isna()) == [True, False, True, False]
    assert data.available.to_dict("list") == {
        "x": [False, True, True, True],
        "new": [True, True, False, True],
    }


def test_a_class_may_share_the_targets_name(read):
    assert list(read(",x,spam\nm1,u,spam\nm2,v,ham\n", target="spam").y) == ["spam", "ham"]


def test_a_workbook_with_notes_a_title_and_its_own_prices(tmp_path):
    rows = [[None, *ROWS[0]], *([None, float(r[0]) if r[0] else None, *r[1:]] for r in ROWS[1:])]
    prices = [["Test", "Price"], ["dose", 1.234], ["pain", "$2"], ["city", 0]]
    path = workbook(
        tmp_path / "t.xlsx", Notes=[["outcome", "at discharge"]], Data=[["Trial"], [], *rows], P=prices
    )
    data = read_table(path, target="outcome", costs=path)
    assert_clean(data)
    assert list(data.X.index) == [4, 5, 6, 7] and list(data.costs) == [1.234, 2, 0]
    with pytest.raises(ValueError, match="no sheet 'Sheet9'.*'Notes'"):
        read_table(path, target="outcome", sheet="Sheet9")


def test_workbook_dates_truth_values_and_merged_headings(tmp_path):
    day = datetime.datetime(2024, 2, 1)
    rows = [["Visit", None, "outcome"], ["day", "size", None], [day, 1, True], [day, 2, False]]
    with pytest.warns(FileNote, match="left out: 2"):
        data = read_table(workbook(tmp_path / "t.xlsx", Data=rows), target="outcome")
    assert data.X.to_dict("list") == {"day": [(day - datetime.datetime(1970, 1, 1)).days] * 2, "size": [1, 2]}
    assert list(data.y) == ["TRUE", "FALSE"]


def test_a_formula_without_a_result_is_not_taken_for_a_blank(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["x", "outcome"], [1, "a"], ["=A2+1", "b"]])
    with pytest.raises(ValueError, match="row 3, column 'x' holds a formula"):
        read_table(path, target="outcome")


@pytest.mark.parametrize(
    "rows", ["1.5,NA,?,yes\n0,EU,?,no\n?,EU,?,no\n", "{0 1.5,1 NA,2 ?,3 yes}\n{2 ?}\n{0 ?,2 ?}\n"]
)
def test_arff_dense_and_sparse(read, rows):
    head = (
        "% A comment\n@RELATION r\n@ATTRIBUTE\t'the dose'\tINTEGER [0,9]\n@attribute region{EU,NA,AS}\n"
        '@attribute day date "yyyy-MM-dd"\n@attribute outcome {no,yes}\n@DATA\n'
    )
    data = read(head + rows, name="t.arff")
    np.testing.assert_array_equal(data.X["the dose"], [1.5, 0, np.nan])
    assert list(data.X.region) == ["NA", "EU", "EU"] and list(data.X.region.cat.categories) == [
        "EU",
        "NA",
        "AS",
    ]
    assert data.y.to_dict() == {1: "yes", 2: "no", 3: "no"}


PRICES = "feature,cost\ndose,12.5\npain,0\ncity,1200\n"


@pytest.mark.parametrize(
    "prices",
    [
        PRICES,
        "dose,12.5\npain,0\ncity,1200\n",
        'Price list\n\nTest,Price (USD)\n CITY ,"$1,200"\nPain,free\ndose,$12.50\nx-ray,80\nTotal,1292.5\n',
        "\ufeffPreis;Test\n12,50 €;dose\n0,-;pain\n1.200 €;city\n",
        "city,dose,pain\n1200,12.5,0\n",
        "no,feature,minutes,cost\n1,dose,5,12.5\n2,pain,5,0\n3,city,5,1200\n",
        "@relation p\n@attribute f string\n@attribute cost real\n@data\ndose,12.5\npain,0\ncity,1200\n",
    ],
)
def test_ways_of_writing_one_price_list(read, prices):
    assert read(CLEAN, prices=prices).costs.to_dict() == {"dose": 12.5, "pain": 0, "city": 1200}


@pytest.mark.parametrize(
    ("prices", "cause"),
    [
        (PRICES.replace("12.5", "-$3"), "'dose' is negative"),
        (PRICES.replace("12.5", "(3.00)"), "'dose' is negative"),
        (PRICES.replace("12.5", ""), "no price for 'dose'"),
        (PRICES.replace("dose", "dosage"), "no price for 'dose'"),
        (PRICES.replace("12.5", "ask"), "needs a finite number, not 'ask'"),
        (PRICES.replace("12.5", "2k"), "not a plain number: '2k'"),
        (PRICES.replace("12.5", "12,5"), "row 2 has too many cells"),
        (PRICES + "dose,3\n", "two prices"),
        ("dose;$1\npain;€1\ncity;1\n", "mixes currencies"),
        ("dose;1,250\npain;1\ncity;1\n", "1.25 or 1250"),
        ("dose,1,2\npain,1,2\ncity,1,2\n", "several columns"),
        ("", "empty"),
    ],
)
def test_a_bad_price_list(read, prices, cause):
    with pytest.raises(ValueError, match=f"prices.csv: .*{cause}"):
        read(CLEAN, prices=prices)


def test_prices_by_name(read):
    assert list(read(CLEAN, costs={"City": 3, "dose": 1, "pain": 2}).costs) == [1, 2, 3]


@pytest.mark.parametrize(("limit", "size"), [("MAX_ROWS", 4), ("MAX_COLUMNS", 4), ("MAX_CELLS", 16)])
def test_size_limits(read, monkeypatch, limit, size):
    monkeypatch.setattr(grid, limit, size)
    assert_clean(read(CLEAN))
    monkeypatch.setattr(grid, limit, size - 1)
    with pytest.raises(ValueError, match=f"over the limit of {size - 1} "):
        read(CLEAN)


def test_a_small_sparse_file_cannot_stand_for_a_huge_table(read):
    head = "@relation r\n" + "".join(f"@attribute a{j} real\n" for j in range(1000))
    with pytest.raises(ValueError, match="limit of 5,000,000 cells"):
        read(head + "@data\n" + "{}\n" * 6000)


@pytest.mark.parametrize("name", ["car", "audiology", "vote", "glass2", "iris", "heart"])
def test_a_bundled_file_reads_as_its_set(name):
    bundled = load_dataset(name)
    with warnings.catch_warnings(action="error"):
        data = dataset_from(DATA / f"{name}.csv", target=bundled.y.name)
    pd.testing.assert_frame_equal(data.X.reset_index(drop=True).astype(object), bundled.X.astype(object))
    assert list(data.y) == list(bundled.y)


def test_dataset_from_says_what_is_missing():
    assert dataset_from("iris").name == "iris"
    with pytest.raises(ValueError, match="neither a file nor one of car"):
        dataset_from("irsi")
    with pytest.raises(ValueError, match="set `target`"):
        dataset_from(DATA / "iris.csv")


@pytest.mark.parametrize("header", ["", "a,b,c,d,e,f,g,h,class\n"])
def test_the_nine_column_layout_with_made_up_rows(tmp_path, header):
    path = tmp_path / "made_up.csv"
    path.write_text(header + "1,2,3,4,5,6,7,8,0\n8,7,6,5,?,3,2,1,1\n")
    data = load_pima_layout(path)
    assert list(data.X.glucose) == [2, 7] and data.y.nunique() == 2
    assert list(data.costs) == [1, 4, 1, 1, 5, 1, 1, 1]
    path.write_text("1,2,3\n")
    with pytest.raises(ValueError, match="nine columns"):
        load_pima_layout(path)


def test_a_dates_order_is_settled_by_its_column_or_the_option(read):
    def days_apart(*dates, **options):
        return read(column(*dates), **options).X.x.diff().iloc[1]

    assert days_apart("1/2/2024", "1/3/2024", "25/3/2024") == 29
    assert days_apart("1/2/2024", "1/3/2024", "3/25/2024") == 1
    assert days_apart("1/2/2024", "1/3/2024", dates="dmy") == 29
    with pytest.raises(ValueError, match="day or its month first"):
        days_apart("1/2/2024", "1/3/2024")


def test_inch_marks_in_a_tsv_swallow_no_rows(read):
    data = read('a\tb\toutcome\n1\t"big\tp\n2\tsmall\tq\n3\t5"\tq\n4\tsmall\tp\n', name="t.tsv")
    assert list(data.y) == list("pqqp")


ARFF = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@attribute outcome {p,q}\n@data\n"
ARFF_ROWS = "1,x,p\n?,y,q\n3,x,q\n"


@pytest.mark.parametrize(
    "text",
    [
        ARFF + ARFF_ROWS.replace(",", "\t"),
        ARFF + ARFF_ROWS.replace(",", " "),
        ARFF + ARFF_ROWS.replace("q\n", "q % checked\n"),
        ARFF + ARFF_ROWS.replace("\n", ",\n"),
        ARFF + ARFF_ROWS.replace("?", "!"),
        ARFF.replace("@data\n", "@data ") + ARFF_ROWS,
        ARFF.replace("{x,y}", "{x,y," + ",".join(f"v{i}" for i in range(60)) + ",New York}") + ARFF_ROWS,
    ],
)
def test_arff_as_weka_reads_it(read, text):
    data = read(text, name="t.arff")
    assert data.X.a.fillna(0).tolist() == [1, 0, 3] and list(data.X.b) == list("xyx")


def test_a_workbooks_cell_means_what_excel_shows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["ward", "share", "outcome"], ["north", 0.125, "a"], [None, 0.5, "b"], ["south", 0.07, "a"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    for cell in book.active["B"]:
        cell.number_format = "0.0%"
    book.active["XFD4"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    data = read_table(tmp_path / "t.xlsx", "outcome")
    assert data.X.to_dict("list") == {"ward": ["north", "north", "south"], "share": [12.5, 50, 7]}


def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_not_a_result(tmp_path):
    table = pd.DataFrame({"x": [3, 6], "third": ["=A2/3", "=A3/3"], "outcome": ["a", "b"]})
    table.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    with pytest.raises(ValueError, match="formula"):
        read_table(tmp_path / "t.xlsx", "outcome")
