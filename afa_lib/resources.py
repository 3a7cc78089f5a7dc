"""Where the data and the notebooks live: inside an installed wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "_bundled"

IN_CHECKOUT = not _BUNDLED.is_dir()
ROOT = _PACKAGE.parent if IN_CHECKOUT else _BUNDLED
DATA = ROOT / "data"
NOTEBOOKS = ROOT / "notebooks"
