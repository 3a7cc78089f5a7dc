"""Running several notebooks: in which order, how many at once, and what the terminal shows meanwhile."""

import shutil
import sys
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace

import joblib
from tqdm import tqdm

from afa_lib.resources import NOTEBOOKS
from afa_lib.runner.catalogue import CLOSING
from afa_lib.runner.execution import Execution
from afa_lib.runner.jobs import NotebookJob

_clock = tqdm.format_interval
_SECONDS_BETWEEN_LOG_LINES = 20
_INTERRUPTED = 130
_MOST_LANES = 6  # a notebook takes up to half a gigabyte
_LANES_WITH_WORKERS = 2  # while one notebook draws, the other's workers keep the cores busy
# The first two compile different kernels, so neither repeats the other's work.
_PAPERS_OWN = [
    "melville_figure1",
    "kapoor_figure1",
    "kapoor_figure2",
    "kapoor_figure3",
    "kapoor_table1",
    "melville_selection_time",
]


def run_all(plans: list[NotebookJob], *, side_by_side: bool = False) -> int:
    """Run every plan, going on past a failure. Returns the exit status."""
    for plan in plans:
        plan.check_destinations()
    lanes = min(joblib.cpu_count(), _MOST_LANES) if side_by_side else 1
    plans = one_core_each(plans, lanes)
    if any("jobs" in plan.notebook.parameters.keys() - plan.values for plan in plans):
        lanes = min(lanes, _LANES_WITH_WORKERS)
    executions = {id(plan): Execution(plan) for plan in plans}
    report = _Report(list(executions.values()))
    with ThreadPoolExecutor(lanes) as pool:
        try:
            for stage in stages(plans):
                pending = {pool.submit(executions[id(plan)].run) for plan in stage}
                while pending:
                    finished, pending = wait(pending, timeout=0.5, return_when=FIRST_COMPLETED)
                    for future in finished:
                        report.finished(future.result())
                    report.tick()
        except BaseException as error:
            pool.shutdown(wait=False, cancel_futures=True)
            for execution in executions.values():
                execution.stop()
            if not isinstance(error, KeyboardInterrupt):
                raise
            report.say("Interrupted. With the cache on, the same command goes on from the last fold.")
            return _INTERRUPTED
    return report.close()


def one_core_each(plans: list[NotebookJob], lanes: int) -> list[NotebookJob]:
    """Many short notebooks keep the cores busier side by side than one does with workers of its own."""
    if len(plans) <= lanes or any(plan.profile == "paper" or plan.values.get("scheduler") for plan in plans):
        return plans
    return [
        replace(plan, values={"jobs": 1} | plan.values) if "jobs" in plan.notebook.parameters else plan
        for plan in plans
    ]


def stages(plans: list[NotebookJob]) -> list[list[NotebookJob]]:
    """Groups that run one after another. The notebooks of a group may run at the same time."""
    groups: list[list[NotebookJob]] = []
    for plan in sorted(plans, key=_turn):
        if groups and _may_share(plan) and _may_share(groups[-1][0]):
            groups[-1].append(plan)
        else:
            groups.append([plan])
    return groups


def _turn(plan: NotebookJob) -> tuple[bool, int, bool, bool]:
    """The papers' own results, those that run alone, the other experiments, and short ones to fill the gaps.

    A core idles whenever a group ends, so the groups are as few as they can be.
    """
    name, outputs = plan.notebook.name, plan.notebook.outputs
    place = next((n for n, output in enumerate(_PAPERS_OWN) if output in outputs), len(_PAPERS_OWN))
    return name.startswith(CLOSING), place, _may_share(plan), not outputs


def _may_share(plan: NotebookJob) -> bool:
    """A neighbour would exceed the workers that were asked for, or slow down times that are published."""
    is_timed = plan.notebook.measures_time and plan.profile == "paper"
    return plan.values.get("jobs", 1) == 1 and not (is_timed or plan.notebook.name.startswith(CLOSING))


class _Report:
    """A line for each finished notebook. Progress is rewritten in place, or now and then added to a log."""

    def __init__(self, executions: list[Execution]) -> None:
        self.executions, self.done, self.warned = executions, 0, set[str]()
        self.started = self.last_line = time.monotonic()
        self.live, self.shown = sys.stdout.isatty(), 0
        plan = executions[0].plan
        names = {execution.plan.notebook.name for execution in executions}
        what = ", ".join(names) if len(names) == 1 else f"{len(names)} notebooks"
        self.outputs = list(dict.fromkeys(execution.plan.output for execution in executions))
        self.say(f"Running {what} at the {plan.profile} profile, into {' and '.join(map(str, self.outputs))}")
        for job in (execution.plan for execution in executions):
            if job.notebook.path.is_relative_to(NOTEBOOKS) and job.notebook.edited:
                self.say(
                    f"    The parameters cell of {job.notebook.name} is not the published one, so its "
                    f"results go to {job.output}. (`make published` adopts the cell.)"
                )

    def say(self, line: str) -> None:
        print(f"\r{' ' * self.shown}\r{line}" if self.shown else line, flush=True)
        self.last_line, self.shown = time.monotonic(), 0

    def finished(self, execution: Execution) -> None:
        self.done += 1
        outcome = "FAILED" if execution.failure else ", ".join(execution.made)
        total, took = str(len(self.executions)), _clock(execution.seconds or 0)
        self.say(f"[{self.done:>{len(total)}}/{total}] {execution.plan.notebook.name:<34} {took}  {outcome}")
        for name in (name for name in _PAPERS_OWN if name in execution.made):
            picture = execution.figures / f"{name}.png"
            self.say(f"    {picture if picture.exists() else picture.with_suffix('.csv')}")

    def tick(self) -> None:
        for name, note in [(e.plan.notebook.name, note) for e in self.executions for note in e.notes]:
            if note not in self.warned:
                self.warned.add(note)
                self.say(f"    {name}: {note}")
        running = [e.status() for e in self.executions if e.started is not None and e.seconds is None]
        if not running:
            return
        line = f"{_clock(time.monotonic() - self.started)} | {' | '.join(running)}"
        if self.live:
            width = shutil.get_terminal_size().columns - 1
            line = line if len(line) <= width else f"{line[: width // 2 - 3]}...{line[-(width // 2) :]}"
            print(f"\r{line:<{self.shown}}", end="", flush=True)
            self.shown = len(line)
        elif time.monotonic() - self.last_line >= _SECONDS_BETWEEN_LOG_LINES:
            self.say(f"    {line}")

    def close(self) -> int:
        failures = [execution.failure for execution in self.executions if execution.failure]
        if failures:
            self.say(f"{len(failures)} of {self.done} failed; their earlier outputs are untouched.")
            print(*(f"afa: error: {failure}" for failure in failures), sep="\n", file=sys.stderr)
            return 1
        figures = dict.fromkeys(execution.figures for execution in self.executions if execution.made)
        folders = map(str, [*figures, *(output / "notebooks" for output in self.outputs)])
        self.say(f"Done in {_clock(time.monotonic() - self.started)}. See {' and '.join(folders)}")
        return 0
