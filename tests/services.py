"""What tests need of the machine. A missing program skips a test, except in CI, where it has to be there."""

import os
import sys

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed.")


def needs_posix(what):
    return pytest.mark.skipif(os.name != "posix", reason=f"needs {what}, which Windows lacks")


def needs_linux(what):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs {what}, which only Linux has")
