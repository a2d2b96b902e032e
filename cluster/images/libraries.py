"""Print the project's dependencies without torch, of which each image has its own build."""

import re
import sys
import tomllib
from pathlib import Path

if __name__ == "__main__":
    for dependency in tomllib.loads(Path(sys.argv[1]).read_text())["project"]["dependencies"]:
        if not re.match(r"torch(?![\w-])", dependency):
            print(dependency)
