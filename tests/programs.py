"""Programs that some tests need beside Python."""

import os
import shutil

import pytest


def require(name):
    """The program's path. Without it a test is skipped, except in CI, which installs them all."""
    if path := shutil.which(name):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"needs {name}")
