import io
import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest

from afa_lib.cli import main
from afa_lib.experiments import cache, progress


@pytest.fixture(autouse=True)
def fold_cache(tmp_path_factory, request):
    """Every test computes: it has a cache of its own, outside the checkout."""
    folder = tmp_path_factory.getbasetemp() / "folds" / str(abs(hash(request.node.nodeid)))
    cache.use_folder(folder)
    yield folder
    cache.use_folder(folder.with_name("between-tests"))
    progress.listen(None)


@pytest.fixture(autouse=True, scope="session")
def _fold_cache_of_wider_fixtures(tmp_path_factory):
    cache.use_folder(tmp_path_factory.getbasetemp() / "folds" / "between-tests")


@pytest.fixture
def save_example():
    """Saves a page's listing of a file. A workbook is listed as CSV."""

    def save(path, source):
        if path.suffix == ".xlsx":
            pd.read_csv(io.StringIO(source)).to_excel(path, index=False)
        else:
            path.write_text(source, encoding="utf-8")

    return save


@pytest.fixture
def run_examples(tmp_path, monkeypatch, save_example):
    """Runs the examples of a page as written, in order, in an empty folder."""

    def run(page):
        monkeypatch.chdir(tmp_path)
        blocks = re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", page.read_text(encoding="utf-8"))
        assert sum(language == "python" for language, _, _ in blocks) >= 3
        namespace = {"__name__": "__main__"}
        for language, filename, source in blocks:
            if filename:
                save_example(Path(filename), source)
            elif language == "python":
                exec(compile(source, page.name, "exec"), namespace)
            elif language == "sh":
                for command in source.splitlines():
                    monkeypatch.setattr(sys, "argv", shlex.split(command))
                    with pytest.raises(SystemExit) as ended:
                        main()
                    assert ended.value.code == 0, command

    return run


@pytest.fixture
def trials_of(monkeypatch):
    """The trials that an experiment would run, without running them."""

    def planned(experiment, *arguments, **options):
        found = []

        def record(trials, **execution):
            found.extend(trials)
            return pd.DataFrame({"spend": []})

        with monkeypatch.context() as patch:
            for module in ("experiments.acquisition", "experiments.budgeted", "beyond.benchmark.field"):
                patch.setattr(f"afa_lib.{module}.run_trials", record)
            experiment(*arguments, **options)
        return found

    return planned
