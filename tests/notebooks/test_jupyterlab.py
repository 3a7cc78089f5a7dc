"""`afa lab` in a checkout, in real JupyterLab, in a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

from afa_lib import BoundedActiveClassifier
from afa_lib.runner.catalogue import bundled_notebooks, notebooks_named
from afa_lib.runner.manifest import read_manifest, read_result

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
[OWN_DATA] = notebooks_named("own_data", bundled_notebooks())
PATIENCE_MS = 120_000
SESSION = "window.jupyterapp?.shell.currentWidget?.sessionContext"


@contextmanager
def afa_lab(checkout, private, *folder):
    """Serves on loopback, with none of the user's settings. Gives the address and the token."""
    settings = private / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # otherwise cells out of sight are not in the page
    news = private / "settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    news.parent.mkdir()
    news.write_text('{"fetchNews": "false"}')
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    environment = checkout.environment | {name: str(private / name) for name in places}
    environment["JUPYTERLAB_SETTINGS_DIR"] = str(private / "settings")
    if not folder:
        environment["NUMBA_DISABLE_JIT"] = "1"  # that checkout's notebook needs no kernel
    command = [sys.executable, "-m", "afa_lib.cli", "lab", *folder, "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--log-level=ERROR"]
    server = subprocess.Popen(command, cwd=checkout.root, env=environment)
    try:
        deadline = time.monotonic() + 120
        while not list(private.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
        about = json.loads(next(private.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_text())
        yield about["url"], about["token"]
    finally:
        server.terminate()
        server.wait(60)


def command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)


def open_notebook(page, address, token, name="00_start_here"):
    page.goto(f"{address}lab/tree/{name}.ipynb?token={token}&reset")
    page.wait_for_function(f"{SESSION}?.session?.kernel?.status === 'idle'")


def shown(page):
    """The words that are visible in the last cell's outputs, and its visible pictures."""
    outputs = page.locator(".jp-Cell-outputArea:has(.afa-copy)")
    pictures = outputs.locator("img").filter(visible=True).all()
    return outputs.inner_text(), [picture.get_attribute("src").strip() for picture in pictures]


@pytest.mark.xdist_group("checkout")
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_a_reader_tinkers_saves_reopens_and_exports_and_the_checkout_stays_clean(checkout, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    with afa_lab(checkout, tmp_path / "private") as server, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        open_notebook(page, *server)
        page.locator(".jp-Cell .cm-content").first.fill(
            'profile = "paper"\nseed = 0\nout_dir = ""\nalpha = 2.5\nmine = 1'
        )
        command(page, "docmanager:save")
        command(page, "notebook:run-all-cells")
        slider, view = page.locator(".afa-panel").get_by_role("slider"), page.locator(".afa-view")
        view.get_by_text("4 acres").wait_for()
        first = shown(page)[1]
        slider.press("ArrowRight")
        page.locator(".afa-copy", has_text="side = 3").wait_for(state="attached")
        page.locator(".afa-copy", has_text="9 acres").wait_for(state="attached")
        words, last = shown(page)
        assert words.count("9 acres") == 1 and len(last) == 1 and last != first
        command(page, "docmanager:save")

        open_notebook(page, *server)  # the kernel is still there, so the controls work
        view.get_by_text("9 acres").wait_for()
        slider.press("ArrowRight")
        view.get_by_text("16 acres").wait_for()
        words, last = shown(page)
        assert "9 acres" not in words
        command(page, "docmanager:save")

        page.evaluate(f"async () => {{ await {SESSION}.shutdown() }}")
        open_notebook(page, *server)
        page.get_by_text("model not found").wait_for(state="attached")
        words, pictures = shown(page)
        assert "side = 4" in words and "16 acres" in words and "not found" not in words and pictures == last
        browser.close()

    copy = checkout.root / "my-notebooks/00_start_here.ipynb"
    assert checkout.python("-m", "nbconvert", "--to", "html", str(copy))[0] == 0
    exported = copy.with_suffix(".html").read_text("utf-8")
    assert (
        "16 acres" in exported
        and last[0] in exported
        and "VBox(" not in exported
        and "Panel(" not in exported
    )
    # GitHub shows an output's picture, HTML or plain text, and runs nothing.
    assert any("image/png" in output.data for output in nbformat.read(copy, 4).cells[-1].outputs)
    assert read_manifest(copy.parent / "runs/paper/figures")["beyond_toy"]["tweaked"] == {
        "alpha": 2.5,
        "mine": 1,
    }
    assert checkout.changed() == []


@pytest.mark.xdist_group("checkout")
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_a_practitioner_uploads_a_table_and_follows_the_notebooks_instructions(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    wine = load_wine(as_frame=True).frame.iloc[:, [0, 6, 9, 13]]
    sheet = wine.mask(np.random.default_rng(0).random(wine.shape) < [0.6, 0.6, 0.6, 0])
    sheet.fillna({"alcohol": -999}).to_excel(upload := tmp_path / "my wine.xlsx", index=False)
    with zipfile.ZipFile(upload, "a") as workbook:  # more than a widget's message can carry
        workbook.writestr("xl/media/photo.bin", bytes(12_000_000))
    own = tmp_path / "copy/beyond/my-results"
    own.mkdir(parents=True)
    (own / "next-cells.csv").write_text("a file of the reader's")
    here = SimpleNamespace(root=tmp_path, environment=dict(os.environ))
    with afa_lab(here, tmp_path / "private", "copy") as server, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        open_notebook(page, *server, "beyond/1_own_data")
        page.locator(".jp-DirListing-item", has_text="1_own_data").wait_for()
        with page.expect_file_chooser() as chooser:
            page.get_by_title("Upload Files").first.click()
        chooser.value.set_files(upload)
        arrived = own.with_name(upload.name)
        while not (arrived.exists() and arrived.stat().st_size == upload.stat().st_size):
            page.wait_for_timeout(200)

        mine = {"profile": "smoke", "data": upload.name, "target": "target", "missing": ["-999"]}
        parameters = OWN_DATA.parameters_cell
        for name, value in (mine | {"round_budget": 40, "case_budget": 2}).items():
            parameters = re.sub(rf"(?m)^{name} = .*", f"{name} = {value!r}", parameters)
        page.locator(".jp-CodeCell .cm-content").first.fill(parameters)
        command(page, "notebook:run-all-cells")
        page.locator(".afa-view", has_text="feature").wait_for()  # the last panel, so all above it ran
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        browser.close()

    cells = pd.read_csv(own / "next-cells-2.csv")
    assert len(cells) == 40 and all(
        np.isnan(sheet.at[r - 2, f]) for r, f in zip(cells.row, cells.feature, strict=True)
    )
    assert BoundedActiveClassifier.load(own / "classifier.json").score(wine.iloc[:, :3], wine.target) > 0.8
    assert (own / "next-cells.csv").read_text() == "a file of the reader's"


@pytest.mark.xdist_group("checkout")
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
def test_run_all_keeps_the_findings_and_the_published_picture_and_a_duplicate_keeps_apart(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    here = SimpleNamespace(root=tmp_path, environment=dict(os.environ))
    with afa_lab(here, tmp_path / "private", "copy") as server, playwright.sync_playwright() as driver:
        original = tmp_path / "copy/kapoor/4a_figure1.ipynb"
        duplicate = nbformat.read(original, 4)
        duplicate.cells = duplicate.cells[:4]
        duplicate.cells[3].source = duplicate.cells[3].source.replace('"greedy", "sfl", ', "")
        mistake = "def mine(state):\n    return state.probs[0]\n\ncompare_kapoor(sets, [mine], jobs=1)"
        duplicate.cells.append(nbformat.v4.new_code_cell(mistake))
        nbformat.write(duplicate, original.with_stem("4a_figure1-Copy1"))
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        open_notebook(page, *server, "kapoor/4a_figure1")
        assert page.locator(".jp-OutputArea img").first.bounding_box()["y"] < 750
        prose = page.locator(".jp-MarkdownOutput").all_inner_texts()
        assert any("In the full run" in text for text in prose)

        command(page, "notebook:run-all-cells")
        page.locator(".afa-panel").wait_for()
        command(page, "docmanager:save")
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        open_notebook(page, *server, "kapoor/4a_figure1")
        page.get_by_text("Your 10 folds equal the first 10 of the published run").first.wait_for()
        findings = page.locator(".jp-MarkdownOutput", has_text="In the full run").all_inner_texts()
        assert findings == [text for text in prose if "in the full run" in text.lower()]
        theirs, ours = (page.get_by_alt_text(text).first for text in ("The published run", "Your run"))
        assert theirs.bounding_box()["y"] == pytest.approx(ours.bounding_box()["y"], abs=25)
        assert theirs.evaluate("picture => picture.naturalWidth") > 500

        runs = tmp_path / "copy/runs/quick"
        before = {path: path.read_bytes() for path in runs.glob("figures/*")}
        open_notebook(page, *server, "kapoor/4a_figure1-Copy1")
        command(page, "notebook:run-all-cells")
        page.get_by_text("This run lacks greedy, sfl").wait_for()
        error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']").inner_text()
        assert "state.probs[0]" in error and len(error.splitlines()) < 25
        browser.close()
    assert {path: path.read_bytes() for path in runs.glob("figures/*")} == before
    assert "sfl" not in set(
        read_result(runs / "copies/kapoor/4a_figure1-Copy1/figures", "kapoor_figure1").policy
    )
