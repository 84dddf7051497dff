"""Only a whole race replaces the results that the README's chart is drawn from."""

import importlib
import json
import shutil
from xml.etree import ElementTree

import pytest

from support.engine import ROOT


@pytest.fixture
def race(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("race")


@pytest.fixture
def report(race):
    report = {name: {key: {"steady": 0.002} for key in race.WORKLOADS} for name in race.CHARTED["cpu"]}
    report["jax.jit"]["softmax"] = {"error": "refused"}
    return report


def test_a_part_of_the_race_is_not_the_whole(race, report):
    size = race.SIZES["cpu"]
    assert race.is_whole_race(report, "cpu", size)
    assert not race.is_whole_race(report, "cpu", size // 2)
    assert not race.is_whole_race({name: {"chain": cells["chain"]} for name, cells in report.items()}, "cpu", size)
    assert not race.is_whole_race({"numfuse": report["numfuse"]}, "cpu", size)
    assert not race.is_whole_race(report | {"numfuse": report["jax.jit"]}, "cpu", size)


def test_a_race_replaces_the_results_of_its_own_device_and_is_drawn(race, report, tmp_path):
    results = shutil.copy(race.RESULTS, tmp_path / "race.json")
    race.save_results(report, "cpu", results)
    saved = json.loads(results.read_text())
    assert saved["cuda"] == json.loads(race.RESULTS.read_text())["cuda"]
    assert saved["cpu"]["microseconds"]["softmax"] == dict.fromkeys(
        ["numpy", "torch", "torch.compile", "numfuse"], 2000
    )

    importlib.import_module("chart").draw(results, tmp_path / "race.svg")
    assert ElementTree.parse(tmp_path / "race.svg").getroot().tag.endswith("svg")
    assert saved["cpu"]["machine"] in (tmp_path / "race.svg").read_text()
