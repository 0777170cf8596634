"""The command line. Only the parser is imported up front, so that `--help` answers at once."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from surveyml.cli.parser import parse
from surveyml.errors import Cancelled, InputError, enough_memory


def main(arguments: Sequence[str] | None = None) -> int:
    # The libraries' many objects last until the end, so searching them for garbage only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # On Windows a pipe or a file gets the local code page, which has no minus sign and few alphabets.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command, given = parse(sys.argv[1:] if arguments is None else arguments)
        if command not in ("inspect", "predict"):
            from surveyml.render import pictures

            pictures.warm_up()  # It takes about as long as the imports below, on another core.
        from surveyml.cli import commands

        with enough_memory():
            commands.COMMANDS.get(command, commands.analyse)(command, given)
    except InputError as error:
        from surveyml.render.blocks import printable

        print(f"surveyml: {printable(error)}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, Cancelled):
        print("surveyml: stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
