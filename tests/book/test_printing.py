import pytest

pytest.importorskip("myst_nb")

from docs.book import printing


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("PROGRAMFILES", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES(X86)", "Google/Chrome/Application/chrome.exe"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
    ],
)
def test_chrome_is_found_off_the_path(variable, place, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    if printing.chromium():
        pytest.skip("this machine has Chrome in one of those places")
    (chrome := tmp_path / place).parent.mkdir(parents=True)
    chrome.touch(mode=0o755)
    monkeypatch.setenv(variable, str(tmp_path))
    assert printing.chromium() == str(chrome)
