"""What the own-data notebook needs beside the library: a place for its files, and the forecast as shown."""

import itertools
import os
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from afa_lib.beyond.own_table.forecast_report import plot_forecast
from afa_lib.beyond.own_table.forecasting import forecast_in_words, forecast_up_to
from afa_lib.beyond.own_table.job import Job
from afa_lib.beyond.own_table.shopping_list import list_bytes, totals
from afa_lib.companion.session import Run
from afa_lib.resources import ROOT
from afa_lib.writing import write_whole

__all__ = ["clinic_folder", "form", "keep", "show_forecast", "totals"]


def clinic_folder(run: Run) -> Path:
    """Where the imaginary clinic's files go. A published run has a folder that no reader fills in."""
    folder = ROOT / "runs" / "clinic" if run.folder == ROOT else run.folder / "clinic"
    try:
        return Path(os.path.relpath(folder))
    except ValueError:  # another drive, on Windows
        return folder


def form(path: Path, text: str) -> Path:
    """A file for the reader to fill in. It begins as ``text``, and is theirs from then on."""
    if not os.path.lexists(path):
        write_whole(path, text.encode())
    return path


def keep(path: Path, content: pd.DataFrame | str) -> Path:
    """Save a result, and return its path. A name that other content has taken gets a number: list-2.csv."""
    raw = content.encode() if isinstance(content, str) else list_bytes(content)
    for number in itertools.count(1):
        free = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        if not os.path.lexists(free):
            write_whole(free, raw)
        if free.is_file() and free.read_bytes() == raw:
            break
    return free


def show_forecast(job: Job, budget: float) -> Figure:
    """Print what spending ``budget`` should gain, and draw the gain against the spend."""
    gains = forecast_up_to(job, budget)
    print(forecast_in_words(gains, job))
    return plot_forecast(gains, job)
