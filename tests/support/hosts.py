"""Network namespaces, so that nothing which a test starts can reach another machine."""

import shutil
import subprocess

import pytest


def loopback_only():
    """The words that run a command in a network namespace of its own."""
    if shutil.which("unshare") is None:
        pytest.skip("this is run only in a network namespace, and there is no `unshare` here")
    for words in (["unshare", "--net"], ["unshare", "--net", "--map-root-user"]):
        tried = subprocess.run([*words, "true"], capture_output=True, text=True)
        if tried.returncode == 0:
            return words
    pytest.skip(f"this needs a network namespace, and none can be made: {tried.stderr}")
