"""Exported products and convolutions. Their operands are whole numbers, so any order of a sum gives the same."""

import functools
import shutil
from pathlib import Path

import pytest

import numfuse as nf
from support.arrays import whole
from support.commands import output
from support.exporting import Cases, build, call

products = Cases()
everything = Cases()


def product(xp, a, b, weights):
    return a @ b, a @ xp.asarray(weights), a @ xp.asarray(weights.T.copy()).T, (b.T.copy() @ a.T).T


for name, (m, k, n), dtype in [
    ("small", (5, 7, 3), "float32"),
    ("whole_tiles", (24, 16, 64), "float32"),
    ("blocks", (151, 401, 275), "float32"),
    ("doubles", (13, 200, 21), "float64"),
]:
    ours = functools.partial(product, weights=whole((k, n), dtype, 2))
    products.add(name, ours, whole((m, k), dtype), whole((k, n), dtype, 1))


@products(whole((3, 9, 4, 8), "float32"), whole((3, 11, 4, 8), "float32", 1))
def stacks(xp, q, k):
    scores = q.transpose(0, 2, 1, 3) @ k.transpose(0, 2, 3, 1)
    return (
        scores,
        scores @ xp.asarray(whole((4, 11, 5), "float32")),
        scores[:, ::2] @ xp.asarray(whole((11, 6), "float32")),
    )


@products(whole((6, 70), "complex64"), whole((6, 9), "float16"), whole((25, 25), "int32"))
def other_dtypes(xp, z, h, i):
    return z.T @ z, h @ h.T, i @ i


def passes(xp, x, w, dy, weights, **options):
    channels_last = nf.moveaxis(nf.moveaxis(x, 1, -1).copy(), -1, 1)
    return (
        nf.nn.conv(x, w, **options),
        nf.nn.conv(channels_last, nf.asarray(weights), **options),
        nf.nn.conv_input_grad(dy, nf.asarray(weights), x.shape, **options),
        nf.nn.conv_weight_grad(x, dy, w.shape, **options),
    )


everything.cases |= products.cases
for name, x_shape, w_shape, dtype, options in [
    ("plain", (2, 3, 12, 11), (20, 3, 3, 3), "float32", {"padding": 1}),
    ("strided", (1, 2, 14, 9), (140, 2, 3, 2), "float32", {"stride": (2, 3), "padding": ((4, 0), (1, 2))}),
    ("grouped", (2, 6, 20), (4, 3, 3), "float64", {"groups": 2, "dilation": 2, "stride": 2}),
    ("depthwise", (2, 43, 5, 6), (43, 1, 3, 2), "float32", {"groups": 43, "padding": 1, "dilation": (1, 2)}),
    ("many_runs", (1, 1, 10, 10, 3), (2, 1, 9, 9, 2), "float16", {}),
]:
    x, w = whole(x_shape, dtype), whole(w_shape, dtype, 1)
    dy = whole(nf.nn.conv(x, w, **options).shape, dtype, 2)
    everything.add(name, functools.partial(passes, weights=whole(w_shape, dtype, 3), **options), x, w, dy)


def test_products_and_convolutions(tmp_path):
    everything.check(build(everything.export(tmp_path)) / "cases", oracle=nf)


def test_with_threads_and_for_any_processor(tmp_path):
    everything.check(build(everything.export(tmp_path), "-DCASES_OPENMP=ON", "-DCASES_NATIVE=OFF") / "cases", oracle=nf)


@pytest.mark.skipif(not any(Path("/usr/include").glob("*/cblas.h")), reason="no BLAS is installed")
def test_with_blas(tmp_path):
    products.check(build(products.export(tmp_path), "-DCASES_BLAS=ON", "-DCMAKE_BUILD_TYPE=Debug") / "cases")


@pytest.mark.skipif(not shutil.which("clang++"), reason="Clang is not installed")
def test_clang_has_no_warnings(tmp_path):
    source = everything.export(tmp_path) / "src"
    output(
        call(
            "clang++",
            "-std=c++17",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-fsyntax-only",
            source / "routines.cpp",
            f"-I{source}",
        )
    )
