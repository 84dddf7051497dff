"""Denoises a photograph with one function in plain NumPy, run on NumPy's arrays and on numfuse's."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

import numfuse as nf

Pixels: TypeAlias = NDArray[np.float32]  # rows, columns, channels; from 0 to 1

SAMPLE = "skimage/data/astronaut.png"
SAMPLE_CREDIT = "Eileen Collins, by NASA (public domain), from scikit-image"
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


@dataclass
class Photograph:
    pixels: Pixels
    alpha: Image.Image | None = None
    deep: bool = False  # 16-bit greys
    colour_profile: bytes | None = None


def load(path: Path) -> Photograph:
    with Image.open(path) as stored:
        image = ImageOps.exif_transpose(stored)
        profile = None if image.mode == "CMYK" else image.info.get("icc_profile")
        if image.mode == "F" or image.mode.startswith("I"):
            greys = np.nan_to_num(np.asarray(image, "float32"))[:, :, None]
            white = max(greys.max(), 1 if image.mode == "F" else 65535)
            return Photograph(np.asarray(greys / white, np.float32), None, True, profile)
        alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
        values = np.atleast_3d(np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")))
        return Photograph(np.asarray(values / 255, np.float32), alpha, False, profile)


def save(pixels: Pixels, like: Photograph, path: Path) -> None:
    dtype = np.dtype("uint16" if like.deep else "uint8")
    levels = np.rint(np.clip(pixels, 0, 1) * np.iinfo(dtype).max).astype(dtype)
    image = Image.fromarray(levels[:, :, 0] if levels.shape[2] == 1 else levels)
    if like.alpha is not None:
        image.putalpha(like.alpha)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, icc_profile=like.colour_profile)


def sample_path() -> Path:
    try:
        return Path(str(distribution("scikit-image").locate_file(SAMPLE)))
    except PackageNotFoundError:
        raise SystemExit("the sample photograph comes with scikit-image; install that, or name a picture") from None


def timed(call: Callable[[], Pixels]) -> tuple[Pixels, str]:
    """The result, and the times of the first call and of the best one, as columns."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 5:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, f"{times[0] * 1e3:12.0f}{min(times) * 1e3:12.0f}"


def run_on_numfuse(device: nf.device, pixels: Pixels, want: Pixels, options: argparse.Namespace) -> Pixels:
    def call() -> Pixels:
        return nf.asnumpy(denoise(nf.array(pixels, device=device), options.strength, options.steps))

    result, times = timed(call)
    with nf.profile() as profile:
        call()
    print(f"{f'numfuse on {device}':20}{times}{len(profile.kernels):10}{np.abs(result - want).max():22.2g}")
    return result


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
    path = options.image or sample_path()
    try:
        photograph = load(path)
    except UnidentifiedImageError:
        raise SystemExit(f"cannot read {path}: it is not a picture in a format such as PNG, JPEG or TIFF") from None
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SystemExit(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None

    pixels, pictures = photograph.pixels, {}
    if options.image is None:
        pixels = pixels + SAMPLE_NOISE * np.random.default_rng(0).standard_normal(pixels.shape, "float32")
        pictures[options.output.with_stem(f"{options.output.stem}-before")] = pixels
    print(options.image or f"{SAMPLE_CREDIT}, with noise added")
    print(f"{pixels.shape[1]} x {pixels.shape[0]} x {pixels.shape[2]} values, {options.steps} steps\n")

    print(f"{'':20}{'first (ms)':>12}{'best (ms)':>12}{'kernels':>10}{'largest difference':>22}")
    want, times = timed(lambda: denoise(pixels, options.strength, options.steps))
    print(f"{'NumPy':20}{times}")
    for device in nf.devices()[:2]:
        pictures[options.output] = run_on_numfuse(device, pixels, want, options)

    print()
    for target, picture in pictures.items():
        try:
            save(picture, photograph, target)
        except (OSError, ValueError) as error:
            raise SystemExit(f"cannot write {target}: {getattr(error, 'strerror', None) or error}") from None
        print(f"saved {target}")


if __name__ == "__main__":
    main()
