"""The examples in the docs run as written, in order, in an empty folder."""

import re
import shlex
import sys
from pathlib import Path

import pytest

import afa_lib
from afa_lib.cli import main

DOCS = Path(__file__).resolve().parents[1] / "docs"


@pytest.mark.parametrize("page", ["own-data.md", "api.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"))
    assert sum(language == "python" for language, _, _ in blocks) >= 3
    namespace = {"__name__": "__main__"}
    for language, filename, source in blocks:
        if filename:
            Path(filename).write_text(source, encoding="utf-8")
        elif language == "python":
            exec(compile(source, page, "exec"), namespace)
        elif language == "sh":
            for command in source.splitlines():
                monkeypatch.setattr(sys, "argv", shlex.split(command))
                with pytest.raises(SystemExit) as ended:
                    main()
                assert ended.value.code == 0, command


def test_every_public_name_exists_and_is_on_the_api_page():
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    for name in afa_lib.__all__:
        assert callable(getattr(afa_lib, name)) and re.search(rf"`{name}\b", page), name
