import pytest

from afa_lib import read_table


@pytest.fixture
def read(tmp_path):
    """Saves a table, and any price list or penalties, and reads them."""

    def read(content, *, name="table.csv", target="outcome", prices=None, mistakes=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        for option, file, text in [("costs", "prices.csv", prices), ("penalties", "mistakes.csv", mistakes)]:
            if text is not None:
                options[option] = tmp_path / file
                options[option].write_text(text, encoding="utf-8")
        return read_table(tmp_path / name, target=target, **options)

    return read
