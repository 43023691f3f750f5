"""Tests of what is installed. They build the project several times, so only scripts/test-install runs them."""

import os


def load_tests(loader, tests, pattern):
    return loader.discover(os.path.dirname(__file__), pattern) if os.environ.get("GPUPATH_INSTALL") else tests
