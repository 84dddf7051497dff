"""The three passes of a convolution by their definition, and the layers that they are tried on."""

from dataclasses import dataclass

import numpy as np

import numfuse as nf


@dataclass(frozen=True)
class Layer:
    x_shape: tuple
    w_shape: tuple
    stride: object = 1
    padding: object = 0
    dilation: object = 1
    groups: int = 1

    @property
    def options(self):
        return {name: getattr(self, name) for name in ("stride", "padding", "dilation", "groups")}

    @property
    def axes(self):
        """The stride, dilation and pair of paddings of each spatial axis."""
        rank = len(self.x_shape) - 2
        spread = [each if np.iterable(each) else [each] * rank for each in (self.stride, self.dilation, self.padding)]
        return [(s, d, tuple(np.broadcast_to(p, 2))) for s, d, p in zip(*spread, strict=True)]

    @property
    def y_shape(self):
        sizes = zip(self.x_shape[2:], self.w_shape[2:], self.axes, strict=True)
        extents = (int(n + sum(p) - d * (k - 1) - 1) // s + 1 for n, k, (s, d, p) in sizes)
        return (self.x_shape[0], self.w_shape[0], *extents)

    def sample(self, dtype, *, whole=False):
        """x, w and dy. Sums of whole numbers are exact in any order."""
        rng = np.random.default_rng(0)
        draw = (lambda shape: rng.integers(-2, 3, shape)) if whole else (lambda shape: rng.uniform(-1, 1, shape))
        return [draw(shape).astype(dtype) for shape in (self.x_shape, self.w_shape, self.y_shape)]

    def run(self, x, w, dy):
        return [
            nf.nn.conv(x, w, **self.options),
            nf.nn.conv_input_grad(dy, w, self.x_shape, **self.options),
            nf.nn.conv_weight_grad(x, dy, self.w_shape, **self.options),
        ]

    def define(self, x, w, dy):
        """y, dx and dw in float64, one tap at a time."""
        x = np.pad(x.astype(float), [(0, 0), (0, 0), *(p for _, _, p in self.axes)])
        y, dx, dw = np.zeros(self.y_shape), np.zeros(x.shape), np.zeros(self.w_shape)

        def grouped(images):
            return images.reshape(len(images), self.groups, images.shape[1] // self.groups, -1)

        dy = grouped(dy.astype(float))
        for tap in np.ndindex(self.w_shape[2:]):
            places = zip(tap, y.shape[2:], self.axes, strict=True)
            window = (..., *(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, (s, d, _) in places))
            weights = w[..., *tap].astype(float).reshape(self.groups, -1, w.shape[1])
            y += (weights @ grouped(x[window])).reshape(y.shape)
            dx[window] += (weights.mT @ dy).reshape(dx[window].shape)
            dw[..., *tap] = (dy @ grouped(x[window]).mT).sum(axis=0).reshape(w.shape[:2])
        inside = (slice(p[0], p[0] + n) for n, (_, _, p) in zip(self.x_shape[2:], self.axes, strict=True))
        return [y, dx[..., *inside], dw]


LAYERS = {
    "line": Layer((3, 4, 20), (6, 4, 5), stride=2, padding=2),
    "three_by_three": Layer((4, 8, 12, 11), (16, 8, 3, 3), padding=1),
    "first": Layer((2, 3, 17, 17), (8, 3, 7, 7), stride=2, padding=3),
    "pointwise": Layer((4, 16, 5, 5), (8, 16, 1, 1)),
    "pointwise_strided": Layer((2, 24, 9, 8), (20, 24, 1, 1), stride=2),
    "pointwise_tiny_images": Layer((3, 70, 3, 3), (50, 70, 1, 1), stride=2),
    "depthwise_dilated": Layer((2, 22, 10, 10), (22, 1, 3, 3), padding=2, dilation=2, groups=22),
    "depthwise_doubling": Layer((2, 9, 8, 7), (18, 1, 3, 3), stride=2, padding=1, groups=9),
    "volume": Layer((2, 4, 5, 6, 7), (10, 2, 3, 3, 3), padding=1, groups=2),
    "uneven": Layer((2, 5, 9, 10), (7, 5, 3, 2), stride=(2, 3), padding=((0, 3), (2, 0)), dilation=(2, 1)),
    "mostly_padding": Layer((2, 4, 2, 3), (5, 4, 2, 2), padding=4),
    "one_picture": Layer((1, 1, 40, 45), (1, 1, 5, 4), padding=2),
    "long_filter": Layer((1, 2, 1500), (5, 2, 700)),
    "many_channels": Layer((2, 300, 4, 5), (270, 300, 1, 2)),
    "many_positions": Layer((5, 40, 33, 31), (20, 40, 3, 3), padding=1),
}

ORDERS = {
    "channels_first": lambda rank: [*range(rank)],
    "channels_last": lambda rank: [0, *range(2, rank), 1],
    "batch_last": lambda rank: [*range(1, rank), 0],
}


def stored(array, order):
    """A computed copy whose axes lie in memory in `order`, slowest first."""
    copy = nf.array(np.ascontiguousarray(array.transpose(order)))
    nf.eval(copy)
    return copy.transpose(np.argsort(order).tolist())
