"""The folder that Sphinx reads: the notebooks and the manual, laid out as in the repository."""

import json
import posixpath
import re
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import nbformat

from afa_lib.resources import PUBLISHED, ROOT
from afa_lib.runner.catalogue import Notebook, bundled_notebooks
from docs.book import landing, stored
from docs.book.chapters import chapter
from docs.book.launch import Repository

EXTRA = "_extra"  # what is copied to the site as it is
# The sidebar. A file goes under the first pattern that it matches.
PARTS = {
    "Start": ["notebooks/00_*.ipynb"],
    "Melville et al.": ["notebooks/melville/*.ipynb"],
    "Kapoor & Greiner": ["notebooks/kapoor/*.ipynb"],
    "What replicates": ["notebooks/99_*.ipynb"],
    "Beyond the papers": ["notebooks/beyond/*.ipynb"],
    "Using it": [f"docs/{page}.md" for page in ("installing", "running", "own-data", "api", "formats")],
    "Teaching": ["docs/teaching.md", "afa_lib/**/handout.md"],
    "Reference": ["docs/glossary.md", "docs/choices.md", "docs/results.md", "docs/*.md", "data/README.md"],
}
_CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|(!?)\[((?:[^\[\]`]|`[^`]*`)*)\]\(([^)\s]+)\)", re.S)


def contents() -> dict[str, list[str]]:
    """Each part's files, in reading order."""
    part_of: dict[str, str] = {}
    for title, patterns in PARTS.items():
        for path in (path for pattern in patterns for path in sorted(ROOT.glob(pattern))):
            part_of.setdefault(path.relative_to(ROOT).as_posix(), title)
    return {title: [file for file in part_of if part_of[file] == title] for title in PARTS}


def stage(source: Path, repository: Repository | None, *, with_pdf: bool) -> None:
    """Fill ``source``."""
    parts, extra = contents(), source / EXTRA
    files = [file for part in parts.values() for file in part]
    shutil.copytree(PUBLISHED, extra / "figures")
    linked = partial(_linked, pages=set(files), source=source, repository=repository)

    for file in files:
        (source / file).parent.mkdir(parents=True, exist_ok=True)
        if file.endswith(".md"):
            # The manual names a listing's file after its language, which MyST would take for a directive's.
            text = re.sub(r"(?m)^```(?:csv|(\w+)) \S+$", r"```\1", (ROOT / file).read_text("utf-8"))
            (source / file).write_text(linked(text, page=file), "utf-8")
    for entry in bundled_notebooks():
        file = f"notebooks/{entry.name}.ipynb"
        nbformat.write(chapter(entry, repository, partial(linked, page=file)), source / file)
        _offer(entry, extra / "originals" / f"{entry.name}.ipynb")

    landing.draw(extra / "problem.png")
    template = Path(__file__).with_name("index.md").read_text("utf-8")
    index = stored.filled_in(template, parts=parts, repository=repository, with_pdf=with_pdf)
    (source / "index.md").write_text(linked(index, page="index.md"), "utf-8")


def _offer(entry: Notebook, copy: Path) -> None:
    """Copy a notebook for download, and again as the script that static/book.js needs on a disk."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(entry.path, copy)
    arguments = json.dumps([copy.name, entry.path.read_bytes().decode()])
    copy.with_suffix(".ipynb.js").write_text(f"save(...{arguments});")


def _linked(text: str, *, page: str, pages: set[str], source: Path, repository: Repository | None) -> str:
    """``text`` with each of its links leading to something that the site has, or to the repository."""

    def rewritten(link: re.Match[str]) -> str:
        is_picture, words, target = link.groups()
        if target is None or re.match(r"\w+:", target):
            return link[0]
        path, mark, anchor = target.partition("#")
        file = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
        if file in pages:  # Jupyter keeps a heading's capitals and punctuation in its anchor
            slug = re.sub(r"[^\w-]", "", unquote(anchor).lower())
            return f"[{words}]({path}{mark}{slug})"
        if not (ROOT / file).exists():  # Sphinx will list it among the faults
            return link[0]
        if is_picture:
            (source / file).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / file, source / file)
            return link[0]
        if (source / EXTRA / file).is_file():
            return f'<a {"" if file.endswith(".png") else "download "}href="{path}">{words}</a>'
        return f"[{words}]({repository.file(file)})" if repository else words

    return _CODE_OR_LINK.sub(rewritten, text.replace(r"<span>\$</span>", r"\$"))
