"""Running one notebook with papermill. Its outputs replace the earlier ones only if every cell succeeds."""

import itertools
import logging
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from afa_lib.resources import ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.jobs import NotebookJob
from afa_lib.runner.stored import stored_form
from afa_lib.writing import write_whole

_CHANGE_NO_RESULT = ("out_dir", "jobs", "scheduler", "cache")
_LONGEST_SOCKET_FOLDER = 90  # a Unix socket's whole path must fit in about 100 characters

# Every failure is reported here, once, with its cell.
logging.getLogger("papermill").setLevel(logging.CRITICAL)


class Execution:
    """One run of a plan. Another thread may ask for its :meth:`status`, or :meth:`stop` it."""

    def __init__(self, plan: NotebookJob) -> None:
        self.plan = plan
        self.started: float | None = None
        self.seconds: float | None = None
        self.made: list[str] = []
        self.figures = plan.output / "figures"
        self.notes: list[str] = []
        self.failure = ""
        self._cell, self._cell_numbers = "", dict[str, int]()
        self._handover: Path | None = None
        self._kernel: Any = None
        self._stopped = False

    def run(self) -> "Execution":
        """Run to the end, and fill in ``made`` and ``notes``, or ``failure``."""
        self.started, plan = time.monotonic(), self.plan
        places.write_note(plan.output, plan.notebook.name, "file", str(plan.notebook.path))
        places.write_note(plan.output, plan.notebook.name, "failed", "it was stopped")
        with tempfile.TemporaryDirectory(prefix="afa-", ignore_cleanup_errors=True) as scratch:
            self._handover = Path(scratch)
            try:
                self._execute(self._handover)
            except papermill.PapermillExecutionError as error:
                self._fail(f"{error.ename}: {error.evalue}", self._handover, "\n".join(error.traceback))
            except DeadKernelError:
                self._fail("the kernel died, perhaps for lack of memory", self._handover)
            except RuntimeError as error:  # also how jupyter_client says that a kernel did not start
                self._fail(str(error), self._handover)
            except (OSError, ValueError) as error:  # such as a full disk, or a table that is open in Excel
                self.failure = f"{self.plan.notebook.name} failed: {error}"
        if not self._stopped:
            places.write_note(plan.output, plan.notebook.name, "failed", self.failure.partition(": ")[2])
        self.seconds = time.monotonic() - self.started
        return self

    def status(self) -> str:
        """The cell that is running, and how far its folds have got."""
        folds = ""
        with suppress(OSError):
            folds = (self._handover / "progress").read_text(encoding="utf-8") if self._handover else ""
        cell = f"cell {self._cell_numbers.get(self._cell, 1)}/{len(self._cell_numbers) or 1}"
        return f"{self.plan.notebook.name} {cell}{', ' if folds else ''}{folds}"

    def stop(self) -> None:
        """End the kernel now. Finished folds are already on disk."""
        self._stopped = True
        with suppress(AttributeError):  # no kernel yet, or none any more
            self._kernel.provisioner.process.kill()

    def _execute(self, handover: Path) -> None:
        plan, original = self.plan, self.plan.notebook.path.read_bytes()
        self._source = _with_cell_ids(original)
        self._cell_numbers = {cell.id: number for number, cell in enumerate(self._source.cells, start=1)}
        executed = papermill.execute_notebook(
            nbformat.from_dict(self._source),
            str(handover / "executed.ipynb"),
            # papermill would pass a tuple as text.
            parameters={name: list(v) if isinstance(v, tuple) else v for name, v in plan.values.items()},
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            kernel_manager_class=self._manager_class(handover),
            resources={"metadata": {"path": str(plan.directory)}},
            on_cell_start=self._enter,
            stderr_file=SimpleNamespace(write=self._hear, flush=lambda: None),
        )
        if any("ename" in output for cell in executed.cells for output in cell.get("outputs", [])):
            raise RuntimeError("it called sys.exit()")  # the one error that papermill takes for success
        given = {n: v for n, v in plan.values.items() if n not in _CHANGE_NO_RESULT and not plan.publishes}
        stored = stored_form(executed, self._source, given, hiding=[handover, plan.output, ROOT])
        name, made = plan.notebook.name, handover / "figures"
        entries = {output: e | {"notebook": name} for output, e in manifest.read_manifest(made).items()}
        plan.check_destinations()  # again, since someone may have saved a file during the run
        if plan.publishes and plan.destination.read_bytes() != original:
            raise ValueError("it was edited while it ran, so nothing was stored; run it again")
        if plan.publishes and any(
            e["tweaked"] or (e["profile"], e["seed"]) != ("paper", 0) for e in entries.values()
        ):
            raise ValueError("it did not run with the published parameters, so nothing was stored")
        self.figures = (ROOT if plan.publishes else manifest.home_of(entries, name, plan.output)) / "figures"
        files = {self.figures / f: (made / f).read_bytes() for e in entries.values() for f in e["files"]}
        files[plan.destination] = f"{nbformat.writes(stored)}\n".encode()
        all_of, overwrite = name if plan.publishes else None, plan.publishes or plan.overwrite
        manifest.write_outputs(self.figures, entries, files, all_of=all_of, overwrite=overwrite)
        if not plan.publishes:
            plan.guard().remember(plan.destination, files[plan.destination])
        self.made = list(entries)
        self._wreck().unlink(missing_ok=True)

    def _hear(self, standard_error: str) -> None:
        self.notes += re.findall(r"\w*Warning: .+", standard_error)

    def _enter(self, cell: Any, cell_index: int) -> None:
        if self._stopped:
            raise DeadKernelError("stopped")
        if cell.cell_type == "code" and cell.id in self._cell_numbers:
            self._cell = cell.id

    def _fail(self, reason: str, handover: Path, traceback: str = "") -> None:
        number = self._cell_numbers.get(self._cell, 1)
        reason, traceback = (re.sub(r"\x1b\[[\d;]*m", "", text) for text in (reason, traceback))
        arrow = re.search(r"^-+> *\d+ (.*)", traceback, re.MULTILINE)  # IPython's mark on the failing line
        lines = [arrow[1].strip()] if arrow else self._source.cells[number - 1].source.splitlines()[:8]
        code = "\n".join(f"      {line}" for line in lines)
        self.failure = f"{self.plan.notebook.name} failed in cell {number}: {reason}\n{code}"
        with suppress(OSError):  # no cell has run, or the disk is full
            if not self._stopped:
                wreck, content = self._wreck(), (handover / "executed.ipynb").read_bytes()
                write_whole(wreck, content)
                self.plan.guard().remember(wreck, content)
                self.failure += f"\n    The traceback is in {wreck}"

    def _wreck(self) -> Path:
        """Where a failed run is kept. One that a reader has written in stays, and the next gets a number."""
        folder, name = places.notes_of(self.plan.output).with_name("failed"), self.plan.notebook.name
        paths = (folder / f"{name}{f'-{n}' if n > 1 else ''}.ipynb" for n in itertools.count(1))
        return next(path for path in paths if not self.plan.guard().holds_work(path))

    def _manager_class(self, handover: Path) -> type:
        execution = self

        class ThisInterpreter(AsyncKernelManager):
            """Starts the Python that runs `afa`, whatever kernel the notebook or the machine prefers."""

            def __init__(self, **options: Any) -> None:
                super().__init__(**options)
                execution._kernel = self
                self.connection_file = str(handover / "kernel.json")
                # Socket files, unlike ports, cannot be taken by a kernel that starts at the same moment.
                if os.name == "posix" and len(str(handover)) < _LONGEST_SOCKET_FOLDER:
                    self.transport, self.ip = "ipc", str(handover / "socket")

            async def _async_interrupt_kernel(self) -> None:
                """Shutting down interrupts first, which only makes an idle kernel complain."""

            @property
            def kernel_spec(self) -> KernelSpec:
                # The kernel's own folder comes last, or a stray afa_lib in it would replace this one.
                path = f"import sys; sys.path[:] = {[*map(os.path.abspath, sys.path), '']!r}"
                # Searching the imported packages for garbage takes a tenth of the time to import them.
                collector = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"
                launch = "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
                command = [sys.executable, "-c", f"{path}; {collector}; {launch}", "-f", "{connection_file}"]
                variables = {places.HANDOVER_VARIABLE: str(handover)}
                return KernelSpec(argv=command, language="python", env=variables)

        return ThisInterpreter


def _with_cell_ids(content: bytes) -> nbformat.NotebookNode:
    notebook = nbformat.reads(content.decode(), as_version=4)
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    for number, cell in enumerate(notebook.cells):
        cell.setdefault("id", f"cell-{number}")
    return notebook
