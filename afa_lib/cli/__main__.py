"""`python -m afa_lib.cli` is `afa`."""

from afa_lib.cli import main

main()
