"""A Sphinx extension that writes what static/searchtools.js searches: the sections' text, and the glossary.

Sphinx's own index has no text in it, so a book on disk could show no excerpt, and it counts no words, so the
page that explains a term would rank with those that mention it.
"""

import html
import json
import posixpath
import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

GLOSSARY = "docs/glossary"
_index: dict[str, list[dict[str, Any]]] = {"sections": [], "glossary": []}


def _text(node: nodes.Node) -> str:
    """What a reader sees of ``node``, without its code and its subsections."""
    if isinstance(node, nodes.section | nodes.literal_block | nodes.math_block | nodes.image):
        return " "
    if isinstance(node, nodes.math):
        return re.sub(r"\\(math\w+|text)|[\\{}]", "", node.astext())
    if isinstance(node, nodes.raw):
        markup = re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", node.astext())
        return html.unescape(markup)
    if isinstance(node, nodes.Text):
        return node.astext()
    inner = "".join(map(_text, node.children))
    return inner if isinstance(node, nodes.Inline) else f" {inner} "


def _note_page(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for section in doctree.findall(nodes.section):
        title, *body = (node for node in section.children if not isinstance(node, nodes.section))
        _index["sections"].append(
            {
                "page": f"{page}.html",
                "anchor": section["ids"][0],
                "heading": _text(title).strip(),
                "text": " ".join("".join(map(_text, body)).split()),
                "code": " ".join(
                    code.astext() for node in body for code in node.findall(nodes.literal_block)
                ),
            }
        )
    for terms, meaning in doctree.findall(nodes.row) if page == GLOSSARY else []:
        link = meaning.next_node(nodes.reference)
        _index["glossary"].append(
            {
                "terms": [term.astext() for term in terms.findall(nodes.strong)],
                "meaning": meaning.astext().removesuffix(link.astext() if link else ""),
                "address": posixpath.normpath(f"docs/{link['refuri']}") if link else f"{GLOSSARY}.html",
            }
        )


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        (app.outdir / "searchindex.js").write_text(f"search({json.dumps(_index)});")


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", _note_page)
    app.connect("build-finished", _write_index)
