"""The marked notebook, from which nbgrader reads the scores and makes the feedback."""

import copy
import html
from collections import defaultdict
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from marking.examiner import Outcome, Verdict
from marking.homework import Cell, Homework, is_answer, label_of
from marking.questions import Marked
from marking.session import Reply

NOT_MARKED = "Not marked"
_NOTHING = "Nothing was written in this cell."
_LINES_KEPT = 100


def marked_notebook(homework: Homework, cells: list[Cell], marked: Marked, note: str) -> Any:
    """The teacher's notebook with the student's numbers and answers, and an error under each failed test."""
    notebook = copy.deepcopy(homework.source)
    labels = {label_of(cell) for cell in notebook.cells} - {""}
    written = homework.written_by_student(cells)
    prose = {label_of(cell) for cell in notebook.cells if cell.cell_type != "code"} & homework.by_hand
    after, label = defaultdict(list), label_of(notebook.cells[0])
    for position, cell in enumerate(cells):
        label = cell.label if cell.label in labels else label
        if cell not in written or not cell.source.strip():
            continue
        if position in marked.replies and cell.label not in prose:
            after[label].append(new_code_cell(cell.source, outputs=_outputs(marked.replies[position])))
        else:
            after[label].append(_text_cell(cell.source))
    page = [new_markdown_cell(f"<p><b>{html.escape(note)}</b></p>")] if note else []
    for cell in notebook.cells:
        label = label_of(cell)
        own = after.pop(label, [])
        if label in homework.tests:
            cell.outputs = _shown(marked.verdicts.get(label, Verdict(Outcome.ERROR, f"{NOT_MARKED}.")))
        elif is_answer(cell):
            nothing = _text_cell(_NOTHING) if label in prose else new_code_cell(f"# {_NOTHING}")
            first = own.pop(0) if own and own[0].cell_type == nothing.cell_type else nothing
            cell.update({key: first[key] for key in ("source", "outputs") if key in first})
        elif cell.cell_type == "code" and label:
            cell.outputs = marked.given.get(label, [])
        elif cell.cell_type == "code":  # The student's own version follows the cell above.
            continue
        page += [cell, *own]
    notebook.cells, notebook.metadata["note"] = page, note
    return notebook


def _shown(verdict: Verdict) -> list[Any]:
    """The outputs that nbgrader takes for full marks, for some, and for none."""
    if verdict.outcome is Outcome.RIGHT:
        return []
    if verdict.points:
        points = new_output("execute_result", {"text/plain": f"{verdict.points:.12g}"})
        return [new_output("stream", text=printable(verdict.reason)), points]
    return [_error(verdict.reason)]


def _text_cell(text: str) -> Any:
    """A student's prose as typed. Formulas are typeset, but no HTML of theirs runs in the formgrader."""
    lines = (html.escape(line, quote=False) for line in text.splitlines())
    return new_markdown_cell(f'<div style="white-space: pre-wrap">{"<br>".join(lines)}</div>')


def _outputs(replies: list[Reply]) -> list[Any]:
    printed = "".join(reply.printed for reply in replies).splitlines(keepends=True)[:_LINES_KEPT]
    stream = [new_output("stream", text=printable("".join(printed)))] if printed else []
    return stream + [_error(reply.error) for reply in replies if reply.error][:_LINES_KEPT]


def _error(text: str) -> Any:
    return new_output("error", ename="Error", evalue=printable(text), traceback=[printable(text)])


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()
