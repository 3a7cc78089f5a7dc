"""The homeworks, from release to spreadsheet. CLASS_SIZE=80 in the environment marks a whole class."""

import ast
import os
import shutil

import nbformat
import pandas as pd
import pytest

from tests.course.made_up_class import (
    BY_HAND,
    CODE,
    COURSE,
    HandIn,
    cells_by_id,
    code,
    hand_in_class,
    numbers_of,
)
from tests.course.teacher import Course, answer, essay, nbgrader, tested

pytestmark = pytest.mark.xdist_group("homework")
CLASS_SIZE = int(os.environ.get("CLASS_SIZE", len(CODE)))
UNMARKABLE = {  # a file's content, and the reason that is given
    "empty": (b"", "is empty"),
    "cut-short": (b'{"cells": [{"cell_type": "co', "is not a notebook"),
    "zipped": (b"PK\x03\x04\xff\xfe", "is not a notebook"),
    "other-json": (b'{"cells": [1]}', "is not a notebook"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    pytest.importorskip("nbgrader")
    folder = shutil.copytree(COURSE, tmp_path_factory.mktemp("course") / "my course")
    nbgrader(folder, *(f"generate_assignment {homework}" for homework in BY_HAND))
    return folder


@pytest.fixture(scope="module")
def term(course):
    """The known marks of the class, the spreadsheet and the log."""
    known = hand_in_class(course, CLASS_SIZE)
    HandIn(course, "kapoor", "right").save()
    wrong = HandIn(course, "kapoor", "wrong")
    for name in wrong.points:
        wrong.lose(name)
    wrong.save()

    copier = HandIn(course, "melville", "=Doe, J", answers_of="s00")
    copier.lose("chance_of_a_find")
    copier.cells.append(code("print('<script>')\nraise ValueError('<script>')"))
    copier.save()
    for student, (content, _) in UNMARKABLE.items():
        HandIn(course, "melville", student).save().write_bytes(content)
    shutil.copy(course / "release/melville/melville.ipynb", HandIn(course, "melville", "unsaved").save())
    shutil.copy(wrong.save(), HandIn(course, "melville", "mixed-up").save())
    undecided = HandIn(course, "melville", "undecided")
    undecided.save("first.ipynb")
    undecided.lose("gain")
    undecided.save("<script>.ipynb" if os.name == "posix" else "second.ipynb")
    (course / "submitted/loose.ipynb").touch()

    hurry = " --Execute.timeout=4" if len(CODE) >= CLASS_SIZE else ""
    commands = ["autograde kapoor", f"autograde melville{hurry}", "export --to grades.csv"]
    commands += [f"generate_feedback melville --student {who}" for who in ("=Doe*", "undecided")]
    log = nbgrader(course, *commands, fails=True)
    return known, pd.read_csv(course / "grades.csv").set_index(["assignment", "student_id"]), log


@pytest.mark.parametrize("homework", BY_HAND)
def test_the_release_holds_no_answer_and_no_hidden_test(course, homework):
    text = (course / "release" / homework / f"{homework}.ipynb").read_text("utf-8")
    assert text.count("raise NotImplementedError") == 6
    assert "expected =" not in text and "for the id" not in text and "HIDDEN" not in text


@pytest.mark.parametrize("homework", BY_HAND)
def test_the_worked_answers_are_right_for_the_example_and_seldom_for_anyone_else(homework):
    cells = cells_by_id(nbformat.read(COURSE / "source" / homework / f"{homework}.ipynb", 4))
    others = pd.DataFrame(BY_HAND[homework](numbers_of(homework, f"s{n}")) for n in range(200))
    for name, value in BY_HAND[homework](numbers_of(homework, " Example")).items():
        worked = ast.literal_eval(ast.parse(cells[f"{name}-answer"].source).body[0].value)
        assert worked == pytest.approx(value, rel=1e-4)
        assert (others[name] > 0).all() and ((others[name] / worked - 1).abs() < 1e-3).mean() < 0.03


def test_every_student_gets_the_mark_of_their_answers_whatever_their_habits(term):
    known, grades, _ = term
    got = grades.loc["melville"]
    assert {student: (got.score[student], habits) for student, (_, habits) in known.items()} == known
    assert got.note[list(known)].fillna("").str.fullmatch("|The notebook has the id 's00'.*").all()
    assert grades.score["kapoor"][["right", "wrong"]].tolist() == [20, 0]
    assert (grades.max_score == 20).all()


def test_copied_numbers_earn_nothing_and_an_id_stays_text(term):
    row = term[1].loc["melville", "'=Doe, J"]
    assert row.score == 4 and "has the id 's00'" in row.note


def test_a_hand_in_that_cannot_be_marked_is_listed_with_the_reason(term):
    _, grades, log = term
    reasons = {student: reason for student, (_, reason) in UNMARKABLE.items()}
    reasons |= {"unsaved": "holds no answer", "mixed-up": "another homework", "undecided": "several versions"}
    for student, reason in reasons.items():
        row = grades.loc["melville", student]
        assert row.score == 0 and reason in row.note and f"{student}: {row.note}" in log
    assert "loose.ipynb: Not marked" in log
    assert grades.note["melville", "right"] == "No hand-in has been marked."


def test_the_feedback_names_each_question_and_a_students_text_stays_text(course, term):
    page, refused = (
        (course / "feedback" / student / "melville/melville.html").read_text("utf-8")
        for student in ("=Doe, J", "undecided")
    )
    assert "Question 2: gain</a> (Score: 0.0 / 3.0)" in page and "Test cell" not in page
    assert "Question 5: shopping_list</a> (Score: 4.0 / 4.0)" in page
    right = BY_HAND["melville"](numbers_of("melville", "=Doe, J"))["gain"]
    assert (
        f"the answer is {right:.4g}. Your answer is" in page and "The last call was chance_of_a_find(" in page
    )
    given = numbers_of("melville", "=Doe, J")
    assert f"if_yes = {given['if_yes']}" in page and f"<td>{given['fever'].flu['yes']}</td>" in page
    assert "ValueError: &lt;script&gt;" in page and "several versions" in refused
    assert "<script>\n" not in page.partition("<body>")[2] and "<script>.ipynb" not in refused


ESSAY = "Because $a<b$,\n\nand <script>alert(1)</script> is only text."


def test_a_class_list_from_excel_and_an_essay_reach_the_spreadsheet(tmp_path):
    own = Course(tmp_path)
    own.write(answer("two = 2"), tested("assert two == 2", "check", 20), *essay("why", 5))
    course = own.folder
    (course / "early.csv").write_bytes(
        "ID;First Name;Surname\r\nAB1;Zoé;Müller\r\n007;François;Na\r\n".encode("cp1252")
    )
    (course / "late.csv").write_text("id,first_name,last_name\nCD2,Łucja,=Nowak\n", "utf-8-sig")
    own.run("generate_assignment week", "db student import early.csv")
    own.hand_in("stranger").write_bytes(b"")
    own.hand_in("ab1", two="two = 2", why=ESSAY, after="An afterthought.")
    own.hand_in("cd2", why=ESSAY)
    own.run("autograde week", "db student import late.csv", fails=True)
    own.give("AB1", "why", 4)
    own.run("generate_feedback week --student AB1", "export", "export --to grades.xlsx")

    assert (course / "grades.csv").read_bytes().startswith("\ufeff".encode())
    grades = pd.read_csv(course / "grades.csv", keep_default_na=False).set_index("student_id")
    assert grades[["first_name", "last_name", "score"]].T.to_dict("list") == {
        "AB1": ["Zoé", "Müller", 24],
        "007": ["François", "Na", 0],
        "cd2": ["Łucja", "'=Nowak", 0],
        "stranger": ["", "", 0],
    }
    assert grades.note["AB1"] == "" and grades.note["cd2"].endswith("Still to be marked by hand: why.")
    assert grades.note["stranger"].startswith("No name on the class list has this id. Not marked")
    assert "007" in list(pd.read_excel(course / "grades.xlsx", engine="openpyxl").student_id)
    page = (course / "feedback/AB1/week/sheet.html").read_text("utf-8")
    assert "Question 2: why</a> (Score: 4.0 / 5.0)" in page and "An afterthought." in page
    assert "$a&lt;b$" in page and "&lt;script&gt;alert(1)" in page and "A model answer" not in page
