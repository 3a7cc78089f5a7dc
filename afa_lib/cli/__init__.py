"""The `afa` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys


def main() -> None:
    """Run `afa`. Bad input ends in one line that names the cause, not in a traceback."""
    from afa_lib.cli.commands import app

    # Windows gives redirected output a code page that has no ≤, nor most of the letters of users' data.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="afa")
    except BrokenPipeError:  # as in `afa list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError) as error:
        reason = str(error)
        if isinstance(error, OSError) and error.filename:
            reason = f"{error.filename}: {error.strerror}"
        sys.exit(f"afa: error: {' '.join(reason.splitlines())}")
