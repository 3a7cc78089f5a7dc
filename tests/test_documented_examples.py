"""The examples in the docs run as written, in order, in an empty folder."""

import re
from pathlib import Path

import pytest

import afa_lib
from afa_lib import notebook

DOCS = Path(__file__).resolve().parents[1] / "docs"


@pytest.mark.parametrize("page", ["own-data.md", "api.md"])
def test_examples_run(page, run_examples):
    run_examples(DOCS / page)


def test_every_public_name_exists_and_is_on_the_api_page():
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    for name in afa_lib.__all__:
        assert callable(getattr(afa_lib, name)) and re.search(rf"`{name}\b", page), name
    assert [name for name in notebook.__all__ if not re.search(rf"[` ]{name}[(.`]", page)] == []
