"""Learning when feature values cost money. docs/api.md describes these names, and docs/layout.md the code."""

import time

import lazy_loader

__version__ = "1.1.0"
_imported_at = time.time()  # source that is newer than this may not be the code that is running

# __init__.pyi lists the names. They load on first use, so that `afa --help` does not wait for numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
