"""The layers and networks that training.py times, each written as a user of PyTorch and of numfuse would."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

RATE, MOMENTUM = 0.01, 0.9
NOISE = np.random.default_rng(0).standard_normal(1_000_003, dtype="float32")


def noise(shape: tuple[int, ...], start: int, scale: float = 1) -> np.ndarray:
    return np.resize(np.roll(NOISE, -start) * np.float32(scale), shape)


def filters(*shape: int) -> np.ndarray:
    return noise(shape, sum(shape), np.sqrt(2 / np.prod(shape[1:])))


@dataclass(frozen=True)
class Layer:
    """Its three passes, each with the steps that a bias and a ReLU bring to it."""

    size: int
    inputs: int
    outputs: int
    taps: int = 1
    stride: int = 1

    def __str__(self) -> str:
        return f"{self.size}px-{self.inputs}-{self.outputs}-{self.taps}x{self.taps}" + "-s2" * (self.stride == 2)

    def arrays(self, batch: int) -> list[np.ndarray]:
        x = noise((batch, self.inputs, self.size, self.size), 1000)
        dy = noise((batch, self.outputs, self.size // self.stride, self.size // self.stride), 2000)
        return [x, filters(self.outputs, self.inputs, self.taps, self.taps), noise((self.outputs,), 3000), dy]

    def in_torch(self, torch: Any) -> dict[str, Callable[..., Any]]:
        stride, padding = [self.stride] * 2, [self.taps // 2] * 2

        def backward(x: Any, w: Any, dy: Any, wanted: list[bool]) -> Any:
            return torch.ops.aten.convolution_backward(
                dy, x, w, [len(w)], stride, padding, [1, 1], False, [0, 0], 1, wanted
            )

        return {
            "forward": lambda x, w, b, dy: [torch.conv2d(x, w, b, stride, padding).relu_()],
            "input": lambda x, w, b, dy: [
                torch.ops.aten.threshold_backward(backward(x, w, dy, [True, False, False])[0], x, 0)
            ],
            "weight": lambda x, w, b, dy: backward(x, w, dy, [False, True, True])[1:],
        }

    def in_numfuse(self, nf: Any) -> dict[str, Callable[..., Any]]:
        window = {"stride": self.stride, "padding": self.taps // 2}
        return {
            "forward": lambda x, w, b, dy: [nf.maximum(nf.nn.conv(x, w, **window) + b[:, None, None], 0)],
            "input": lambda x, w, b, dy: [nf.where(x > 0, nf.nn.conv_input_grad(dy, w, x.shape, **window), 0)],
            "weight": lambda x, w, b, dy: [nf.nn.conv_weight_grad(x, dy, w.shape, **window), dy.sum(axis=(0, 2, 3))],
        }


def resnet50_layers() -> Iterator[Layer]:
    """The 23 distinct shapes, with the stride in each stage's 3x3 layer as torchvision has it."""
    yield Layer(224, 3, 64, 7, 2)
    yield from [Layer(56, 64, 64), Layer(56, 64, 64, 3), Layer(56, 64, 256), Layer(56, 256, 64)]
    for size, width in [(28, 128), (14, 256), (7, 512)]:
        yield Layer(2 * size, 2 * width, width)
        yield Layer(2 * size, width, width, 3, 2)
        yield Layer(2 * size, 2 * width, 4 * width, 1, 2)
        yield from [Layer(size, width, 4 * width), Layer(size, 4 * width, width), Layer(size, width, width, 3)]


@dataclass(frozen=True)
class Functions:
    """What a network needs of a library."""

    conv: Callable[..., Any]
    norm: Callable[..., Any]
    relu: Callable[..., Any]
    linear: Callable[..., Any]
    loss: Callable[..., Any]


def torch_functions(torch: Any) -> Functions:
    nn = torch.nn.functional
    return Functions(
        lambda x, w, stride: nn.conv2d(x, w, stride=stride, padding=w.shape[-1] // 2),
        lambda x, scale, shift: nn.batch_norm(x, None, None, scale, shift, training=True),
        nn.relu,
        nn.linear,
        nn.cross_entropy,
    )


def numfuse_functions(nf: Any) -> Functions:
    return Functions(
        lambda x, w, stride: nf.nn.conv(x, w, stride=stride, padding=w.shape[-1] // 2),
        nf.nn.batch_norm,
        lambda x: nf.maximum(x, 0),
        lambda x, w, b: x @ w.T + b,
        nf.nn.cross_entropy,
    )


class ResNet:
    """ResNet-14 on images of 32 by 32: three stages of two blocks, with batch normalisation."""

    BLOCKS = tuple(pairwise([32, 32, 32, 64, 64, 128, 128]))
    SAMPLE = (3, 32, 32)

    def parameters(self) -> list[np.ndarray]:
        shapes = [(32, 3, 3, 3)]
        for inputs, outputs in self.BLOCKS:
            shapes += [(outputs, inputs, 3, 3), (outputs, outputs, 3, 3)] + [(outputs, inputs, 1, 1)] * (
                inputs < outputs
            )
        layers = [(filters(*shape), np.ones(shape[0], "float32"), np.zeros(shape[0], "float32")) for shape in shapes]
        return [*(array for layer in layers for array in layer), filters(10, 128), np.zeros(10, "float32")]

    def loss(self, f: Functions, parameters: list[Any], x: Any, labels: Any) -> Any:
        rest = list(parameters)

        def layer(x: Any, stride: int = 1) -> Any:
            return f.norm(f.conv(x, rest.pop(0), stride), rest.pop(0), rest.pop(0))

        x = f.relu(layer(x))
        for inputs, outputs in self.BLOCKS:
            branch = layer(f.relu(layer(x, outputs // inputs)))
            x = f.relu(branch + (layer(x, 2) if inputs < outputs else x))
        return f.loss(f.linear(x.mean((2, 3)), *rest), labels)


class Mlp:
    """Three hidden layers of 1,024."""

    SAMPLE = (784,)

    def parameters(self) -> list[np.ndarray]:
        layers = [(filters(n, m), np.zeros(n, "float32")) for m, n in pairwise([784, 1024, 1024, 1024, 10])]
        return [array for layer in layers for array in layer]

    def loss(self, f: Functions, parameters: list[Any], x: Any, labels: Any) -> Any:
        for i in range(0, len(parameters) - 2, 2):
            x = f.relu(f.linear(x, *parameters[i : i + 2]))
        return f.loss(f.linear(x, *parameters[-2:]), labels)


Network = ResNet | Mlp


def network_arrays(network: Network, batch: int) -> list[np.ndarray]:
    return [noise((batch, *network.SAMPLE), 1000), np.arange(batch) % 10, *network.parameters()]


def torch_step(torch: Any, prepare: Callable[..., Any], network: Network, arrays: list[Any]) -> Callable[[], Any]:
    """One step of gradient descent with momentum. It gives the loss and the first layer's new velocity."""
    x, labels, *parameters = arrays
    functions = torch_functions(torch)
    optimiser = torch.optim.SGD([each.requires_grad_() for each in parameters], RATE, MOMENTUM, fused=True)
    find_loss = prepare(lambda: network.loss(functions, parameters, x, labels))

    def step() -> list[Any]:
        loss = find_loss()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return [loss.detach(), optimiser.state[parameters[0]]["momentum_buffer"]]

    return step


def numfuse_step(nf: Any, network: Network, arrays: list[Any]) -> Callable[[], Any]:
    x, labels, *parameters = arrays
    functions = numfuse_functions(nf)
    velocities = [nf.zeros_like(each) for each in parameters]

    @nf.fuse
    def step(x: Any, labels: Any) -> list[Any]:
        loss, gradients = nf.value_and_grad(lambda each: network.loss(functions, each, x, labels))(parameters)
        for parameter, velocity, gradient in zip(parameters, velocities, gradients, strict=True):
            velocity[...] = MOMENTUM * velocity + gradient
            parameter -= RATE * velocity
        return [loss, velocities[0]]

    return lambda: step(x, labels)
