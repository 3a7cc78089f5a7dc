"""The compiled core of C4.5. Use it through :mod:`afa_lib.c45.tree`; docs/layout.md explains it."""
