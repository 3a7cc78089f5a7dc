import os
import subprocess
import sys

import numba

from afa_lib.jit import kernel

MODULE = """
from afa_lib.jit import kernel

@kernel(nogil=True)
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


def test_a_new_process_loads_the_compiled_kernel(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    command = [sys.executable, tmp_path / "module.py"]
    outputs = [subprocess.check_output(command, env=environment, text=True).split() for _ in range(2)]
    assert outputs == [["42", "0"], ["42", "1"]]


def test_a_kernel_compiles_when_there_is_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # without a file, numba finds no folder either
    compiled = kernel(namespace["double"])
    assert isinstance(compiled, numba.core.dispatcher.Dispatcher)
    assert compiled(21) == 42
