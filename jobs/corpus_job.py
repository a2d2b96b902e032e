"""The entry point for `spark-submit`. It takes the arguments of `recorpus run`.

The corpus job runs in the submitted application. The rest of the run comes with it, because only
the process that holds the store may commit what Spark computes.
"""

import sys

from recorpus.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "run")
    main()
