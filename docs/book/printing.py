"""One PDF of the book: the site's pages joined into one, and printed by Chromium."""

import html
import io
import os
import posixpath
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

_ON_SCREEN_ONLY = "details.hide, .headerlink, .downloads, .toctree-wrapper, script, style"
_FOOTER = '<div style="font-size:9px;width:100%;text-align:center"><span class="pageNumber"></span></div>'
_BROWSERS = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "${HOME}/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "${PROGRAMFILES}/Google/Chrome/Application/chrome.exe",
    "${PROGRAMFILES(X86)}/Google/Chrome/Application/chrome.exe",
    "${LOCALAPPDATA}/Google/Chrome/Application/chrome.exe",
]


def chromium() -> str | None:
    """Chromium or Chrome, on the path or where macOS and Windows install it."""
    found = (shutil.which(os.path.expandvars(place)) for place in _BROWSERS)
    return next(filter(None, found), None)


def write_pdf(site: Path, files: Mapping[str, list[str]], browser: str) -> None:
    """Write ``site``/book.pdf. ``files`` gives the source files of each part."""
    parts = {part: [f"{posixpath.splitext(file)[0]}.html" for file in files[part]] for part in files}
    pages = ["index.html", *(page for part in parts.values() for page in part)]
    articles = {page: _article(site, page, pages) for page in pages}
    titles = {page: article.find_all("h1")[0].decode_contents() for page, article in articles.items()}
    for part, (first, *_) in parts.items():
        articles[first]["data-part"] = part
    cover, *chapters = map(str, articles.values())
    style = Path(__file__).with_name("print.css").read_text("utf-8")
    head = (
        '<!doctype html><html lang="en" data-theme="light"><meta charset="utf-8">'
        f"<title>{titles['index.html']}</title>"
        f'<link rel="stylesheet" href="_static/pygments.css"><style>{style}</style><body>'
    )
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=browser).new_page()

        def printed(numbers: Mapping[str, int], *, tagged: bool) -> bytes:
            joined = site / "print.html"
            joined.write_text(head + cover + _contents(parts, titles, numbers) + "".join(chapters), "utf-8")
            tab.goto(joined.resolve().as_uri(), timeout=0)
            joined.unlink()
            return tab.pdf(
                prefer_css_page_size=True,
                print_background=True,
                outline=tagged,
                tagged=tagged,
                display_header_footer=True,
                header_template="<span></span>",
                footer_template=_FOOTER,
            )

        # Chromium can't refer to a page's number, so a draft is printed to find the numbers.
        draft = PdfReader(io.BytesIO(printed(defaultdict(int), tagged=False)))
        (site / "book.pdf").write_bytes(printed(page_numbers(draft), tagged=True))


def page_numbers(pdf: PdfReader) -> dict[str, int]:
    """The page on which each link's target is, by its id."""
    places = pdf.named_destinations.items()
    return {unquote(name[1:]): (pdf.get_destination_page_number(place) or 0) + 1 for name, place in places}


def _contents(parts: Mapping[str, list[str]], titles: Mapping[str, str], numbers: Mapping[str, int]) -> str:
    lines = []
    for part, pages in parts.items():
        lines.append(f'<p class="part">{html.escape(part)}</p>')
        lines += [
            f'<a href="#{page}"><span>{titles[page]}</span><b>{numbers[page]}</b></a>' for page in pages
        ]
    return f'<article class="contents"><h1>Contents</h1>{"".join(lines)}</article>'


def _article(site: Path, page: str, pages: list[str]) -> Tag:
    """A page's text, with ids and links that still work once it is joined to the others."""
    whole = (site / page).read_text("utf-8")
    markup = whole[whole.index('<article class="bd-article"') : whole.rindex("</article>")]
    article = BeautifulSoup(markup, "html.parser").select("article")[0]

    def from_root(path: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page

    for element in article.select(_ON_SCREEN_ONLY):
        element.decompose()
    for solution in article.select("details"):
        solution["open"] = ""
    for element in article.select("[id]"):
        element["id"] = f"{page}:{element['id']}"
    article["id"] = page
    for picture in article.select("img"):
        picture["src"] = from_root(str(picture["src"]))
    for link in article.select("a[href]:not([href^='http'])"):
        path, _, anchor = str(link["href"]).partition("#")
        if from_root(path) in pages:
            link["href"] = f"#{from_root(path)}{anchor and f':{anchor}'}"
        else:  # it would name a file on the machine that built the book
            link.unwrap()
    return article
