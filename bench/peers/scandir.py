"""The least that an idle run must do: list a folder and stat each file. Prints how many."""

import os
import sys

folders, files = [sys.argv[1]], 0
while folders:
    for entry in os.scandir(folders.pop()):
        if entry.is_dir():
            folders.append(entry.path)
        else:
            entry.stat()
            files += 1
print(files)
