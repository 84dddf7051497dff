"""Decoding a picture, which Pillow does on the host."""

import io

import numpy as np

from ... import _core
from .._registry import Known, Tensor, choose, operator

_FORMATS = ("BMP", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP")


@operator("ImageDecoder")
def decode(stream: Known, *, pixel_format: str) -> Tensor:
    """What cannot be decoded gives an empty picture."""
    from PIL import Image

    mode, order = choose("pixel_format", pixel_format, {"RGB": ("RGB", 1), "BGR": ("RGB", -1), "Grayscale": ("L", 1)})
    try:
        with Image.open(io.BytesIO(stream.tobytes()), formats=_FORMATS) as image:
            pixels = np.atleast_3d(np.asarray(image.convert(mode)))
    except (OSError, ValueError, Image.DecompressionBombError):
        pixels = np.empty((0, 0, len(mode)), np.uint8)
    return _core.asarray(pixels[..., ::order])
