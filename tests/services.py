"""Tests that need something installed skip without it, except in CI, where it has to be there."""

import os

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed.")
