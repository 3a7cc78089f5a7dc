"""What made a result: the version, the commit, and the software and hardware."""

import json
import os
import platform
import re
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import afa_lib
from afa_lib.resources import ROOT

_PACKAGES = "joblib matplotlib numba numpy pandas scikit-learn scipy seaborn"


@cache
def provenance() -> dict[str, Any]:
    """``version``, ``commit``, ``modified`` and ``environment``. Outside a clone, the middle two are None."""
    commit = git("rev-parse", "HEAD").decode().strip() or None
    changed = git("diff", "--name-only", "-z", "HEAD", "--", ":!figures").decode().split("\0")
    modified = any(map(_is_edited, filter(None, changed))) if commit else None
    return {"version": afa_lib.__version__, "commit": commit, "modified": modified, "environment": _machine()}


def git(*words: str) -> bytes:
    """What git prints in the checkout: nothing if it is no clone, or git is missing."""
    try:
        return subprocess.run(
            ["git", "--git-dir=.git", *words], cwd=ROOT, capture_output=True, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""


def _is_edited(file: str) -> bool:
    """Publishing stores outputs in the notebooks as it goes, so only their cells' text counts."""
    try:
        versions = (ROOT / file).read_bytes(), git("show", f"HEAD:{file}")
        now, committed = ([cell["source"] for cell in json.loads(text)["cells"]] for text in versions)
    except (OSError, ValueError, LookupError, TypeError):  # it is no notebook
        return True
    return list(map("".join, now)) != list(map("".join, committed))


def _machine() -> dict[str, Any]:
    import psutil

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "python": platform.python_version(),
        "packages": {package: version(package) for package in _PACKAGES.split()},
        "system": f"{platform.system()} {platform.machine()}",
        "processor": model[1] if model else platform.processor(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }
