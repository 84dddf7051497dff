"""Programs that each meet one way of laying threads over work. Without a GPU, their kernels are only compiled."""

import numpy as np
import pytest

import numfuse as nf
from numfuse import _core
from support.arrays import for_dtypes, put, sample, whole
from support.engine import ON_CPU


@pytest.fixture
def schedule(agree):
    """Checks the values, and on a GPU that the kernel's source has the word which marks the schedule."""

    def check(body, *inputs, word):
        agree(body, *inputs)
        result = body(nf, *put(*inputs))
        if ON_CPU:
            assert _core.compile_for_cuda(result) > 0
        else:
            assert any(word in kernel.source for kernel in nf.explain(result).kernels)

    return check


@for_dtypes(["int16", "float32", "float64"])
@pytest.mark.parametrize("points", [300, 40_001])
def test_an_unrolled_axis_is_loaded_in_vectors(schedule, dtype, points):
    def body(xp, a, b):
        return ((a[:, None, :] - b[None, :, :]) ** 2).sum(axis=2, dtype=dtype).min(axis=1)

    schedule(body, whole((points, 8), dtype), whole((40, 8), dtype, 1), word="load_vectors")


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("shape", [(67, 1100), (3, 70, 2050)])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_stencils_block_has_several_rows(schedule, dtype, shape, in_place):
    def body(xp, u):
        total = u[..., :-2, 1:-1] + u[..., 2:, 1:-1] - u[..., 1:-1, 2:]
        if in_place:
            u[..., 1:-1, 1:-1] = total
        return u if in_place else total

    schedule(body, sample(shape, dtype), word="threadIdx.x / 32")


@for_dtypes(["uint8", "float16", "float32", "complex64"])
@pytest.mark.parametrize("shape", [(40_004,), (301, 132), (131, 322), (37, 1284)])
def test_a_maps_ragged_end_goes_a_point_at_a_time(schedule, dtype, shape):
    def body(xp, x, y):
        x[..., 1:] += y[..., :-1]
        return x

    schedule(body, whole(shape, dtype), whole(shape, dtype, 1), word="left > 0")


@for_dtypes(["int32", "float32", "float64"])
@pytest.mark.parametrize("shape", [(70_001, 100), (300_000, 10), (40_000, 260)])
def test_the_columns_of_a_tall_table_are_shared_by_many_blocks(schedule, dtype, shape):
    schedule(lambda xp, x: x.sum(axis=0, dtype=dtype), whole(shape, dtype), word="Relay")


@for_dtypes(["float32", "float64", "complex64"])
@pytest.mark.parametrize("shapes", [((20_001, 2), (20_001, 3)), ((20_001, 7), (20_001, 8))])
def test_a_product_of_narrow_tables_is_a_sum(agree, dtype, shapes):
    def body(xp, x, y):
        return x.T @ (y * 2)

    tables = [whole(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    agree(body, *tables)
    kinds = [kernel.kind for kernel in nf.explain(body(nf, *put(*tables))).kernels]
    assert ("library" in kinds) == ON_CPU


@for_dtypes(["int8", "int64", "float16", "float32", "complex128"])
@pytest.mark.parametrize(("rows", "row", "used"), [(1, (), 1), (2000, (), 2000), (300, (), 5), (70, (3,), 70)])
def test_a_small_table_is_summed_in_shared_memory(schedule, dtype, rows, row, used):
    def body(xp, table, indices, values):
        xp.add.at(table, indices, values)
        return table

    count = 2001 if dtype == "float16" else 150_001  # so that every sum is exact
    indices = np.random.default_rng(0).integers(-used, used, count).astype("int32")
    values = (whole((count, *row), "int64") - 2).astype(dtype)
    schedule(body, np.full((rows, *row), -0.0).astype(dtype), indices, values, word="Bins")


@for_dtypes(["int8", "uint16", "int32", "float64", "complex128"])
@pytest.mark.parametrize("rows", [2048, 4096, 8192, 16384, 32768])
def test_a_table_of_any_size_leaves_room_in_shared_memory(agree, dtype, rows):
    def body(xp, table, indices):
        xp.add.at(table, indices, table.dtype.type(1))
        return table

    inputs = np.zeros(rows, dtype), np.arange(3 * rows) * 7 % rows
    agree(body, *inputs)
    assert _core.compile_for_cuda(body(nf, *put(*inputs))) > 0


@for_dtypes(["int8", "float32", "float64"])
@pytest.mark.parametrize("shape", [(50_003, 3), (7, 10_004, 2), (3, 20_000, 4)])
def test_a_warp_stores_interleaved_coordinates_together(schedule, dtype, shape):
    def body(xp, padded):
        points = padded[..., :-4, :]
        return points * (points * points).sum(axis=-1, keepdims=True, dtype=dtype)

    schedule(body, whole(shape, dtype), word="store_members")


@for_dtypes(["bool", "uint8", "int16", "float16", "complex128"])
@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize("wide", ["float32", "complex128"])
def test_narrow_channels_are_loaded_together(agree, dtype, channels, wide):
    def body(xp, pixels):
        return pixels.astype(np.result_type(dtype, wide)).sum(axis=-1)

    pixels = whole((301, 401, channels), dtype)
    agree(body, pixels)
    assert _core.compile_for_cuda(body(nf, *put(pixels))) == 1


@for_dtypes(["int8", "int64", "float32", "complex128"])
@pytest.mark.parametrize(
    "shape",
    [(1001, 3), (33, 64), (9, 129), (2100, 1030), (3, 2049), (260, 4100), (2, 4097), (1, 70_001), (2, 4200, 3)],
)
def test_running_sums_cross_threads_warps_and_blocks(agree, dtype, shape):
    def body(xp, x):
        return x.cumsum(axis=1, dtype=dtype)

    agree(body, whole(shape, dtype))
    assert _core.compile_for_cuda(body(nf, *put(whole(shape, dtype)))) > 0


@for_dtypes(["int8", "float16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(1, 2), (4099, 1), (5000, 3), (777, 32), (300, 100), (65, 128)])
def test_running_sums_of_short_lines_have_numpys_bits(agree, dtype, shape):
    def body(xp, x):
        return x.cumsum(axis=1, dtype=dtype)

    agree(body, sample(shape, dtype))


@for_dtypes(["int16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(1003, 7), (517, 10), (130, 21), (77, 30)])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_warp_pools_its_short_rows(schedule, dtype, shape, in_place):
    def body(xp, x):
        return xp.subtract(x, x.max(axis=1, keepdims=True), out=x if in_place else None)

    schedule(body, sample(shape, dtype), word="Pool")


@for_dtypes(["int64", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(301, 36), (33, 100), (7, 1004), (3, 9000), (50, 5, 12)])
def test_neighbouring_lanes_store_wide_elements_together(schedule, dtype, shape):
    def body(xp, x):
        return x * x.sum(axis=tuple(range(1, x.ndim)), keepdims=True)

    schedule(body, whole(shape, dtype), word="store_in_pairs")


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("length", [5, 6, 17, 18, 33, 34, 255, 1001, 1002, 5001, 40_001, 40_002])
def test_rows_of_any_length_pass_through_several_stages(agree, dtype, length):
    def body(xp, x):
        halves = x / 2
        shares = halves / halves.sum(axis=1, keepdims=True)
        return shares, shares > x / 8, shares.max(axis=1)

    agree(body, whole((37, length), dtype))


@for_dtypes(["float32", "float64"])
@pytest.mark.parametrize("shape", [(19, 3), (201, 130), (5003, 100), (3, 70_001)])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_loads_that_start_early_see_the_old_values(agree, dtype, shape, axis):
    def body(xp, x):
        x /= 4
        total = x.sum(axis)
        return x, total, (x / x.max(axis, keepdims=True)).min(axis)

    agree(body, whole(shape, dtype))


def test_folds_of_many_dtypes_share_one_kernel():
    (x,) = put(np.ones((4096, 512), "float32"))
    folds = x.sum(0), x.sum(0, "float64"), (x > 0).sum(0), (x > 0).any(0), x.astype("int32").max(0)
    assert _core.compile_for_cuda(*folds) == 1
    nf.eval(*folds)
    assert [fold[-1] for fold in folds] == [4096, 4096, 4096, True, 1]
