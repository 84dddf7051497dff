"""Reduces a photograph to a few colours by k-means in plain NumPy, run on NumPy's arrays and on numfuse's."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from photographs import SAMPLE_CREDIT, load, sample_path, save
from timing import compare


def nearest(points: Any, centres: Any) -> Any:
    offsets = points[:, None] - centres
    return np.argmin(np.sum(offsets * offsets, axis=2), axis=1)


def quantise(image: Any, colours: int, steps: int) -> Any:
    """Lloyd's algorithm, from pixels that are evenly spaced in order of brightness."""
    points = image.reshape(-1, image.shape[-1])
    by_brightness = np.argsort(points.sum(axis=1), kind="stable")
    centres = points[by_brightness[(2 * np.arange(colours) + 1) * len(points) // (2 * colours)]]
    for _ in range(steps):
        labels = nearest(points, centres)
        totals = np.zeros_like(centres, dtype=np.float64)
        np.add.at(totals, labels, points.astype(np.float64))
        counts = np.bincount(labels, minlength=colours)[:, None]
        centres = np.where(counts > 0, totals / np.maximum(counts, 1), centres).astype(points.dtype)
    return centres[nearest(points, centres)].reshape(image.shape)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="by default a sample")
    parser.add_argument("--output", type=Path, default=Path("quantised.png"))
    parser.add_argument("--colours", type=int, default=16, help="(default: %(default)s)")
    parser.add_argument("--steps", type=int, default=10, help="(default: %(default)s)")
    options = parser.parse_args()
    if options.colours < 1 or options.steps < 1:
        parser.error("--colours and --steps must be positive")
    return options


def main() -> None:
    options = parse_options()
    photograph = load(options.image or sample_path())
    rows, columns, _ = photograph.pixels.shape
    print(options.image or SAMPLE_CREDIT)
    print(f"{columns} x {rows} pixels, {options.colours} colours, {options.steps} steps\n")
    result = compare(lambda image: quantise(image, options.colours, options.steps), photograph.pixels)
    print()
    save(result, photograph, options.output)


if __name__ == "__main__":
    main()
