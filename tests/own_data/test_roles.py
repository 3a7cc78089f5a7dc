"""Each column is read right, or the reader stops with the column's name and an option that settles it."""

import numpy as np
import pandas as pd
import pytest

from afa_lib import BoundedActiveClassifier, BudgetedLearner, FeatureAcquirer, PartialDataClassifier
from afa_lib.datasets.cells import FileNote

pytestmark = pytest.mark.filterwarnings("ignore:(Left out as|Rows of units)")
N = 60
RNG = np.random.default_rng(0)
MARKER = RNG.normal(10, 1, N).round(2).tolist()
SHUFFLED = RNG.permutation(N)


def table(x, name="x"):
    """A CSV file with a marker, a class and the values ``x``, repeated to fill their column."""
    cells = (list(x) * N)[:N]
    return pd.DataFrame({"marker": MARKER, name: cells, "outcome": ["no", "yes"] * (N // 2)}).to_csv(
        index=False
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["<5", "5", ">5", "≤ 0.5", ">=200", "<0"], [4.995, 5, 5.005, 0.4995, 200.2, -0.001]),
        (["4.1", "5.9 H", "3.0 L", "7.5HH", "2.1 (L)", "6.2*", "6.3 High", "H 6.4", "2.2↓"], None),
        (["5.9 mmol/L H", "4.1 mmol/l", "3.0 L mmol/L", "6.2 H"], None),
        (["4.5 x10^9/L", "12.1 ×10^9/L", "6.3 10^9/L", "7.7x10^9/L"], None),
        (["4.5 10*3/uL", "12.1 10*3/uL"], None),
        (["4.5 x10E9/L", "12.1 10E9/L"], None),
        (["4.5 ×10⁹/L", "12.1 ×10⁹/L"], None),
        (["90 mL/min/1.73m2", "45.5 mL/min/1.73 m²"], None),
        (["120 mm Hg", "135 mmHg"], None),
        (["1 year", "12 years", "3 Years"], None),
        (["7 /hpf", "20/hpf"], None),
        (["1.5", "pending", "Not done", "UNK"], [1.5, np.nan, np.nan, np.nan]),
        (["-1", "0", "1"], None),
        (["999", "150", "720", "1400"], None),
        (["99", "35", "61", "80"], None),
        (["-999", "-4000", "2500"], None),
    ],
)
def test_numbers_as_laboratories_write_them(read, cells, numbers):
    plain = [float(pd.Series([cell]).str.extract(r"(-?[\d.]+)").iat[0, 0]) for cell in cells if not numbers]
    np.testing.assert_array_equal(read(table(cells)).X.x[: len(cells)], numbers or plain)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d%b%Y",
        "%d%b%y",
        "%d%b%Y:%H:%M:%S",
        "%d-%b-%Y %H:%M",
        "%d.%m.%y",
        "%m/%d/%Y %I:%M %p",
        "%A, %B %d, %Y",
        "%b %Y",
        "%Y-%m",
        "%Y.%m.%d",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%Y-%m-%d %H:%M:%S UTC",
        "%H:%M",
        "%I:%M %p",
        "%I:%M:%S%p",
        "%Hh%M",
    ],
)
def test_dates_and_clock_times_are_ordered(read, spelling):
    moments = pd.date_range("1962-01-05 00:20", periods=N, freq=pd.Timedelta(days=200, minutes=23))
    x = read(table(moments.strftime(spelling).str.upper())).X.x
    assert x.dtype == float and (x.diff()[1:] > 0).all()


@pytest.mark.parametrize(
    "cells",
    [
        ["10-19", "20-29", "30-39", "40-49"],
        ["<30", "30-40", ">40"],
        ["<=50K", ">50K"],
        ["1:20", "1:40", "1:160"],
        ["1st", "2nd", "3rd"],
        ["Jan", "May", "Dec"],
        ["-", "+", "++"],
        ["T1", "T2", "T3"],
    ],
)
def test_categories_that_look_like_numbers_or_dates(read, cells):
    assert list(read(table(cells)).X.x[: len(cells)]) == cells


def with_one(cell, others):
    return [cell, *(list(others) * N)]


DOUBTS = {
    "-999": (with_one(-999, MARKER), "missing"),
    "9999": (with_one(9999, MARKER), "numeric"),
    "999.9": (with_one(999.9, MARKER), "missing"),
    "999 among hundreds": (with_one(999, [126, 250, 564]), "missing"),
    "-1 among ages": (with_one(-1, [20, 45, 80]), "missing"),
    "9 on a scale of five": (with_one(9, [1, 2, 3, 4, 5]), "missing"),
    "two codes": ([98, 99, 1, 2, 3], "missing"),
    "a word for unknown": (["yes", "no", "Unknown"], "nominal"),
    "a dash among words": (["yes", "-"], "missing"),
    "a code among words": (["yes", "no", "-99"], "missing"),
    "a word among few measurements": (["about 233", 229, 250, 354], "nominal"),
    "a stray word among codes": (with_one("refused", [0, 1, 2]), "missing"),
    "another unit": (with_one("150 lb", ["70 kg", "82 kg", "66 kg"]), "nominal"),
    "one unit among plain numbers": (with_one("150 lb", [70, 82, 66]), "nominal"),
    "a few pairs": (["120/80", "135/85", ""], "nominal"),
    "many pairs": ([f"{100 + k}/{60 + k % 7}" for k in range(N)], "ignore"),
    "dates in another language": ([f"{k % 28 + 1} janv. {2000 + k}" for k in range(N)], "ignore"),
    "ticked boxes": (["1", "1,3", "2", "2,4"], "nominal"),
    "three ticked boxes": (["1", "1,3", "2", "2,3,4"], "nominal"),
    "a running number from 1001": (range(1001, 1001 + N), "numeric"),
    "a shuffled one": (SHUFFLED + 1001, "ignore"),
    "one with gaps": (range(1, 4 * N, 4), "ignore"),
    "one that repeats": (np.arange(N) // 2 + 101, "ignore"),
    "a few people's visits": (np.arange(N) // 4 + 1, "ignore"),
    "codes that repeat": ([f"P{k // 2:03}" for k in range(N)], "ignore"),
}


@pytest.mark.parametrize(("cells", "option"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_stops_it_until_the_option_that_it_names_is_given(read, cells, option):
    with pytest.raises(ValueError, match=f"^[^\n]*'x'[^\n]*`{option}`[^\n]*$"):
        read(table(cells))
    doubtful = [f"x={cell}" for cell in [*list(cells)[:1], "-", 99, -99]]
    data = read(table(cells), **{option: doubtful if option == "missing" else "x"})
    assert ("x" in data.X) == (option != "ignore") and data.X.marker.tolist() == MARKER


def test_litres_are_no_flag_beside_millilitres(read):
    with pytest.raises(ValueError, match="'x' is in ml, so '2 L' must be converted"):
        read(table(["500 mL", "750 mL", "2 L"]))


def test_a_code_for_one_column_leaves_the_others_alone(read):
    data = read("a,b,outcome\n0,0,p\n5,1,q\n", missing="A=0")
    assert data.X.fillna(-1).to_dict("list") == {"a": [-1, 5], "b": [0, 1]}
    with pytest.raises(ValueError, match="no such column 'c'"):
        read("a,b,outcome\n0,0,p\n5,1,q\n", missing="c=0")


@pytest.mark.parametrize("code", ["unknown", -999])
def test_a_code_for_unknown_is_no_class(read, code):
    text = table(MARKER).replace("yes", "1").replace("no", "0") + f"9,9,{code}\n"
    if code == -999:
        with pytest.raises(ValueError, match="'outcome'.*`missing`"):
            read(text)
    assert read(text, missing=-999).y.cat.categories.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("S.No", range(1, N + 1)),
        ("lfd", SHUFFLED),
        ("PatientID", SHUFFLED * 37),
        ("patient_nbr", SHUFFLED * 37),
        ("specimen", [f"S-{k}" for k in SHUFFLED]),
    ],
)
def test_an_id_names_the_rows(read, name, cells):
    data = read(table(cells, name))
    assert list(data.X) == ["marker"] and data.X.index.tolist() == list(cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", range(20, 20 + N)),
        ("site_id", [1, 2, 3]),
        ("case", [0, 1]),
        ("NO", MARKER),
        ("acid", SHUFFLED * 37),
    ],
)
def test_what_only_resembles_an_id_is_a_feature(read, name, cells):
    assert name in read(table(cells, name)).X


@pytest.mark.parametrize("names", [SHUFFLED * 977 + 1000, [f"{a}{b}son" for a in "ABCDEFG" for b in "aeiou"]])
def test_a_first_column_that_comes_in_runs_is_no_feature(read, names):
    rows = "".join(f"{names[k // 2]},{MARKER[k]},{k // 2 % 2}\n" for k in range(N))
    with pytest.raises(ValueError, match="'Proband' .*`id_column`"):
        read(f"Proband,marker,outcome\n{rows}")


def test_the_option_chooses_the_ids(read):
    text = "x,Patient ID,outcome\n1,007,a\n2,8,b\n"
    assert read(text).X.to_dict() == {"x": {"007": 1, "8": 2}}
    assert read(text, id_column="").X.to_dict() == {"x": {2: 1, 3: 2}}
    assert read(text, id_column="x", nominal="patient_id").X.index.tolist() == [1, 2]
    assert read(",x,outcome\n0,5,a\n1,6,b\n").X.index.tolist() == [0, 1]


VISITS = (
    "record_id,event,age,scan,outcome\n7,first,61,,ill\n7,later,61,dark,\n8,first,45,,well\n8,later,,!,\n"
)


def test_a_persons_rows_become_one_case(read):
    with pytest.raises(ValueError, match="'record_id' has the id '7' in 2 rows.*`id_column`"):
        read(VISITS)
    with pytest.raises(ValueError, match="rows 2 and 3 .* differ in 'event'.*`ignore`"):
        read(VISITS, id_column="record_id")
    data = read(VISITS, id_column="record_id", ignore="event")
    assert data.X.age.to_dict() == {7: 61, 8: 45} and data.y.tolist() == ["ill", "well"]
    assert data.X.scan[7] == "dark" and data.available.scan.tolist() == [True, False]


@pytest.mark.parametrize(
    "rows",
    [
        [
            "Your marker?,Do you sleep well?,Would you come again?",
            '{"ImportId":"1"},{"ImportId":"2"},{"Id":"3"}',
        ],
        ["continuous,discrete,discrete", ",,class"],
        ["Open-Ended Response,Response,Response"],
        ["float,string,string", "mmol/L,,", "Blood marker,Sleep,Outcome at 30 days"],
    ],
)
def test_rows_that_describe_the_columns_are_no_cases(read, rows):
    header, *cases = table(["well", "badly", "badly"]).splitlines()
    data = read("\n".join([header, *rows, *cases]))
    assert data.X.marker.tolist() == MARKER and data.y.nunique() == data.X.x.nunique() == 2


def test_wording_above_nothing_but_categories(read):
    data = read("Q1,Q2,Q3\nDo you smoke?,Do you drink?,Again?\n" + "yes,no,a\nno,no,b\n" * 5, target="Q3")
    assert len(data.X) == 10


REMARKS = [f"seen by doctor {k} today" for k in range(N)]


@pytest.mark.parametrize("cells", [REMARKS, range(1, N + 1)], ids=["text", "running number"])
def test_a_column_with_a_price_is_never_left_out(read, cells):
    assert list(read(table(cells), prices="marker,1\n").X) == ["marker"]
    for costs in ({"prices": "marker,1\nx,2\n"}, {"costs": {"marker": 1, "x": 2}}):
        with pytest.raises(ValueError, match="'x' .*`nominal`"):
            read(table(cells), **costs)


def test_the_table_of_columns(read):
    text = "id,dose,seen,pain,notes,new,outcome\nA,5 mg,2024-01-31,mild,late,,1\nB,7.5 mg,,,,,0\n"
    with pytest.warns(FileNote, match="Left out .*: 'notes'"):
        columns = read(text).columns
    assert columns.to_records().tolist() == [
        ("id", "id", "", "", "", ""),
        ("dose", "feature", "number", 2, 1, "5 to 7.5 mg"),
        ("seen", "feature", "date", 1, 1, "2024-01-31 to 2024-01-31"),
        ("pain", "feature", "category", 1, 1, "'mild'"),
        ("notes", "left out", "", "", "", ""),
        ("new", "feature", "blank", 0, 1, ""),
        ("outcome", "class", "category", 2, "", "0, 1"),
    ]


@pytest.mark.parametrize("model", [BoundedActiveClassifier(2), PartialDataClassifier(n_estimators=2)])
def test_a_code_in_a_new_case_is_refused_by_every_route(read, model):
    data = read(table(MARKER))
    model.fit(data.X, data.y)
    for route in (
        lambda: read("marker,x\n-999,10\n", target=None, like=model),
        lambda: model.predict(pd.DataFrame({"marker": [-999.0], "x": [10.0]})),
        lambda: model.predict({"marker": "-999", "x": 10}),
    ):
        with pytest.raises(ValueError, match="-999 lies far from .* 'marker'"):
            route()
    assert read("marker,x\n-999,25\n", target=None, like=model, missing=-999).X.fillna(0).values.tolist() == [
        [0, 25]
    ]


def test_a_learner_that_buys_from_a_file_is_not_told_the_span_of_its_values(read):
    data = read(table(MARKER))
    learner = BudgetedLearner("round_robin", learning_budget=2).fit(data.X, data.y)
    assert not any(domain.habits.span for domain in learner.posterior_.domains.values())


@pytest.mark.parametrize("text", ["5.9 H", "<5", "4.1 x10^9/L", "1,5 kg", "05JAN2023", "2:30 PM"])
def test_a_file_tell_and_an_oracle_read_a_value_alike(read, text):
    expected = read(f"x;outcome\n{text};a\n{text.replace('<', '')};b\n").X.x.iloc[0]
    learner = BudgetedLearner("round_robin", domains={"x": "numeric"}).start({"a": 1, "b": 1})
    learner.ask()
    blank = pd.DataFrame({"x": [np.nan] * 2})
    acquirer = FeatureAcquirer("random").acquire(blank, [0, 1], lambda *cell: text)
    assert learner.tell(text).purchases_.value[0] == acquirer.X_.x[0] == acquirer.X_.x[1] == expected


SHARED = "test,cost,shares\nmarker,5.17,blood draw\nx,3.1,Blood draw\nblood draw,2.1,\n"


def test_tests_that_share_a_fee(read):
    data = read(table(MARKER), prices=SHARED)
    assert data.costs.to_dict() == {"marker": 7.27, "x": 5.2} and data.shared_costs == {("marker", "x"): 2.1}
    alone = read(table(MARKER), prices=SHARED, ignore="x")
    assert alone.costs.to_dict() == {"marker": 7.27} and alone.shared_costs is None
    with pytest.raises(ValueError, match="prices.csv: 'marker' shares 'blood draw'"):
        read(table(MARKER), prices=SHARED.replace("\nblood draw", "\nblood"))


def test_penalties_are_indexed_by_the_answer_and_then_the_truth(read):
    matrix = read(table(MARKER), mistakes="Penalty;Truth;Answer\n7,5;Yes;no\n").loss_matrix
    assert matrix.to_dict("index") == {"no": {"no": 0, "yes": 7.5}, "yes": {"no": 1, "yes": 0}}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",no,yes\nno,0,5\nyes,1,0\n", "needs the columns truth, answer and penalty"),
        ("truth,answer,penalty\nill,no,5\n", "row 2 .* 'no', 'yes'"),
        ("truth,answer,penalty\nyes,no,5\nyes,no,6\n", "row 3"),
        ("truth,answer,penalty\nyes,no,\n", "row 2"),
        ("truth,answer,penalty\nyes,no,-5\n", "negative"),
    ],
)
def test_bad_penalties(read, rows, cause):
    with pytest.raises(ValueError, match=f"mistakes.csv: .*{cause}"):
        read(table(MARKER), mistakes=rows)


def test_a_first_new_case_with_a_word_for_a_number_is_not_taken_for_units(read):
    data = read(table(MARKER))
    with pytest.raises(ValueError, match="row 2: 'x' needs a finite number, not 'trace'"):
        read("id,x\nA,trace\nB,10\n", target=None, like=BoundedActiveClassifier().fit(data.X, data.y))
