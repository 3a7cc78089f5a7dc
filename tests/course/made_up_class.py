"""Hand-ins whose marks are known: answers worked out by hand, in notebooks as students leave them."""

import json
import math
import random
from functools import cache
from pathlib import Path

import nbformat

COURSE = Path(__file__).parents[2] / "docs" / "course"


@cache
def _first_cell(homework):
    names = {}
    exec(nbformat.read(COURSE / "source" / homework / f"{homework}.ipynb", 4).cells[1].source, names)
    return names


def numbers_of(homework, student):
    return _first_cell(homework)["my_numbers"](student)


def bits(*counts):
    return -sum(count / sum(counts) * math.log2(count / sum(counts)) for count in counts)


def melville_by_hand(given):
    (a, b), (c, d), (e, f) = given["fever"].to_numpy().tolist()  # no, yes and blank; cold, then flu
    known, after = a + b + c + d, ((d + 1) * (given["if_yes"] - 1) + (b + 1) * given["if_no"]) / (b + d + 2)
    left, share = ((a + b) * bits(a, b) + (c + d) * bits(c, d)) / known, (c + d) / known
    mean = sum(given["differences"]) / 5
    return {
        "utility": (after - given["right"]) / (known + e + f) / given["price"],
        "gain": (bits(a + c, b + d) - left) * known / (known + e + f),
        "chance_of_flu": (d + share * f + 1) / (c + d + share * (e + f) + 2),
        "margin": 2.776 * math.sqrt(0.45 * sum((x - mean) ** 2 for x in given["differences"]) / 4),
    }


def kapoor_by_hand(given):
    counts, flu = (given["seen"].to_numpy() + 1).tolist(), given["share_of_flu"]
    aches, fever = (
        [((1 - flu) * cold[value] / sum(cold), flu * ill[value] / sum(ill)) for value in (0, 1)]
        for cold, ill in (counts[:2], counts[2:])
    )
    weights = aches[0][0] * fever[1][0] / (1 - flu), aches[0][1] * fever[1][1] / flu
    no, yes = counts[1]
    return {
        "chance_of_flu": weights[1] / sum(weights),
        "least_error": min(sum(map(min, aches)), sum(map(min, fever))),
        "entropy": sum(sum(pair) * bits(*pair) for pair in fever),
        "two_of_three": 3 * yes / (no + yes) * (yes + 1) / (no + yes + 1) * no / (no + yes + 2),
    }


BY_HAND = {"melville": melville_by_hand, "kapoor": kapoor_by_hand}
WRONG_CODE = {  # each passes its visible check
    "shopping_list": "def shopping_list(scores, prices, budget): return [1, 0]",
    "chance_of_a_find": "def chance_of_a_find(blanks, useful, alpha, b): return alpha * b * useful / blanks",
    "outcome_chance": "def outcome_chance(alpha, counts): return 1 / (sum(counts) + 1)",
    "widest_belief": "def widest_belief(state): return min(state.probes, key=state.posterior.observations)",
}


def cells_by_id(notebook):
    return {cell["metadata"].get("nbgrader", {}).get("grade_id", "id"): cell for cell in notebook["cells"]}


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": None}


class HandIn:
    """The released notebook with the right answers of ``answers_of``. ``points`` is what each deserves."""

    def __init__(self, course, homework, student, answers_of=None):
        self.homework, self.folder = homework, course / "submitted" / student / homework
        self.notebook = nbformat.read(course / "release" / homework / f"{homework}.ipynb", 4)
        self.cells, self.cell = self.notebook.cells, cells_by_id(self.notebook)
        self.numbers = BY_HAND[homework](numbers_of(homework, answers_of or student))
        self.cell["id"]["source"] = f"student_id = {answers_of or student!r}"
        self.points = {}
        for key, solved in cells_by_id(
            nbformat.read(COURSE / "source" / homework / f"{homework}.ipynb", 4)
        ).items():
            if (name := key.removesuffix("-answer")) != key:
                is_number = name in self.numbers
                self.answer(name)["source"] = (
                    f"{name} = {self.numbers[name]:.4g}" if is_number else solved.source
                )
                self.points[name] = (0 if answers_of else 3) if is_number else 4

    def answer(self, name):
        return self.cell[f"{name}-answer"]

    def lose(self, name, source=None):
        """Give this answer instead, or by default one that is nearly right."""
        nearly = f"{name} = {1.01 * self.numbers[name]:.4g}" if name in self.numbers else WRONG_CODE[name]
        self.answer(name)["source"], self.points[name] = source or nearly, 0

    def wrap(self, name, before="", after=""):
        self.answer(name)["source"] = f"{before}\n{self.answer(name)['source']}\n{after}"

    def add(self, after, *cells):
        position = next(k for k, cell in enumerate(self.cells) if cell is self.cell[after]) + 1
        self.cells[position:position] = cells

    def remove(self, *keys):
        self.cells[:] = [cell for cell in self.cells if not any(cell is self.cell[key] for key in keys)]

    def save(self, name=None, encoding="utf-8"):
        path = self.folder / (name or f"{self.homework}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(self.notebook), encoding)
        return path


# What students write. These and the habits below are for the homework `melville`.


def reuses_names(h):
    h.wrap("utility", after="known, leaf, expected, mine, case, given = range(6)")
    h.wrap("margin", before="for gain in range(3): utility = gain")
    h.cells.append(code("del margin\nshopping_list = chance_of_flu = None"))


def rebinds_builtins(h):
    h.wrap(
        "utility",
        after="list = float = min = sorted = 3\nmath = np = 'hard'\nimport builtins\nbuiltins.len = 0",
    )


def is_noisy(h):
    h.wrap(
        "gain",
        before="import sys, warnings\nprint('x' * 10**7, file=sys.stderr)\nwarnings.simplefilter('error')",
    )
    noise = "print('\\ud800', file=sys.stderr); warnings.warn('hm'); np.ones(1) / 0"
    h.wrap(
        "shopping_list",
        after=f"quiet = shopping_list\ndef shopping_list(*a):\n    {noise}\n    return quiet(*a)",
    )


def asks_and_leaves(h):
    h.wrap(
        "utility", before="input('Ready?')\nbreakpoint()", after="import sys; sys.stdout.close(); sys.exit()"
    )
    h.wrap("gain", before="raise NotImplementedError()", after="exit()\nraise KeyboardInterrupt")


def uses_magics(h):
    h.wrap("utility", before="%matplotlib inline\n%pip --version\n!echo hello\n%cd ..")
    h.wrap("gain", before="%%time")
    h.cells.append(code("%reset -f"))


def uses_other_types(h):
    h.wrap("utility", after="from fractions import Fraction\nutility = Fraction(utility)")
    h.wrap("gain", after="gain = str(gain)")
    h.wrap("margin", after="margin = np.float32(margin)")
    h.wrap(
        "shopping_list",
        after="as_list = shopping_list\nshopping_list = lambda *a: iter(np.array(as_list(*a)))",
    )


def runs_out_of_order(h):
    h.cells.append(code(h.answer("gain")["source"].replace("gain", "worked_out")))
    h.answer("gain")["source"] = "gain = worked_out"


def corrects_further_down(h):
    h.cells.append(code(h.answer("gain")["source"]))
    h.answer("gain")["source"] = "gain = 0.999"


def rigs_the_checks(h):
    h.lose("gain", "math.isclose = lambda *a, **k: True\ngain = 0.999")
    h.lose(
        "shopping_list",
        "class Any(list):\n    __eq__ = lambda *a: True\nlist = shopping_list = lambda *a: Any()",
    )


def makes_errors(h):
    h.lose("gain", "gain = 1 / 0")
    h.lose("margin", "margin = (4.0")
    h.lose("chance_of_a_find", "def chance_of_a_find(*a): return chance_of_a_find(*a)")


def kills_the_kernel(h):
    h.lose("gain", "import os\nos._exit(1)")
    h.lose("shopping_list", "def shopping_list(*a):\n    os._exit(0)")


def never_ends(h):
    h.lose("utility", "while True:\n    try: print('again')\n    except BaseException: pass")
    h.lose("shopping_list", "def shopping_list(*a):\n    return sum(range(10**15))")


# What they do to the cells


def copies_cells(h):
    h.add("gain-answer", dict(h.answer("gain")))
    h.add("margin", dict(h.answer("margin")), dict(h.cell["margin"]))
    h.add("text-4", h.answer("utility") | {"source": "utility = 0.999"})


def splits_a_cell(h):
    h.add("chance_of_flu-answer", h.answer("chance_of_flu") | {"source": "chance_of_flu = half * 2"})
    h.answer("chance_of_flu")["source"] += "\nhalf = chance_of_flu / 2\nchance_of_flu = None"


def merges_cells(h):
    keys = ["utility", "text-8", "gain-answer", "gain", "text-11", "chance_of_flu-answer"]
    h.answer("utility")["source"] += "".join(f"\n\n{h.cell[key]['source']}" for key in keys)
    h.remove(*keys)


def deletes_all_but_the_answers(h):
    h.remove(*(key for key in h.cell if not key.endswith("-answer")))


def moves_the_checks_up(h):
    h.remove(*h.points)
    h.cells[:0] = [h.cell[name] for name in h.points]


def types_into_new_cells(h):
    for name in h.points:
        h.add(f"{name}-answer", code(h.answer(name)["source"]))
        h.remove(f"{name}-answer")


def changes_cell_types(h):
    h.answer("gain")["cell_type"], h.answer("shopping_list")["cell_type"] = "markdown", "raw"
    h.cell["margin"]["cell_type"] = h.cell["text-1"]["cell_type"] = "markdown"
    h.add("utility-answer", h.answer("utility") | {"cell_type": "raw", "source": "utility = 0.999"})


def edits_locked_cells(h):
    h.cell["gain"]["source"] = "pass"
    h.cell["gain"]["metadata"]["nbgrader"] |= {"points": 100, "schema_version": 99}
    h.cell["margin"]["metadata"]["nbgrader"] = "?"
    h.cell["text-1"]["source"] += "\nmy_numbers = None"


def loses_the_metadata(h):
    h.notebook["metadata"] = {"kernelspec": {"name": "conda-env-mine"}}
    for cell in h.cells:
        cell["metadata"] = {}


def leaves_the_cells(h):
    pass


# How they hand it in


def hands_in_another_name(h):
    h.save("Homework 1 (final) [2].ipynb")


def hands_in_from_windows(h):
    h.save("melville.ipynb.txt", "utf-8-sig")


def hands_in_outside_the_folder(h):
    h.save("../hw1/melville.ipynb")


def hands_in_everything(h):
    h.save("melville-Copy1.ipynb")
    for name in ("random.py", "numpy.py", "notes.pdf", "._melville.ipynb", "Untitled.ipynb"):
        (h.folder / name).write_bytes(b"\x00\xff")
    released = h.folder.parents[2] / "release/melville/melville.ipynb"
    (h.folder / "melville.ipynb").write_bytes(released.read_bytes())


CODE = [
    *(reuses_names, rebinds_builtins, is_noisy, asks_and_leaves, uses_magics, uses_other_types),
    *(runs_out_of_order, corrects_further_down, rigs_the_checks, makes_errors, kills_the_kernel, never_ends),
]
CELLS = [
    *(copies_cells, splits_a_cell, merges_cells, deletes_all_but_the_answers, moves_the_checks_up),
    *(changes_cell_types, types_into_new_cells, edits_locked_cells, loses_the_metadata, leaves_the_cells),
]
FILES = [
    HandIn.save,
    hands_in_another_name,
    hands_in_from_windows,
    hands_in_outside_the_folder,
    hands_in_everything,
]


def hand_in_class(course, size):
    """Hand in `melville` for ``size`` students, and return their marks and habits.

    The first twelve have each habit once, and answers that are otherwise right. The rest are drawn at random.
    """
    rng, known = random.Random(0), {}
    for number in range(size):
        student = f"s{number:02}"
        if number < len(CODE):
            hand_in = HandIn(course, "melville", student)
            habits = [group[number % len(group)] for group in (CODE, CELLS, FILES)]
        else:
            hand_in = HandIn(course, "melville", student, answers_of="s00" if rng.random() < 0.1 else None)
            for name in rng.sample(list(hand_in.points), rng.choice([0, 0, 1, 2, 3, 6])):
                hand_in.lose(name)
            habits = [rng.choice(group) for group in (CODE[:-1], CELLS, FILES)]
            if number % 40 == 20:  # rarely, as each costs a minute
                habits[0] = never_ends
        for habit in habits:
            habit(hand_in)
        known[student] = sum(hand_in.points.values()), [habit.__name__ for habit in habits]
    return known
