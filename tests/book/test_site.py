"""The built book, opened from disk in a browser with no network."""

import io
import json
import math
import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("myst_nb")
pytest.importorskip("axe_playwright_python")

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from afa_lib import BoundedActiveClassifier, C45Classifier, expected_utilities, load_dataset
from afa_lib.companion import buying_game, clinic
from afa_lib.companion.consulting import priced_tree
from afa_lib.companion.stepping import snapshot
from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner.catalogue import bundled_notebooks
from docs.book import controls, staging, stored
from docs.book.printing import chromium, page_numbers

pytestmark = [
    pytest.mark.xdist_group("book"),
    pytest.mark.skipif(not chromium(), reason="needs chromium on the PATH"),
]
PHONE, DESKTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 720}
DECKS = sorted(path.stem for path in ROOT.glob("docs/slides/*.md"))
SURVEY = """() => {
    const body = (document.querySelector("article.bd-article") ?? document.body).cloneNode(true);
    body.querySelectorAll("pre, code, script, style").forEach(part => part.remove());
    return {
        ids: [...document.querySelectorAll("[id]")].map(element => element.id),
        links: [...document.links].map(link => link.href),
        undescribed: [...document.images].filter(i => i.alt.length < 25 || !i.naturalWidth).map(i => i.src),
        text: body.textContent,
    };
}"""
# What is wider than the box around it, unless that box scrolls sideways and says so. Code need not say it.
CLIPPED = """() => {
    window.markWhatScrolls?.();  // which would otherwise wait for the next frame
    const isClipped = (part) => {
        for (let box = part.parentElement; box; box = box.parentElement) {
            if (part.getBoundingClientRect().right > box.getBoundingClientRect().right + 1) {
                const { overflowX } = getComputedStyle(box);
                if (/auto|scroll/.test(overflowX)) return !box.matches(".scrolls, .highlight");
                if (overflowX !== "visible" || box.matches("article")) return true;
            }
        }
    };
    const parts = [...document.querySelectorAll("article :is(table, img, svg, pre, math)")];
    const clipped = parts.filter(part => part.checkVisibility() && isClipped(part));
    const tooWide = document.documentElement.scrollWidth > innerWidth;
    return [...clipped.map(part => part.outerHTML.slice(0, 200)), ...(tooWide ? ["the page"] : [])];
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("book") / "site"
    done = subprocess.run(
        [sys.executable, "-m", "docs.book", "--out", out], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture
def page(browser):
    """A phone, offline. Whatever a page asks for must be a file that is there."""
    context, faults = browser.new_context(offline=True, viewport=PHONE), []
    page = context.new_page()
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )
    page.on("requestfailed", lambda request: "NOT_FOUND" in request.failure and faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    context.close()
    assert faults == []


def widget(page, site, notebook, number=0):
    page.goto((site / "notebooks" / f"{notebook}.html").as_uri())
    return page.locator(".live").nth(number)


def slide(live, label, value):
    """Move a slider by the keyboard, as a reader would, until it shows ``value``."""
    row = live.locator("label", has_text=label)
    row.locator("input").press("Home")
    for _ in range(60):
        if row.locator("output").inner_text() == str(value):
            return
        row.locator("input").press("ArrowRight")
    raise AssertionError(f"{label} does not offer {value}")


def test_every_link_leads_somewhere_and_nothing_is_clipped_at_either_width(page, site):
    waiting, ids, anchors, widths = [site / "index.html"], {}, set(), [PHONE, DESKTOP]
    while waiting:
        if (path := waiting.pop()) in ids:
            continue
        page.goto(path.as_uri())
        found, clipped = page.evaluate(SURVEY), page.evaluate(CLIPPED)
        widths.reverse()
        page.set_viewport_size(widths[0])
        assert (found["undescribed"], clipped, page.evaluate(CLIPPED)) == ([], [], []), path
        ids[path] = {"", *found["ids"]}
        assert not re.findall(r"\\[A-Za-z($]|\$\$|\$[A-Za-z]|[_^]\{", found["text"]), path
        for link in (urlsplit(link) for link in found["links"] if link.startswith("file:")):
            target = type(site)(url2pathname(link.path))
            assert target.is_file() and target.is_relative_to(site), (path, link)
            if target.suffix == ".html":
                waiting.append(target)
                anchors.add((target, unquote(link.fragment)))
    assert [(target, anchor) for target, anchor in anchors if anchor not in ids[target]] == []
    assert len(ids) > len(list(NOTEBOOKS.rglob("*.ipynb"))) + len(list(ROOT.glob("docs/*.md")))


@pytest.mark.parametrize(
    ("address", "size", "scheme"),
    [  # a page of each kind, since all of them would take minutes
        ("index.html", DESKTOP, "light"),
        ("search.html?q=greedy+zebras", DESKTOP, "dark"),
        ("docs/own-data.html", PHONE, "light"),
        ("notebooks/melville/1_problem.html", PHONE, "dark"),
        ("notebooks/kapoor/3c_heuristics.html", PHONE, "light"),
        ("notebooks/kapoor/4a_figure1.html", DESKTOP, "light"),
        ("notebooks/beyond/5_head_to_head.html", PHONE, "dark"),
        ("slides/lecture2.html", DESKTOP, "light"),
    ],
)
def test_axe_finds_no_breach_of_wcag_aa(page, site, address, size, scheme):
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme, media="print" if "slides" in address else "screen")  # every slide
    page.goto(f"{site.as_uri()}/{address}")
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.wait_for_timeout(500)  # the theme makes wide code focusable after a delay
    standards = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    found = Axe().run(page, options={"runOnly": standards, "resultTypes": ["violations"], "preload": False})
    assert not found.violations_count, found.generate_report()


def test_the_site_is_small_names_no_local_path_and_has_its_downloads(site):
    files = [path for path in site.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 80e6
    assert [path for path in files if str(site.parent).encode() in path.read_bytes()] == []
    pages = "".join(path.read_text("utf-8") for path in site.glob("notebooks/**/*.html"))
    assert "mybinder" not in pages and "Interactive when run" not in pages
    assert [p.stem for p in PUBLISHED.glob("*.png") if f'figures/{p.stem}.csv"' not in pages] == []


def test_a_notebook_is_saved_from_a_book_on_disk(page, site):
    page.goto((site / "notebooks/kapoor/2a_model.html").as_uri())
    with page.expect_download() as started:
        page.get_by_text("Download this notebook").click()
    assert started.value.suggested_filename == "2a_model.ipynb"
    assert started.value.path().read_bytes() == (NOTEBOOKS / "kapoor/2a_model.ipynb").read_bytes()


@pytest.mark.parametrize("name", ["melville_figure1", "kapoor_figure1", "kapoor_figure2", "kapoor_figure3"])
def test_the_papers_figure_is_on_the_first_screen(page, site, name):
    entry = next(entry for entry in bundled_notebooks() if name in entry.outputs)
    page.goto((site / f"notebooks/{entry.name}.html").as_uri())
    expect(page.locator("article .downloads").first).to_contain_text(f"{name}.png")
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        figure = page.locator("article img").first.bounding_box()
        assert figure["y"] + figure["height"] <= size["height"], size


def test_a_tap_opens_a_picture_at_a_size_that_can_be_read(page, site):
    page.goto((site / "notebooks/kapoor/4a_figure1.html").as_uri())
    page.locator("article img").first.click()
    enlarged = page.locator("dialog.enlarged img")
    expect(enlarged).to_have_attribute("src", re.compile("figures/kapoor_figure1.png$"))
    assert enlarged.bounding_box()["width"] > 1.5 * PHONE["width"]
    page.get_by_role("button", name="Close", exact=True).click()
    expect(enlarged).to_have_count(0)


def test_a_search_leads_with_the_page_that_explains_the_term_however_it_is_spelt(page, site):
    page.goto((site / "search.html").as_uri() + "?q=calibrated")
    first = page.locator("#search-results li").first
    expect(first.locator("a")).to_have_attribute("href", re.compile("beyond/2_trust.html#"))
    expect(first.locator("p.context mark").first).to_contain_text("calibrat", ignore_case=True)

    expected = {
        "active learning": "4_related_work",
        "missing data": "2b_c45_unknown_values",
        "entropy": "3d_losses",
        "Naïve Bayes": "2a_model",
        "discretization": "4a_figure1",
        "randomised SFL": "3c_heuristics",
        "dynamic programming": "2b_classifier",  # the glossary has neither this nor the next
        "nbgrad": "teaching",
        "greedy algorithm": "3c_heuristics",
        "Dirichlet prior": "2a_model",
        "confidence intervals": "3d_choices",
        "look-ahead": "3c_heuristics",
        "look ahead": "3c_heuristics",
        "crossvalidation": "glossary",
        "RR": "3c_heuristics",
        "how does dynamic programming work, zebra": "2b_classifier",
    }
    glossary = (ROOT / "docs/glossary.md").read_text("utf-8")
    for terms, meaning in re.findall(r"(?m)^\| (\*\*.*?) \|(.*)", glossary):
        linked = re.search(r"(\w+)\.(?:md|ipynb)[)#]", meaning)
        expected |= dict.fromkeys(re.findall(r"\*\*(.+?)\*\*", terms), linked[1] if linked else "glossary")
    first_found = "terms => terms.map(term => hitsFor(term, search.index)[0].page.match(/(\\w+).html/)[1])"
    assert dict(zip(expected, page.evaluate(first_found, [*expected]), strict=True)) == expected
    headings = "terms => terms.filter(term => hitsFor(term, search.index)[0].heading === 'Exercises')"
    assert len(expected) > 50 and page.evaluate(headings, [*expected]) == []


def test_a_search_says_which_words_it_did_not_find(page, site):
    page.goto((site / "search.html").as_uri() + "?q=calibrated+zebras")
    expect(page.locator("#search-results li").first).to_contain_text("Not on this page: zebras")
    page.goto((site / "search.html").as_uri() + "?q=zebras")
    expect(page.locator("#search-results")).to_contain_text("No page has any of these words.")


def test_on_a_phone_the_drawer_closes_and_a_tree_scrolls_and_says_so(page, site):
    live = widget(page, site, "melville/2b_c45_unknown_values")
    live.locator("input").press("End")
    tree = live.locator(".scrolls", has_text="|   |")
    expect(tree).to_have_css("white-space", "pre")
    assert "Scroll sideways" in tree.evaluate("tree => getComputedStyle(tree, '::before').content")
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open] a").first.click()
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_the_pdfs_bookmarks_are_the_headings_word_for_word(site):
    bookmarks, titles = list(PdfReader(site / "book.pdf").outline), set()
    for bookmark in bookmarks:
        if isinstance(bookmark, list):
            bookmarks += bookmark
        else:
            titles.add(bookmark.title)
    assert {entry.title.replace("'", "’") for entry in bundled_notebooks()} <= titles
    assert {title.split(".")[0] for title in titles} >= set(stored.result("claims").id)


def test_the_pdfs_contents_give_each_chapter_its_page(site):
    pdf = PdfReader(site / "book.pdf")
    numbers, parts = page_numbers(pdf), staging.contents()
    starts = [numbers[re.sub(r"\w+$", "html", file)] for part in parts.values() for file in part]
    assert starts == sorted(set(starts)) and len(pdf.pages) > 100
    contents = "".join(sheet.extract_text() for sheet in pdf.pages[: starts[0] - 1]).rpartition("Contents")[2]
    in_order = iter(starts)
    expected = ".*".join(
        ".*".join([re.escape(title.upper().replace(" ", "")), *(str(next(in_order)) for _ in files)])
        for title, files in parts.items()
    )
    assert re.match(expected.replace(".*", ".*?"), "".join(contents.split()))


def test_solutions_and_set_up_start_folded(page, site):
    page.goto((site / "notebooks/kapoor/2a_model.html").as_uri())
    solution = page.locator("details.solution").first
    expect(page.locator("details.hide pre").first).to_be_hidden()
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_be_visible()


def test_a_still_says_so_before_the_text_invites_the_reader_to_move_it(site):
    for entry in bundled_notebooks():
        cells = stored.notebook(entry.name).cells
        stills = sum("widget" in cell.metadata.get("tags", []) for cell in cells)
        stills -= sum(live.notebook == entry.name for live in controls.LIVE)
        markup = (site / f"notebooks/{entry.name}.html").read_text("utf-8")
        assert markup.count("The controls of this section need Python") == stills, entry.name


def test_a_control_and_its_picture_agree_after_back(page, site):
    live = widget(page, site, "kapoor/2a_model")
    slide(live, "plus", 50)
    page.locator("a.right-next").click()
    page.go_back()
    plus, minus = (int(live.locator("output").nth(n).inner_text()) for n in (0, 1))
    expect(live).to_contain_text(f"with probability {(plus + 1) / (plus + minus + 2):.3f}")
    assert controls._COUNTS[int(live.locator("input").first.input_value())] == plus


def test_the_buying_game_plays_as_it_does_in_the_notebook(page, site):
    live, game = widget(page, site, "melville/1_problem"), buying_game.Game(0)
    offers, rng = live.locator("td button"), np.random.default_rng(0)
    while game.offers():
        offer = offers.nth(int(rng.integers(offers.count())))
        _, feature, _, _, row = offer.get_attribute("aria-label").split()
        offer.click()
        game.buy(int(row), feature)
        expect(live).to_contain_text(game.standing())
        expect(live).to_contain_text(buying_game.TREE_CAPTION)
        expect(live.locator("pre")).to_have_text(C45Classifier().fit(game.F, game.y).export_text())
    shown = [
        text if text in clinic.VALUES else "?"
        for text in live.locator("td:not(:last-child)").all_inner_texts()
    ]
    assert shown == game.F.astype(object).fillna("?").to_numpy().ravel().tolist()
    live.get_by_role("button", name="Start again").click()
    expect(live).to_contain_text(f"${buying_game.BUDGET} left")


def test_each_widget_starts_as_its_notebook_stored_it(site):
    """The book runs only part of a notebook, and must not leave out anything that matters."""
    for live in (live for live in controls.LIVE if not live.numbers):
        kept = "".join(output.data.get("text/html", "") for output in live.cell.outputs)
        states = json.loads((site / "states" / live.script).read_text()[len("play(") : -len(");")])
        start = ",".join(str(control["start"]) for control in states.get("controls", [])) or "0"
        assert words(kept).endswith(words(states["views"][start])), live.script


def words(markup):
    return " ".join(re.sub(r"<[^>]*>", " ", markup).split())


def test_the_expected_utility_of_each_cell(page, site):
    live, (F, y) = widget(page, site, "melville/2a_expected_utility"), clinic.small_table()
    cells = [(row, feature) for row in F.index for feature in F if pd.isna(F.loc[row, feature])]
    scores = expected_utilities(F, y, cells, costs={"aches": 1, "fever": 1, "swab": 3})
    for (row, feature), score in zip(cells, scores, strict=True):
        live.locator("select").select_option(label=f"row {row}, {feature}")
        expect(live).to_contain_text(f"E = {score:.4f}")


def test_the_tree_with_unknown_values(page, site):
    live, vote = widget(page, site, "melville/2b_c45_unknown_values"), load_dataset("vote")
    rng = np.random.default_rng([0, 0])
    train = rng.random(len(vote.y)) < 0.7
    holed = vote.X.where(rng.random(vote.X.shape) < 0.44)
    slide(live, "percent known", 44)
    expect(live).to_contain_text(C45Classifier().fit(holed[train], vote.y[train]).export_text())


def test_the_dirichlet(page, site):
    live = widget(page, site, "kapoor/2a_model")
    slide(live, "plus", 10)
    slide(live, "minus", 2)
    expect(live).to_contain_text(f"with probability {11 / 14:.3f}")


def test_the_classifiers_budget(page, site):
    live = widget(page, site, "kapoor/2b_classifier")
    slide(live, "learning budget", 24)
    slide(live, "classifier budget", 2)
    expect(live).to_contain_text(priced_tree(24, 2)[0])
    slide(live, "learning budget", 1200)
    slide(live, "swab price", 1)
    expect(live).to_contain_text(priced_tree(1200, 2, swab=1)[0])


def test_taking_a_patient_through(page, site):
    live, heart, known = widget(page, site, "kapoor/2b_classifier", 1), load_dataset("heart"), {}
    classifier = BoundedActiveClassifier(7, costs=heart.costs, calibrate=False).fit(heart.X, heart.y)
    while test := classifier.next_test(known):
        known[test] = classifier.posterior_.domains[test].values[0]
        live.get_by_role("button", name=f"{test}: {known[test]}", exact=True).click()
    decision = classifier.decide(known)
    expect(live).to_contain_text(
        f"The answer is {decision.label}, with probability {decision.probability:.0%}"
    )
    live.get_by_role("button", name="New patient").click()
    expect(live).to_contain_text("Results: none yet")


def test_the_policy_stepper_ends_with_the_money(page, site):
    live = widget(page, site, "kapoor/3c_heuristics")
    live.locator("select").select_option(label="Biased Robin")
    live.get_by_role("button", name="Reset").click()
    for _ in range(7):
        live.get_by_role("button", name="Buy one more").click()
    expect(live.locator("rect")).to_have_count(7)
    news, _, upcoming = snapshot("biased_robin", 7)
    expect(live).to_contain_text(news)
    expect(live).to_contain_text(upcoming)
    live.locator("input").press("End")
    expect(live).to_contain_text("The budget is spent.")
    expect(live.locator("output")).to_have_text(str(len(clinic.shop("biased_robin", 40, seed=0).history)))


def test_table_1s_counts(page, site):
    live = widget(page, site, "kapoor/3b_table1")
    for label, value in {"b_L": 6, "features": 3, "values": 2}.items():
        slide(live, label, value)
    expect(live).to_contain_text(f"{math.comb(6 + 2 * 3 * 2, 6):,}")


@pytest.mark.parametrize("deck", DECKS)
def test_each_slide_fits_with_its_notes_on_the_screen_and_on_paper(page, site, deck):
    page.set_viewport_size(DESKTOP)
    page.goto((site / "slides" / f"{deck}.html").as_uri())
    page.keyboard.press("n")
    count = page.locator("section").count()
    assert count > 10
    for number in range(1, count + 1):
        shown = page.locator("section.current")
        expect(shown).to_have_attribute("data-number", f"{number} / {count}")
        assert shown.evaluate("s => s.scrollHeight <= s.clientHeight && s.scrollWidth <= s.clientWidth"), (
            number
        )
        expect(page.locator("aside.current p").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight"), number
        if "run again" in shown.inner_text():
            drawn = "i => Math.min(i.width, i.height * i.naturalWidth / i.naturalHeight)"
            assert shown.locator("img").evaluate(drawn) > 0.8 * shown.bounding_box()["width"], number
        page.keyboard.press("ArrowRight")
    assert len(PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages) == count


@pytest.mark.parametrize(("deck", "initial"), [("lecture1", "M"), ("lecture2", "K")])
def test_a_lecture_shows_every_statement_of_its_paper(page, site, deck, initial):
    page.goto((site / "slides" / f"{deck}.html").as_uri())
    cells, statements = page.locator("section td").all_text_contents(), stored.result("claims_parts")
    assert set(statements.claim[statements.id.str.startswith(initial)]) <= set(cells)


def test_the_next_slide_starts_at_its_top(page, site):
    page.set_viewport_size({"width": 375, "height": 150})  # too small for any slide with its notes
    page.goto((site / "slides/lecture1.html").as_uri() + "?notes")
    assert page.evaluate("scrollTo(0, 40), scrollY") == 40
    page.keyboard.press("PageDown")
    expect(page.locator("section.current")).to_have_attribute("data-number", re.compile("^2 /"))
    assert page.evaluate("scrollY") == 0


def test_the_speakers_window_and_the_rooms_follow_each_other_after_a_reload(page, site):
    page.goto((site / "slides/lecture1.html").as_uri())
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    notes, number = opened.value, 1
    for reloaded in (page, notes):
        reloaded.reload()
        for leader, follower in ((page, notes), (notes, page)):
            leader.keyboard.press("ArrowRight")
            number += 1
            expect(follower.locator("section.current")).to_have_attribute(
                "data-number", re.compile(f"^{number} /")
            )
