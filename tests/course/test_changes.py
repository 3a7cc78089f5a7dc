"""A teacher changes the homework in the ways that nbgrader allows, before marking and after."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.course.teacher import Course, answer, essay, locked, tested

pytestmark = pytest.mark.xdist_group("homework")
RELEASE, MARK = "generate_assignment week --force", "autograde week"
ROOT = "def root(x):\n    if x < 0:\n        raise ValueError('negative')\n    return sqrt(x)"
REFUSES = "try:\n    root(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError"
HALF = "import numpy as np\nnp.float64(len(cheap & {'age', 'pain'}))"


def two():
    return answer("two = 2"), tested("assert two == 2", "check")


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


def test_marking_follows_nbgraders_conventions(course):
    (course.source / "ward.txt").write_text("1 2 6")
    (course.source / "ward_tools.py").write_text("def mean(values): return sum(values) / len(values)")
    course.write(
        new_code_cell("from pathlib import Path"),
        locked(
            "%xmode Plain\nimport ward_tools\nward = [*map(int, Path('ward.txt').read_text().split())]", "a"
        ),
        answer("low, high = min(ward), max(ward)", "ends"),
        tested("assert isinstance(low, int) and (low, high) == (1, 6)", "cell-1", 1),
        locked("middle = ward_tools.mean([low, high])", "b"),
        tested("middle == 3.5", "cell-2", 2),
        answer(f"from math import sqrt\n{ROOT}", "root"),
        tested("from math import sqrt\nassert root(9) == sqrt(9)", "cell-3", 4),
        tested(REFUSES, "cell-4", 8),
        answer("cheap = {'age', 'pain'}"),
        tested(f"{HALF} * 16", "cell-5", 32),
    )
    course.run(RELEASE)
    right = {"ends": "low, high = min(ward), max(ward)", "root": f"from math import sqrt\n{ROOT}"}
    course.hand_in("all", **right, cheap="cheap = {'pain', 'age'}")
    half = course.hand_in("some", ends="low, high = 1, 7", root="root = lambda x: 3", cheap="cheap = {'age'}")
    half.with_name("ward.txt").write_text("not the teacher's")
    course.run(MARK)
    assert course.marks()[["score", "note"]].T.to_dict("list") == {"all": [47, ""], "some": [4 + 16, ""]}
    assert "Worth 16 of 32 points. Your answer is" in course.page("some")


def test_a_release_that_fails_names_each_cell_and_changes_nothing(course):
    course.write(*essay("why", 5))
    course.run(RELEASE)
    before = course.state()
    course.write(
        answer("two, spare = 2, 1", "two"),
        tested("assert two == 3", "too-strict"),
        tested("assert True", "too-kind"),
        tested("two + 1", "too-many"),
        tested("two / 4", "hard"),
        tested("### BEGIN HIDDEN TESTS\nassert spare\n### END HIDDEN TESTS", "unfair"),
        essay("after-code", 1, "Explain it.")[1],
        *essay("asks", 1, "Why is it two?"),
        *essay("fine", 1, "Why?\n### BEGIN SOLUTION\nBecause.\n### END SOLUTION"),
    )
    log = course.run(RELEASE, fails=True)
    for fault in [
        "too-strict gives your own solution 0 of 2",
        "too-kind gives a blank hand-in 2 of 2",
        "too-many gives your own solution 0 of 2 points. The test gives 3 points",
        "WARNING] The test hard gives your own solution only 0.5 of 2",
        "unfair reads spare",
        "essay after-code would be erased",
        "essay asks would be erased",
    ]:
        assert fault in log
    assert "fine" not in log
    for cells, fault in [
        ([locked("open('absent.csv')", "data"), *two()], "the cell data fails with FileNotFoundError"),
        ([answer("### BEGIN SOLUTION\nx = 1", "open")], "refuses the cell open: no end solution"),
        ([*two(), tested("assert two", "check")], "refuses the cell check: Duplicate"),
    ]:
        course.write(new_markdown_cell("A title"), *cells)
        assert fault in course.run(RELEASE, fails=True)
    assert course.state() == before


def test_a_change_after_marking_keeps_the_marks_that_were_given_by_hand(course):
    course.write(*essay("old", 1), *essay("why", 5))
    course.run(RELEASE)
    course.hand_in("ann", why="Because.")
    course.run(MARK)
    course.give("ann", "why", 4, "Well put")
    before = course.state()
    for changed in ([], essay("why", 10)):
        course.write(*essay("old", 1), *changed)
        assert "why is gone or has other points, but has marks by hand for ann" in course.run(
            RELEASE, fails=True
        )
    assert "changed since its release: sheet.ipynb (why)" in course.run(MARK, fails=True)
    assert course.state() == before

    course.write(*essay("why", 5), *essay("new", 3))
    course.write(*essay("more", 2), name="second")
    assert "Run `nbgrader autograde week`" in course.run(RELEASE)
    assert course.marks().score.isna().all()
    assert "ann: The homework has changed" in course.run("generate_feedback week", fails=True)
    course.hand_in("ann", "second", more="More.")
    course.run(MARK)
    row = course.marks().loc["ann"]
    assert (row.score, row.max_score) == (4, 10) and "Well put" in course.page("ann")
    assert row.note == (
        "second: Still to be marked by hand: more. "
        "sheet: It is from another release, which lacks or differs in: new. Still to be marked by hand: new."
    )


def test_a_mark_given_by_hand_stays_with_its_file(course):
    course.write(*essay("why", 5))
    course.run(RELEASE)
    first = course.hand_in("ann", why="Because.").read_bytes()
    course.run(MARK)
    course.give("ann", "why", 4, "Well put")
    path = course.hand_in("ann", why="No idea.")
    assert "not counted: why 4 of 5" in course.run(MARK)
    row = course.marks().loc["ann"]
    assert row.score == 0 and row.note.endswith("not counted: why 4 of 5. Still to be marked by hand: why.")
    path.write_bytes(first.replace(b"\n", b""))  # the same notebook, saved in another way
    course.run(MARK)
    assert course.marks().loc["ann", ["score", "note"]].tolist() == [4, ""]
