"""What `afa` does without starting a kernel."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from afa_lib.cli import main
from afa_lib.resources import NOTEBOOKS, ROOT
from afa_lib.runner.batch import one_core_each, stages
from afa_lib.runner.jobs import plan_reproduction, plan_run


@pytest.fixture
def afa(monkeypatch, capsys, tmp_path):
    """Returns the exit status (a message, for an error) and what was printed."""
    monkeypatch.chdir(tmp_path)

    def afa(*words):
        monkeypatch.setattr(sys, "argv", ["afa", *words])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, capsys.readouterr().out

    return afa


def test_help_loads_no_scientific_package():
    script = "import sys, afa_lib.cli.commands; print({'numpy', 'pandas', 'papermill'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_list_shows_what_each_notebook_makes_and_takes(afa):
    status, listing = afa("list")
    assert status == 0 and listing.startswith("00_start_here")
    for output in [
        "melville_figure1",
        "melville_selection_time",
        "kapoor_table1",
        "kapoor_figure3",
        "claims",
    ]:
        assert output in listing
    assert "smoke, quick or paper" in afa("list", "kapoor_figure1")[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run kapoor_figure1 -p sede 1", "did you mean seed"),
        ("run kapoor_figure1 -p seed one", "must be a whole number"),
        ("run kapoor_figure1 -p datasets irsi", "irsi"),
        ("run kapoor_figure1 -p seed", "needs a value"),
        ("run 1_problem", "melville/1_problem or kapoor/1_problem"),
        ("run kapor_figure1", "did you mean kapoor_figure1"),
        ("run notes.txt", "not a Jupyter notebook"),
        ("reproduce --profile full", "one of smoke, quick, paper"),
        ("reproduce paper", "use --profile"),
        ("reproduce --jobs 0", "jobs must be"),
        ("reproduce --only kapoor nothing", "'nothing'"),
        ("reproduce --out notes.txt/out", "cannot write to"),
        ("init notes.txt", "not a folder"),
    ],
)
def test_bad_input_is_one_line_before_anything_runs(afa, command, message):
    Path("notes.txt").write_text("hello")
    status, printed = afa(*command.split())
    assert status.startswith("afa: error: ") and message in status and "\n" not in status
    assert printed == ""


def test_only_takes_names_folders_and_outputs_and_keeps_the_order():
    plans = plan_reproduction(
        ["scorecard", "kapoor_table1", "beyond/", "melville/3a_figure1.ipynb"], {}, None
    )
    names = [plan.notebook.name for plan in plans]
    assert names[:2] == ["melville/3a_figure1", "kapoor/3b_table1"] and names[-1] == "99_scorecard"
    assert len(names[2:-1]) == len(list(NOTEBOOKS.glob("beyond/*.ipynb")))


@pytest.mark.parametrize("profile", ["smoke", "quick", "paper"])
def test_the_papers_figures_come_first_and_the_scorecard_last(profile):
    plans = one_core_each(plan_reproduction([], {"profile": profile}, None), 2)
    groups = [[plan.notebook.name for plan in stage] for stage in stages(plans)]
    names = sum(groups, [])
    assert sorted(names) == sorted(plan.notebook.name for plan in plans)
    assert all("_figure" in name for name in names[:4]) and groups[-1] == ["99_scorecard"]
    if profile == "paper":  # published times have no neighbour, and experiments keep their workers
        assert groups[0] == names[:4] and ["kapoor/3b_table1"] in groups and ["beyond/9_speed"] in groups
        assert not any("jobs" in plan.values for plan in plans)
        assert [group for group in groups if len(group) > 1] == [groups[0], groups[-2]]
    else:
        assert len(groups) == 2 and {plan.values.get("jobs") for plan in plans} == {1, None}


def test_workers_that_were_asked_for_are_kept():
    plans = one_core_each(plan_reproduction([], {"jobs": 3}, None), 2)
    assert {plan.values.get("jobs") for plan in plans} == {3, None}
    assert all(len(stage) == 1 for stage in stages(plans) if any("jobs" in plan.values for plan in stage))


@pytest.mark.parametrize(
    ("settings", "folder"),
    [({}, "."), ({"jobs": 1}, "."), ({"seed": 1}, "runs/paper"), ({"profile": "quick"}, "runs/quick")],
)
def test_only_the_paper_reproduction_with_the_published_seed_publishes(settings, folder):
    [job] = plan_reproduction(["kapoor_figure1"], {"profile": "paper"} | settings, None)
    assert job.output == ROOT / folder


def test_afa_run_never_publishes():
    assert plan_run("kapoor_figure1", {"profile": "paper"}, {}, None).output == ROOT / "runs/paper"
    with pytest.raises(ValueError, match="would alter the published results"):
        plan_run("kapoor_figure1", {"profile": "paper"}, {}, ROOT)


def test_lab_keeps_edits_and_restores_a_deleted_notebook(afa, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", SimpleNamespace(main=opened.append))
    monkeypatch.setenv("PATH", "")
    afa("init", "course")
    Path("course/00_start_here.ipynb").write_text("my work")
    Path("course/99_scorecard.ipynb").unlink()
    assert "To get an original back" in afa("lab", "course", "--no-browser")[1]
    hook = "--ContentsManager.pre_save_hook=afa_lib.runner.saved_panels.bring_up_to_date"
    assert (Path.cwd(), opened) == (tmp_path / "course", [["00_start_here.ipynb", hook, "--no-browser"]])
    assert Path("00_start_here.ipynb").read_text() == "my work" and Path("99_scorecard.ipynb").is_file()
    assert shutil.which("afa")


def test_init_advises_a_command_that_is_found_without_the_path(afa, monkeypatch):
    monkeypatch.setenv("PATH", "")
    program = afa("init", "course")[1].partition("Start with: ")[2].removesuffix(" lab course\n")
    assert shutil.which(program.strip("'\""))


def test_init_copies_everything_and_never_overwrites(afa):
    afa("init", "course")
    assert len(list(Path("course").rglob("*.ipynb"))) == len(plan_reproduction([], {}, None)) + 1
    assert {path.name for path in Path("course/assignment").iterdir()} == {"handout.md", "report.ipynb"}
    Path("course/00_start_here.ipynb").write_text("my work")
    Path("course/kapoor/2a_model.ipynb").unlink()
    assert "Copied 1 " in afa("init", "course")[1]
    assert Path("course/00_start_here.ipynb").read_text() == "my work"
    plan = plan_run("course/kapoor/2a_model.ipynb", {"profile": "paper"}, {}, None)
    assert (plan.notebook.name, plan.output) == ("kapoor/2a_model", Path("course/runs/paper").resolve())


def test_init_can_leave_the_solutions_out(afa):
    afa("init", "course", "--no-solutions")
    cells = [
        cell for path in Path("course").rglob("*.ipynb") for cell in json.loads(path.read_bytes())["cells"]
    ]
    assert any("exercise" in cell["metadata"].get("tags", []) for cell in cells)
    assert not any("<summary>Solution" in "".join(cell["source"]) for cell in cells)
