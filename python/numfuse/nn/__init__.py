"""The layers of neural networks, as functions that fuse with the array code around them, forward and backward."""

from ._activations import erf, gelu
from ._convolution import conv, conv_input_grad, conv_weight_grad
from ._normalisation import batch_norm, layer_norm
from ._pooling import avg_pool, max_pool
from ._softmax import attention, cross_entropy, log_softmax, softmax

__all__ = [
    "attention",
    "avg_pool",
    "batch_norm",
    "conv",
    "conv_input_grad",
    "conv_weight_grad",
    "cross_entropy",
    "erf",
    "gelu",
    "layer_norm",
    "log_softmax",
    "max_pool",
    "softmax",
]
