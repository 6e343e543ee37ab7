"""Each name that the first release's manual showed is at its path, and takes the same arguments."""

import importlib
import inspect
import json

import pytest

from support.paths import SAMPLES

RELEASED = json.loads((SAMPLES / "released/names.json").read_text())


@pytest.mark.parametrize("module", RELEASED)
def test_a_module_keeps_its_names_and_their_arguments(module):
    for path, arguments in RELEASED[module].items():
        found = importlib.import_module(module)
        for name in path.split("."):
            found = getattr(found, name)
        if arguments:
            now = [
                name
                for name, parameter in inspect.signature(found).parameters.items()
                if name in arguments.split() or parameter.kind < parameter.VAR_POSITIONAL
            ]
            assert now[: len(arguments.split())] == arguments.split(), path
