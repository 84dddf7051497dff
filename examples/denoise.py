"""Denoises a photograph with one function in plain NumPy, run on NumPy's arrays and on numfuse's."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from photographs import SAMPLE_CREDIT, load, sample_path, save
from timing import compare

SAMPLE_NOISE = 0.08


def denoise(image: Any, strength: float, steps: int) -> Any:
    """Total-variation denoising by Chambolle's projection, with edges that the channels share."""
    smooth, px, py = image, np.zeros_like(image), np.zeros_like(image)
    for _ in range(steps):
        dx = np.concatenate([smooth[:, 1:], smooth[:, -1:]], axis=1) - smooth
        dy = np.concatenate([smooth[1:], smooth[-1:]]) - smooth
        scale = 1 + 0.25 / strength * np.sqrt(np.sum(dx * dx + dy * dy, axis=2, keepdims=True))
        px = (px + 0.25 * dx) / scale
        py = (py + 0.25 * dy) / scale
        smooth = image + px + py
        smooth[:, 1:] -= px[:, :-1]
        smooth[1:] -= py[:-1]
    return np.clip(smooth, 0, 1)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="by default a sample, with noise added")
    parser.add_argument("--output", type=Path, default=Path("denoised.png"))
    parser.add_argument("--strength", type=float, default=0.1, help="more is smoother (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=50, help="(default: %(default)s)")
    options = parser.parse_args()
    if not (0 < options.strength < float("inf") and options.steps > 0):
        parser.error("--strength and --steps must be positive")
    return options


def main() -> None:
    options = parse_options()
    photograph = load(options.image or sample_path())
    pixels, pictures = photograph.pixels, {}
    if options.image is None:
        pixels = pixels + SAMPLE_NOISE * np.random.default_rng(0).standard_normal(pixels.shape, "float32")
        pictures[options.output.with_stem(f"{options.output.stem}-before")] = pixels
    print(options.image or f"{SAMPLE_CREDIT}, with noise added")
    print(f"{pixels.shape[1]} x {pixels.shape[0]} x {pixels.shape[2]} values, {options.steps} steps\n")

    pictures[options.output] = compare(lambda image: denoise(image, options.strength, options.steps), pixels)
    print()
    for target, picture in pictures.items():
        save(picture, photograph, target)


if __name__ == "__main__":
    main()
