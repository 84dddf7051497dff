"""examples/digits.py trains its network."""

import importlib
import re
import sys

import pytest

from support.engine import ROOT, settings


@pytest.fixture
def digits(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return importlib.import_module("digits")


def test_it_reads_98_percent_of_the_digits_that_it_has_not_seen(digits, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(sys, "argv", ["digits", f"--output={tmp_path / 'loss.png'}"])
    digits.main()
    right, count = map(int, re.search(r"(\d+) of (\d+) held-out", capsys.readouterr().out).groups())
    assert right >= 0.98 * count
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_the_weights_have_the_same_bits_at_any_thread_count(digits, monkeypatch):
    images, _, labels, _ = digits.load()
    monkeypatch.setattr(digits, "BATCH", 256)  # Enough work for several threads.

    def bits(threads):
        with settings(threads=threads):
            weights, _ = digits.train(images, labels, epochs=1, seed=0)
            return [array.tobytes() for pair in weights.values() for array in pair]

    assert bits(1) == bits(3)


def test_its_step_is_replayed(digits, monkeypatch):
    runs, logits_of = [], digits.logits_of
    monkeypatch.setattr(digits, "logits_of", lambda *args: runs.append(None) or logits_of(*args))
    images, _, labels, _ = digits.load()
    digits.train(images[:100], labels[:100], epochs=2, seed=0)
    assert len(runs) == 1
