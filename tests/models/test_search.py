"""examples/search.py, with an encoder that only looks its words up."""

import runpy
import sys

import numpy as np
import onnx
from tokenizers import Tokenizer, models, pre_tokenizers

from support.engine import ROOT
from support.graphs import parse

ENCODER = """g (int64[n, m] input_ids, int64[n, m] attention_mask, int64[n, m] token_type_ids) => (last_hidden_state) {
    last_hidden_state = Gather(table, input_ids)
}"""


def test_it_ranks_sentences_by_their_words_and_not_their_padding(tmp_path, monkeypatch, capsys):
    words = ["[PAD]", "cat", "dog", "bird"]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "[PAD]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "onnx").mkdir()
    onnx.save(parse(ENCODER, table=np.eye(4, dtype="float32")), tmp_path / "onnx/model.onnx")
    (tmp_path / "text").write_text("bird\n" * 40 + "cat dog\n\ndog dog dog\n")
    monkeypatch.setattr(sys, "argv", ["search", "dog", f"--text={tmp_path}/text", f"--model={tmp_path}"])
    runpy.run_path(str(ROOT / "examples/search.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [" 1.000  dog dog dog", " 0.707  cat dog", " 0.000  bird"]
