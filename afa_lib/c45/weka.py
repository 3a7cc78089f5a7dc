"""Weka's J48 as an outside reference for C4.5's answers and speed. Nothing else needs Weka."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afa_lib.c45.tree import CodedTable


def weka_jar() -> Path | None:
    places = [*os.environ.get("CLASSPATH", "").split(os.pathsep), "/usr/share/java/weka.jar"]
    return next((Path(p) for p in places if Path(p).name.startswith("weka") and Path(p).is_file()), None)


def why_unavailable() -> str:
    """What is missing for a comparison with Weka; empty if nothing is."""
    if weka_jar() is None:
        return "Weka is not installed (apt-get install weka, or put weka.jar on CLASSPATH)"
    if not (shutil.which("java") and shutil.which("javac")):
        return "driving Weka needs a Java development kit (apt-get install default-jdk-headless)"
    return ""


def j48_refits(problems: Sequence[tuple[CodedTable, np.ndarray]]) -> list[tuple[np.ndarray, float]]:
    """For each training set and its (row, feature, value) triples: the refits' accuracies and time."""
    texts = []
    for table, cells in problems:
        texts += [table_arff(table), _arff(cells, [0, 0, 0])]
    return [(answer[:-1], float(answer[-1])) for answer in run_j48("refit", texts)]


def table_arff(table: CodedTable) -> str:
    labels = np.where(table.labels < 0, np.nan, table.labels)
    return _arff(np.column_stack([table.codes, labels]), [*table.sizes, table.classes])


def _arff(codes: np.ndarray, sizes: Sequence[int]) -> str:
    kinds = [
        "{" + ",".join(f"{value}.0" for value in range(size)) + "}" if size else "numeric" for size in sizes
    ]
    header = [f"@attribute a{j} {kind}" for j, kind in enumerate(kinds)]
    rows = [",".join(map(repr, row)).replace("nan", "?") for row in codes.astype(float).tolist()]
    return "\n".join(["@relation table", *header, "@data", *rows])


def run_j48(mode: str, texts: Sequence[str]) -> list[np.ndarray]:
    """What J48Runner.java prints, in its mode "predict" or "refit", for each pair of ARFF texts."""
    if reason := why_unavailable():
        raise RuntimeError(reason)
    with tempfile.TemporaryDirectory() as folder:
        for k, text in enumerate(texts):
            Path(folder, str(k)).write_text(text)
        source = Path(__file__).with_name("J48Runner.java")
        command = ["java", "-cp", str(weka_jar()), str(source), mode, *map(str, range(len(texts)))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Weka failed: {done.stderr.strip()}")
    return [np.array(line.split(), dtype=float) for line in done.stdout.splitlines()]
