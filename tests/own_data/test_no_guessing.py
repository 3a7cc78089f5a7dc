"""Whatever could be read in two ways is read rightly, or the reader stops and names the cause."""

import openpyxl
import pytest

from afa_lib import BoundedActiveClassifier, read_table
from afa_lib.datasets.habits import Habits
from tests.own_data.test_reading import CLEAN, PRICES, ROWS, assert_clean, column, workbook

pytestmark = pytest.mark.filterwarnings("error::afa_lib.datasets.cells.FileNote")
HEADER, *CASES = CLEAN.splitlines(keepends=True)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_names_without_a_heading_are_the_ids(read, separator):
    text = '"x" "pain" "outcome"\n"3" 1.5 "not_much" "a"\n"7" NA "mild" "b"\n'
    data = read(text.replace(" ", separator).replace("_", " "))
    assert data.X.x.fillna(0).to_dict() == {3: 1.5, 7: 0} and list(data.X.pain) == ["not much", "mild"]
    assert list(data.y) == ["a", "b"]


def test_a_separator_that_ends_every_row_makes_no_row_names(read):
    assert list(read("x,outcome\n1,a,\n2,b,\n").X.x) == [1, 2]


def test_an_accountants_amounts(read):
    assert list(read(column("($12.50)", "$ (1,200.00)", "$ -", "$3.00", "(40)")).X.x) == [
        -12.5,
        -1200,
        0,
        3,
        -40,
    ]
    assert list(read(column("(12,50 €)", "3 €")).X.x) == [-12.5, 3]
    assert list(read(column("(1)", "(2)")).X.x) == ["(1)", "(2)"]


@pytest.mark.parametrize(
    "remark", ["dull, mostly,\nat night", "dull, low, left, deep\nworse, late, hot, dry"]
)
def test_a_remark_of_two_lines_is_one_cell(read, remark):
    pain = read(CLEAN.replace("None", f'"{remark}"')).X.pain
    assert len(pain) == 4 and pain.iloc[0] == remark.replace("\n", " ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("Köln", '"'), "quotation mark opened on line 2"),
        (CLEAN.replace("ill\n", '"\n'), "quotation mark opened on line 2"),
        (CLEAN.replace("Köln", '"').replace(",", ", "), "quotation mark opened on line 2"),
        ('x,size,outcome\n1,"big,a\n2,5",b\n3,small,a\n', "quotation mark opened on line 2"),
        ('x, size, outcome\n1, "big, a\n2, 5", b\n3, small, a\n', "quotation mark opened on line 2"),
        (CLEAN.replace("3,mild,", "3,"), "row 5 has 3 cells"),
        ("".join([*CASES[:2], HEADER, *CASES[2:]]), "row 1 has a class, but is above the header"),
        ("x,Outcome?\n1,no outcome\n2,outcome\n3,outcome\n", "did you mean 'Outcome\\?'"),
        ("x,Outcome?\nu,outcome\nv,none\nu,none\n", "did you mean 'Outcome\\?'"),
        ("1.5,outcome\n2,none\n3,outcome\n", "'outcome' is a value, and no heading"),
        (CLEAN.replace("pain", ""), "'unnamed column 2' has values but no heading"),
        (column("45k", "60k", "9500"), "'x' is in k, but '9500' is not"),
        (column("2 million", "3.5 million", "4"), "'x' is in million"),
        (column("40%", "60%", "0.45"), "'x' is in %, but '0.45'"),
        (column("1.8 m", "1.65 m", "175"), "'x' is in m, but '175'"),
        (column("3.2 kg", "2.9 kg", "3400"), "'x' is in kg, but '3400'"),
        (column("58:10", "1:02:30"), "'x'.* formats: 'h:mm', 'h:mm:ss'"),
        ("@relation r\n@attribute x real\n@attribute outcome {a,b}\n@data\n1,a,{5}\n2,b\n", "weight"),
    ],
)
def test_a_table_that_would_be_misread(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_a_column_without_a_heading_can_be_ignored(read):
    assert list(read(CLEAN.replace("pain", ""), ignore="unnamed column 2").X) == ["dose", "city"]


def test_a_share_beside_a_workbooks_percentages(tmp_path):
    book = openpyxl.load_workbook(
        path := workbook(tmp_path / "t.xlsx", Data=[["x", "outcome"], [0.4, "a"], [0.6, "b"], [0.45, "a"]])
    )
    book.active["A2"].number_format = book.active["A3"].number_format = "0%"
    book.save(path)
    with pytest.raises(ValueError, match="'x' is in %, but '0.45'"):
        read_table(path, "outcome")


def test_two_sheets_that_could_be_the_table_or_the_prices(tmp_path):
    codebook = [["name", "meaning", "type", "unit", "source"], *([name, "text"] for name in ROWS[0][::-1])]
    prices = [line.split(",") for line in PRICES.splitlines()]
    path = workbook(tmp_path / "t.xlsx", Codes=codebook, Data=ROWS, Prices=prices)
    assert list(read_table(path, "outcome", path, decimal=".").costs) == [12.5, 0, 1200]
    workbook(path, Pilot=[[*row, row[0]] for row in ROWS[:4]], Data=ROWS, Old=prices[:3], New=prices)
    with pytest.raises(ValueError, match="'Pilot', 'Data' could each be the table; set `sheet`"):
        read_table(path, "outcome")
    assert_clean(read_table(path, "outcome", sheet="data"))
    with pytest.raises(ValueError, match="'New', 'Old' could each be the price list"):
        read_table(path, "outcome", path, sheet="data")


def with_column(heading, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(PRICES.split(), [heading, *cells], strict=True))


@pytest.mark.parametrize(
    ("prices", "cause"),
    [
        (with_column("shared_with", "draw", "draw", "") + "draw,50,\n", "'shared_with' holds 'draw'"),
        (with_column("with", "pain", "dose", ""), "'with' holds 'pain'"),
        (with_column("setup_fee", 5, 0, 0), "several columns"),
        (with_column("VAT", "20%", "", ""), "'VAT' holds '20%'"),
        (with_column("repeats", 2, 1, 1), "'repeats' holds '2'"),
        (with_column("notes", "plus the courier's fee", "", ""), "'notes' holds"),
        (with_column("currency", "USD", "USD", "EUR"), "'currency' holds 'EUR'"),
        (with_column("courier ($)", 5, 0, 0), "holds '5'"),
        (with_column("price last year", 11, 0, 990), "several columns"),
        (with_column("courier", "$5", "", ""), "'courier' holds '\\$5'"),
        (with_column("notes", "$5 more at night", "", ""), "'notes' holds"),
        (with_column("weekend surcharge", 5, 0, 0), "'weekend surcharge' holds '5'"),
        (PRICES.replace("cost", "cost,notes").replace("12.5", "12,50"), "row 2 has too many cells"),
        (with_column("wait", 1, 2, 3).replace("12.5", "12,5"), "row 2 has too many cells"),
        (PRICES + "visit,50\n", "no test pays 'visit'"),
        (PRICES + "Visit fee,50\n", "no test pays 'Visit fee'"),
        (with_column("shares", "a", "a", "") + "dose,12.5,b\na,1,\nb,2,\n", "may share one fee"),
        (with_column("shares", "a", "a", "") + "a,1,b\nb,2,\n", "'a' shares 'b'"),
    ],
)
def test_a_price_list_with_something_that_has_no_place(read, prices, cause):
    with pytest.raises(ValueError, match=f"prices.csv: .*{cause}"):
        read(CLEAN, prices=prices)


@pytest.mark.parametrize(
    "prices",
    [
        with_column("notes", "fasting", "no charge", "by post"),
        with_column("ready in", "2 days", "1 day", ""),
        with_column("TAT (h)", 24, 1, ""),
        with_column("HCPCS", 82465, "", ""),
        with_column("sample volume (ml)", 5, 0, 2.5),
        with_column("normal range", "<200", "", "3-5"),
        with_column("sensitivity", "95%", "80%", ""),
        with_column("cost centre", 4410, 4410, 4420),
        with_column("setup time (min)", 10, 5, 0),
        with_column("VAT", 0, 0, "0%"),
        with_column("asked of", "city", "", ""),
        with_column("notes", "see the fee schedule", "free of charge", "no extra charge"),
        with_column("wait", 2, 0, 0).replace("cost", "2024 price"),
        "Fee schedule\n" + PRICES + "From the clinic's fee schedule\n",
        "Fee schedule,2024\n" + PRICES.partition("\n")[2],
        with_column("CPT code", 80061, 80048, 85025),
        with_column("currency", "USD", "USD", "USD"),
        '"feature" "cost"\n"1" "dose" 12.5\n"2" "pain" 0\n"3" "city" 1200\n',
    ],
)
def test_columns_that_cannot_change_a_price(read, prices):
    assert list(read(CLEAN, prices=prices).costs) == [12.5, 0, 1200]


@pytest.fixture
def model(read):
    data = read(CLEAN)
    return BoundedActiveClassifier().fit(data.X, data.y)


@pytest.mark.parametrize("last", ["SD-12,2,,", "Ann Smith,,,"])
def test_a_last_new_case_is_no_total_or_footnote(read, model, last):
    cases = read(f"id,dose,pain,city\nN1,1,mild,Bern\n\n{last}\n", target=None, like=model)
    assert list(cases.X.index) == ["N1", last.split(",")[0]]


@pytest.mark.parametrize("header", ["dose,Pain level,city", "Pain level,dose,city"])
def test_a_renamed_column_is_not_taken_for_a_test_not_done(read, model, header):
    with pytest.raises(ValueError, match="no column 'pain', but there is 'Pain level'"):
        read(f"{header}\n,,Bern\n", target=None, like=model)


@pytest.mark.parametrize(
    ("lacking", "heading", "cells", "is_read"),
    [
        ("dose", "notes", ["", ""], True),
        ("pain", "Comments", ["fasting", "fasting"], True),
        ("pain", "history", ["fell at home", "sent by her doctor"], True),
        ("dose", "seen", ["2024-01-05", "2024-01-05"], True),
        ("dose", "ward", ["north", "north"], True),
        ("dose", "dosage", ["1.5", "2"], False),
        ("pain", "ache", ["Mild", ""], False),
        ("pain", "ache", ["Y", "Y"], False),
    ],
)
def test_only_a_column_that_could_be_the_absent_test_stops_new_cases(
    read, model, lacking, heading, cells, is_read
):
    other, value = ("pain", "mild") if lacking == "dose" else ("dose", 2)
    text = f"city,{other},{heading}\n" + "".join(f"Bern,{value},{cell}\n" for cell in cells)
    if is_read:
        with pytest.warns(UserWarning, match=f"no column '{lacking}', so those tests count as not done"):
            assert read(text, target=None, like=model).X[lacking].isna().tolist() == [True, True]
    else:
        with pytest.raises(ValueError, match=f"no column '{lacking}', but there is '{heading}'"):
            read(text, target=None, like=model)


def test_new_cases_bring_their_class_if_the_file_has_it(read, model):
    model.target_ = "Outcome"
    assert read(f"{HEADER}1,mild,Bern,ill\n2,mild,Bern,\n", target=None, like=model).y.dropna().tolist() == [
        "ill"
    ]
    assert read(f"{HEADER}1,mild,Bern,\n", target=None, like=model).y.isna().all()


def test_a_new_value_is_on_its_training_columns_scale():
    for saved, value in [
        ({}, "45k"),
        ({"unit": "k"}, "9500"),
        ({"kind": "duration", "unit": "h:mm:ss"}, "58:10"),
    ]:
        with pytest.raises(ValueError, match=value):
            Habits.from_json(saved).number(value, "x")
    earlier = Habits.from_json({"kind": "duration", "convention": "dmy"})  # saved without its format
    assert earlier.number("6:00", "x") == earlier.number("6:00:00", "x") == 0.25
    assert Habits.from_json({"unit": "kg"}).number("70", "x") == 70
