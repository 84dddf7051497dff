"""Trains a small convolutional network on scikit-learn's handwritten digits, and plots its loss."""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import tqdm

import numfuse as nf
from numfuse import nn
from numfuse.random import Generator

CREDIT = "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak (UCI, CC BY 4.0)"
SHAPES = {"first": (16, 1, 3, 3), "second": (32, 16, 3, 3), "last": (10, 32 * 4 * 4)}
BATCH = 32
DROPOUT = 0.3
PEAK_RATE = 0.005

Weights = dict[str, tuple[nf.ndarray, nf.ndarray]]


def load() -> list[nf.ndarray]:
    """The images to train on and those that are held out, then the labels of each."""
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype(np.float32)
    parts = train_test_split(images, digits.target, test_size=0.25, random_state=0, stratify=digits.target)
    return [nf.asarray(part) for part in parts]


def new_weights(rng: Generator) -> Weights:
    return {
        name: (
            rng.standard_normal(shape, "float32") * math.sqrt(2 / math.prod(shape[1:])),
            nf.zeros(shape[0], "float32"),
        )
        for name, shape in SHAPES.items()
    }


def logits_of(weights: Weights, x: Any, dropout: Generator | None = None) -> Any:
    for w, b in (weights["first"], weights["second"]):
        x = nf.maximum(nn.conv(x, w, padding=1) + b[:, None, None], 0)
    x = nn.max_pool(x, 2).reshape(len(x), -1)
    if dropout is not None:
        x = nf.where(dropout.random(x.shape, "float32") < DROPOUT, 0, x / (1 - DROPOUT))
    w, b = weights["last"]
    return x @ w.T + b


class Trainer:
    """Adam. All its state is in arrays that a step updates in place, so `nf.fuse` can replay the whole step."""

    def __init__(self, rng: Generator, steps: int) -> None:
        self.rng = rng
        self.steps = steps
        self.weights = new_weights(rng)
        self.moments = {
            name: [(nf.zeros_like(w), nf.zeros_like(w)) for w in pair] for name, pair in self.weights.items()
        }
        self.clock = nf.zeros((), "float32")

    def loss(self, weights: Weights, images: nf.ndarray, labels: nf.ndarray) -> nf.ndarray:
        return nn.cross_entropy(logits_of(weights, images, self.rng), labels)

    @nf.fuse
    def step(self, images: nf.ndarray, labels: nf.ndarray) -> Any:
        loss, gradients = nf.value_and_grad(self.loss)(self.weights, images, labels)
        self.clock += 1
        unbiased = nf.sqrt(1 - 0.999**self.clock) / (1 - 0.9**self.clock)
        rate = PEAK_RATE * (1 - self.clock / self.steps) * unbiased
        for name, pair in self.weights.items():
            for w, g, (mean, square) in zip(pair, gradients[name], self.moments[name], strict=True):
                mean += 0.1 * (g - mean)
                square += 0.001 * (g * g - square)
                w -= rate * mean / (nf.sqrt(square) + 1e-8)
        return loss


def train(images: nf.ndarray, labels: nf.ndarray, epochs: int, seed: int) -> tuple[Weights, list[list[float]]]:
    """The weights, and the loss at each step of each epoch."""
    rng = nf.random.default_rng(seed)
    batches = len(images) // BATCH
    trainer = Trainer(rng, epochs * batches)
    losses = []
    with tqdm(range(epochs), unit="epoch") as progress:
        for _ in progress:
            order = rng.permutation(len(images))[: batches * BATCH].reshape(batches, BATCH)
            epoch = nf.stack([trainer.step(images[rows], labels[rows]) for rows in order])
            losses.append(epoch.tolist())
            progress.set_postfix(loss=f"{epoch.mean():.4f}")
    return trainer.weights, losses


def plot(losses: list[list[float]], accuracy: float, path: Path) -> None:
    by_step = np.array(losses)
    figure = Figure(figsize=(7, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(by_step.size) / by_step.shape[1], by_step.ravel(), color="0.75", lw=0.5, label="each step")
    axes.plot(np.arange(len(by_step)) + 0.5, by_step.mean(axis=1), marker=".", label="mean of the epoch")
    axes.set(xlabel="epoch", ylabel="cross-entropy in training", yscale="log", xlim=(0, len(by_step)))
    axes.set_title(f"Handwritten digits: {accuracy:.1%} of those held out are right")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("digits.png"), help="the plot (default: %(default)s)")
    parser.add_argument("--epochs", type=int, default=20, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    options = parser.parse_args()
    if options.epochs < 1 or options.seed < 0:
        parser.error("--epochs must be positive, and --seed not negative")
    if not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")
    return options


def main() -> None:
    options = parse_options()
    images, held_out, labels, answers = load()
    print(CREDIT)
    start = time.perf_counter()
    weights, losses = train(images, labels, options.epochs, options.seed)
    print(f"trained on {len(images)} digits in {time.perf_counter() - start:.1f} s on {images.device}")
    right = int((logits_of(weights, held_out).argmax(axis=1) == answers).sum())
    print(f"{right} of {len(answers)} held-out digits are right: {right / len(answers):.1%}")
    plot(losses, right / len(answers), options.output)
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
