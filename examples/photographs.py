"""Reads and writes the examples' pictures. A file that cannot be used ends the program with the reason."""

from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

Pixels: TypeAlias = NDArray[np.float32]  # rows, columns, channels; from 0 to 1

SAMPLE = "skimage/data/astronaut.png"
SAMPLE_CREDIT = "Eileen Collins, by NASA (public domain), from scikit-image"


@dataclass
class Photograph:
    pixels: Pixels
    alpha: Image.Image | None = None
    deep: bool = False  # 16-bit greys
    colour_profile: bytes | None = None


def _decode(path: Path) -> Photograph:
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


def load(path: Path) -> Photograph:
    try:
        return _decode(path)
    except UnidentifiedImageError:
        raise SystemExit(f"cannot read {path}: it is not a picture in a format such as PNG, JPEG or TIFF") from None
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise SystemExit(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def save(pixels: Pixels, like: Photograph, path: Path) -> None:
    dtype = np.dtype("uint16" if like.deep else "uint8")
    levels = np.rint(np.clip(pixels, 0, 1) * np.iinfo(dtype).max).astype(dtype)
    image = Image.fromarray(levels[:, :, 0] if levels.shape[2] == 1 else levels)
    if like.alpha is not None:
        image.putalpha(like.alpha)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, icc_profile=like.colour_profile)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
    print(f"saved {path}")


def sample_path() -> Path:
    try:
        return Path(str(distribution("scikit-image").locate_file(SAMPLE)))
    except PackageNotFoundError:
        raise SystemExit("the sample photograph comes with scikit-image; install that, or name a picture") from None
