"""A Sphinx extension that makes a search for a term of the glossary lead to the page that explains it."""

import posixpath
import re
from functools import cache

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from afa_lib.resources import ROOT


@cache
def explained_at() -> dict[str, str]:
    """The page of each term in bold. It is the first that the term's row links to, without its suffix."""
    pages: dict[str, str] = {}
    for terms, meaning in re.findall(
        r"(?m)^\| (\*\*.*?) \|(.*)", (ROOT / "docs/glossary.md").read_text("utf-8")
    ):
        link = re.search(r"\]\(([^)#]+)\.\w+[)#]", meaning)
        page = posixpath.normpath(f"docs/{link[1] if link else 'glossary'}")
        pages |= dict.fromkeys(re.findall(r"\*\*(.+?)\*\*", terms), page)
    return pages


def _add_terms(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx's search ranks a page's main index entries above its titles and its text."""
    terms = [term for term, page in explained_at().items() if page == app.env.docname]
    doctree.append(addnodes.index(entries=[("single", term, "", "main", None) for term in terms]))


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _add_terms)
