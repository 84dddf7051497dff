"""Finds the sentences that are nearest in meaning to a question, with the encoder all-MiniLM-L6-v2.

It needs `pip install 'numfuse[onnx]' huggingface_hub 'tokenizers>=1'`, and downloads the model (90 MB) once.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from tokenizers import Padding, Tokenizer, Truncation

import numfuse as nf

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
BATCH = 32
MOST_TOKENS = 256
SENTENCES = [
    "The dough must rise for an hour before it goes into the oven.",
    "Trains to the coast leave every twenty minutes.",
    "A kernel that reads its input once is limited by memory bandwidth.",
    "The kitten slept all afternoon on the windowsill.",
    "Interest rates were left unchanged by the central bank.",
    "Snow is expected in the hills overnight.",
    "She won the final in three sets.",
    "Jupiter has dozens of moons.",
]


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.model = nf.onnx.load(folder / "onnx" / "model.onnx")
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = Truncation(MOST_TOKENS)
        tokenizer.padding = Padding(pad_to_multiple_of=16)  # Few shapes, so that their plans are replayed.
        self.tokenizer = tokenizer.compile()

    def __call__(self, sentences: list[str]) -> nf.ndarray:
        """A unit vector for each."""
        return nf.concatenate([self._encode(sentences[at : at + BATCH]) for at in range(0, len(sentences), BATCH)])

    def _encode(self, sentences: list[str]) -> Any:
        tokens = self.tokenizer.encode_batch(sentences)
        ids = np.array([one.ids for one in tokens], np.int64)
        mask = np.array([one.attention_mask for one in tokens], np.int64)
        outputs = self.model.run({"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
        total = nf.where(mask[..., None] == 1, outputs["last_hidden_state"], 0).sum(axis=1)
        return total / nf.linalg.norm(total, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", default="How do I bake bread?")
    parser.add_argument("--text", type=Path, help="a file to search, with a sentence on each line")
    parser.add_argument("--model", type=Path, help="a folder with onnx/model.onnx and tokenizer.json, if not the hub's")
    parser.add_argument("--top", type=int, default=3)
    options = parser.parse_args()
    try:
        lines = options.text.read_text(errors="replace").splitlines() if options.text else SENTENCES
        if not (sentences := [line.strip() for line in lines if line.strip()]):
            raise ValueError(f"{options.text} has no text")
        files = ["onnx/model.onnx", "tokenizer.json"]
        encode = Encoder(options.model or Path(snapshot_download(REPOSITORY, allow_patterns=files)))
    except (OSError, ValueError) as error:
        raise SystemExit(f"search: {error}") from None
    scores = encode(sentences) @ encode([options.question])[0]
    for place in nf.argsort(-scores)[: options.top].tolist():
        print(f"{scores[place]:6.3f}  {sentences[place]}")


if __name__ == "__main__":
    main()
