"""Each folder of src uses only those above it."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = ["core", "ops", "ir", "cpu cuda", "graph", "plan", "runtime", "array", "grad export", "nn", "api"]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer.split()}


def test_every_folder_has_a_place():
    assert {path.name for path in SOURCE.iterdir() if path.is_dir()} == set(DEPTH)


@pytest.mark.parametrize("folder", DEPTH)
def test_a_folder_includes_only_those_above_it(folder):
    allowed = {folder} | {other for other in DEPTH if DEPTH[other] < DEPTH[folder]}
    includes = [
        (path.name, first)
        for path in (SOURCE / folder).rglob("*.*")
        for first in re.findall(r'^\s*#\s*include\s*["<]([^/">]+)/', path.read_text(), re.MULTILINE)
    ]
    assert includes
    assert [(name, first) for name, first in includes if first in {*DEPTH, "..", "nanobind"} - allowed] == []
