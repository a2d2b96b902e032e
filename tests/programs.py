"""Programs that some tests need beside Python."""

import os
import shutil

import pytest


def require(name):
    """The program's path."""
    return shutil.which(name) or lacking(name)


def lacking(name):
    """Skips the test, except in CI, which installs them all."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"needs {name}")
