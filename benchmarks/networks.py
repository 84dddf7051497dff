"""The networks that models.py times: where each comes from, and its inputs. ResNet-18 always has random weights."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import numpy as np

NETWORKS = ("minilm", "resnet18", "distilgpt2")
TOKENS = {"minilm": 128, "distilgpt2": 64}


def inputs(name: str, batch: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    if name == "resnet18":
        return {"image": rng.standard_normal((batch, 3, 224, 224), dtype="float32")}
    ids = rng.integers(1000, 30000, (batch, TOKENS[name]))
    if name == "distilgpt2":
        return {"input_ids": ids}
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def in_torch(name: str, random: bool) -> Any:
    """A module that takes the inputs in order and gives one tensor. Random weights are the same on each call."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    if name == "resnet18":
        sizes = {"depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512]}
        network = hf.ResNetForImageClassification(hf.ResNetConfig(layer_type="basic", num_labels=1000, **sizes))
    elif name == "distilgpt2" and random:
        network = hf.GPT2LMHeadModel(hf.GPT2Config(n_layer=6, use_cache=False))
    elif name == "distilgpt2":
        network = hf.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2", use_cache=False)
    else:
        config = hf.BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        network = hf.BertModel(config, add_pooling_layer=False)
    keywords = ["pixel_values"] if name == "resnet18" else list(inputs(name, 1))

    class FirstOutput(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = network

        def forward(self, *tensors: Any) -> Any:
            return self.network(**dict(zip(keywords, tensors, strict=True)))[0]

    return FirstOutput().eval()


def export(name: str, path: Path, random: bool) -> None:
    import torch

    examples = inputs(name, 2)
    free = {0: "batch"} if name == "resnet18" else {0: "batch", 1: "sequence"}
    torch.onnx.export(
        in_torch(name, random),
        tuple(map(torch.from_numpy, examples.values())),
        path,
        input_names=list(examples),
        output_names=["last_hidden_state" if name == "minilm" else "logits"],
        dynamic_shapes=(tuple(free for _ in examples),),
        external_data=False,
        verbose=False,
    )


def path_of(name: str, folder: Path, random: bool) -> Path:
    return folder / f"{name}{'_random' if random else ''}.onnx"


def provide(name: str, folder: Path, random: bool) -> None:
    path = path_of(name, folder, random)
    if path.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    if name == "minilm" and not random:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), unfinished)
    else:
        export(name, unfinished, random)
    unfinished.rename(path)
