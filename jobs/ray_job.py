"""The entry point for `ray job submit`. It takes the arguments of `recorpus run`."""

import io
import sys
from contextlib import redirect_stdout

from recorpus.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "run")
    # Ray keeps both streams in one log, and a scheduler looks for the report at its end.
    results = io.StringIO()
    try:
        with redirect_stdout(results):
            main()
    finally:
        print(results.getvalue(), end="", flush=True)
