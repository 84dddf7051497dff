"""Weights in each format that has been released keep opening."""

from pathlib import Path

import numpy as np

import numfuse as nf
from numfuse._export import headers
from support.commands import output
from support.exporting import call

# From `nf.export(lambda x: x * TABLE, (np.zeros(32, "float32"),), folder)`. Never write it again.
STORED = Path(__file__).with_name("weights") / "1.weights"
TABLE = np.arange(32, dtype="float32") / 4

MAIN = """
#include "support/weights.h"

int main(int, char** arguments) {
    float table[32];
    numfuse::support::read_weights(arguments[1], 0x3ae2654d4f864a14, table, sizeof(table));
    for (const float value : table) std::printf("%g ", value);
}
"""


def test_the_reader_of_exported_projects_opens_version_1(tmp_path):
    for name, text in (headers.included_by([MAIN]) | {"main.cpp": MAIN}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    output(call("c++", "-std=c++17", "-I.", "main.cpp", "-o", "main", cwd=tmp_path))
    assert list(map(float, output(call(tmp_path / "main", STORED)).split())) == TABLE.tolist()


def test_version_1_is_still_written_the_same(tmp_path):
    """But for the hash of the code, in bytes 16 to 24. A new format needs a new version, and a sample of its own."""
    nf.export(lambda x: x * TABLE, (np.zeros(32, "float32"),), tmp_path, name="scale")
    written, stored = (tmp_path / "scale.weights").read_bytes(), STORED.read_bytes()
    assert written[:16] + written[24:] == stored[:16] + stored[24:]
