import pandas as pd

from afa_lib.companion import own_job


def test_a_sheet_that_the_reader_filled_in_is_the_one_that_is_used(tmp_path):
    path = own_job.form(tmp_path / "clinic/table.csv", "age,ill\n,yes\n")
    path.write_text("age,ill\n61,yes\n")
    assert own_job.form(path, "age,ill\n,yes\n").read_text() == "age,ill\n61,yes\n"


def test_a_result_never_replaces_another_and_is_saved_once(tmp_path):
    lists = [pd.DataFrame({"row": [name]}) for name in ("=A1", "P2", "=A1")]
    paths = [own_job.keep(tmp_path / "list.csv", cells) for cells in lists]
    assert [path.name for path in paths] == ["list.csv", "list-2.csv", "list.csv"]
    assert paths[0].read_text() == "row\n'=A1\n"
