"""Small whole numbers make every order of summation exact, so most of these compare bits."""

import mmap
import operator

import numpy as np
import pytest

import numfuse as nf
from support.arrays import COMPLEX, DTYPES, INTEGERS, assert_same, for_dtypes, put, sample, whole
from support.engine import cpu_only, needs_gpu, settings

SHAPES = [
    ((7,), (7,)),
    ((300,), (300,)),
    ((9, 20), (20,)),
    ((20,), (20, 9)),
    ((4, 4), (4, 4)),
    ((30, 3), (3, 20)),
    ((30, 3), (3, 4)),
    ((30, 1), (1, 20)),
    ((13, 17), (17, 11)),
    ((50, 49), (49, 51)),
    ((6, 9, 8), (6, 8, 7)),
    ((6, 2, 2), (6, 2, 2)),
    ((3, 1, 2, 5), (4, 5, 3)),
    ((6, 9, 8), (8, 7)),
    ((9, 8), (6, 8, 7)),
    ((9, 8), (6, 8, 1)),
    ((5, 6, 1, 8), (8, 7)),
    ((5, 1, 9, 8), (3, 8, 7)),
    ((2, 5, 1, 9, 8), (2, 1, 3, 8, 7)),
    ((8,), (3, 8, 7)),
    ((3, 9, 8), (8,)),
    ((0, 8), (8, 7)),
    ((3, 0), (0, 7)),
    ((0,), (0,)),
]

LAYOUTS = {
    "plain": lambda x: x[..., :12, :12],
    "transposed": lambda x: x.mT[..., :12, :12],
    "shifted": lambda x: x[..., 1:13, 3:15],
    "stepped": lambda x: x[..., ::2, ::2],
    "rows apart": lambda x: x[..., ::2, :12],
    "reversed": lambda x: x[::-1, ..., 11::-1, 11::-1],
    "batch inside": lambda x: x.reshape(24, 24, 2, 3).T[..., :12, :12].transpose(1, 0, 2, 3),
    "batch turned": lambda x: x.reshape(3, 2, 24, 24).transpose(1, 0, 2, 3)[..., :12, :12],
    "one matrix": lambda x: x[1, 2, :12, :12],
    "real part": lambda x: (x * (1 + 0j)).real[..., :12, :12],
}


def kinds(*arrays):
    return [kernel.kind for kernel in nf.explain(*arrays).kernels]


@for_dtypes(["bool", "int32", "float16", "float32", "float64", *COMPLEX])
def test_matmul_takes_every_arrangement_of_axes(agree, dtype):
    for left, right in SHAPES:
        agree(lambda xp, a, b: a @ b, whole(left, dtype), whole(right, dtype, seed=1))


def test_dot_pairs_each_row_with_each_column_of_every_matrix(agree):
    for left, right in [*SHAPES, ((), (3, 4)), ((2, 3, 4), ()), ((), ())]:
        agree(lambda xp, a, b: (xp.dot(a, b), a.dot(b)), whole(left), whole(right, seed=1))


@pytest.mark.parametrize("left", LAYOUTS)
def test_operands_may_lie_in_any_way(agree, left):
    def body(xp, a, b):
        return [LAYOUTS[left](a) @ right(b) for right in LAYOUTS.values()]

    agree(body, whole((2, 3, 24, 24)), whole((2, 3, 24, 24), seed=1))


def test_operands_may_be_broadcast_or_overlap_themselves(agree):
    def body(xp, a, row):
        rows = xp.broadcast_to(row, (3, 12, 12))
        windows = xp.lib.stride_tricks.as_strided(a, (12, 12), (4, 4))
        return rows @ a, a @ rows, rows.mT @ rows, rows @ rows, windows @ a, xp.broadcast_to(a, (3, 12, 12)) @ a

    agree(body, whole((12, 12)), whole(12, seed=1), native=False)


@for_dtypes(["float32", "float64", *COMPLEX])
@pytest.mark.parametrize("shape", [(530, 70, 610), (20, 9000, 30), (8, 3000, 700), (900, 300, 5)])
def test_large_products_are_put_together_from_their_blocks(agree, dtype, shape):
    m, k, n = shape
    agree(lambda xp, a, b: (a @ b, b.T @ a.T), whole((m, k), dtype), whole((k, n), dtype, seed=1))


@for_dtypes(["float16", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(9, 7), (200, 333), (1100, 40), (3, 60, 90)])
def test_a_matrix_times_its_own_transpose(agree, dtype, shape):
    agree(lambda xp, a: (a.mT @ a, a @ a.mT, a.mT[..., 1:, :] @ a[..., :-1]), whole(shape, dtype))


def test_such_a_product_is_exactly_symmetric():
    (a,) = put(sample((700, 300), "float32"))
    gram = (a.T @ a).get()
    assert np.array_equal(gram, gram.T)


def test_a_long_batch_of_matrices(agree):
    for side in (3, 5, 6):
        agree(lambda xp, a: a.mT @ a[::-1].copy(), whole((70_000, side, side), "float32"))


@for_dtypes(INTEGERS)
def test_integers_of_any_size_wrap_as_numpys_do(agree, dtype):
    limits = np.iinfo(dtype)
    a, b = np.random.default_rng(0).integers(limits.min, limits.max, (2, 2, 60, 300), dtype, endpoint=True)
    a[0, :3], b[0, :3] = [[limits.min], [limits.max], [~a.dtype.type(0)]], ~a.dtype.type(0)
    agree(lambda xp, a, b: (a @ b.mT, a[0] @ b.mT, a[0, :5] @ b[0].T, a[0, 0] @ b[0, 0]), a, b)


@pytest.mark.parametrize("shapes", [((4096,), (4096,)), ((8, 4096), (4096,)), ((8, 4096), (4096, 8))])
def test_float16_is_summed_in_float32(agree, shapes):
    agree(lambda xp, a, b: a @ b, *(np.ones(shape, "float16") for shape in shapes))


@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 2e-6), ("float64", 1e-14), ("complex64", 2e-6)])
def test_products_keep_their_dtypes_precision(dtype, rtol):
    a, b = sample((100, 64), dtype), sample((64, 90), dtype, seed=1).conj()
    np.testing.assert_allclose(nf.matmul(*put(a, b)).get(), a.astype("clongdouble") @ b, rtol=rtol)


def test_nans_and_infinities_reach_what_they_touch(agree):
    a = whole((20, 20))
    a[3, 4], a[7, 7] = np.nan, np.inf
    agree(lambda xp, a: (a @ a, a @ xp.zeros((20, 9)), a @ a[0]), a)


def test_dtypes_are_promoted(agree):
    for dtype in DTYPES:
        agree(lambda xp, a, b: (a @ b, xp.dot(b, 2), xp.dot(2.0, a)), whole((5, 6), dtype), whole((6, 7), "uint8"))
    agree(lambda xp, a: xp.matmul(a, a, dtype="float32"), whole((9, 9), "int8") * 40)


def test_operands_may_be_lists_or_numpys_arrays(agree):
    other = whole((6, 6))
    agree(lambda xp, a: (a @ other, other @ a, other.tolist() @ a, np.matmul(a, a), np.dot(a, other)), whole((6, 6)))


def test_results_may_be_written_over_an_operand(agree, size):
    def body(xp, a, b, c):
        a @= b
        assert xp.matmul(b, b.T, out=b) is b
        np.matmul(a, b, out=c)
        xp.dot(b[0], b, a[1])
        c[0, 0] @= b

    side = int(size**0.5)
    agree(body, whole((side, side)), whole((side, side), seed=1), whole((2, side, side), "complex128"))


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, a: a @ a,
        lambda xp, a: a[0] @ a[:, 0],
        lambda xp, a: a @ 2,
        lambda xp, a: a[0, 0] @ a,
        lambda xp, a: xp.dot(a, a),
        lambda xp, a: xp.dot(a[None], a[None]),
        lambda xp, a: xp.matmul(a, a.T, out=a),
        lambda xp, a: xp.matmul(a, a.T, out=xp.zeros((3, 3), int)),
        lambda xp, a: xp.matmul(a, a.T, dtype=int),
        lambda xp, a: xp.dot(a, a.T, out=a),
        lambda xp, a: xp.dot(a, a.T, out=a[:, :3]),
        lambda xp, a: operator.imatmul(a, a.T),
        lambda xp, a: operator.imatmul(a, a[0]),
        lambda xp, a: xp.tensordot(a, a, 1),
        lambda xp, a: xp.inner(a, a.T),
        lambda xp, a: xp.vdot(a, a[0]),
        lambda xp, a: xp.vecdot(a, a[:, :1]),
        lambda xp, a: xp.matvec(a[0], a[0]),
    ],
)
def test_bad_calls_are_refused(refuse, body):
    refuse(body, whole((3, 4)))


def test_batches_must_broadcast(refuse):
    refuse(lambda xp, a: a @ a[:2], whole((3, 4, 4)), words=False)
    refuse(lambda xp, a: xp.matmul(a, a, out=a[:2]), whole((3, 4, 4)), words=False)
    refuse(lambda xp, a: a[0] @ a[1], whole(3), words=False)


@for_dtypes(["int16", "float32", "complex128"])
def test_the_composed_products(agree, dtype):
    def body(xp, a, b, v):
        return (
            [xp.tensordot(a, b, axes) for axes in (0, (2, 2), ([0, -1], [1, 2]), ([1, 0, 2], [0, 1, 2]))],
            [xp.tensordot(a, a.T, 1), xp.tensordot(b, a.transpose(0, 2, 1))],
            [xp.inner(a, b), xp.inner(a, v), xp.inner(v, v), xp.inner(a, 2), xp.vdot(a, b), xp.outer(a[0], v)],
            [xp.kron(a, b[0]), xp.kron(v, v), xp.kron(v, 2), xp.kron(a[0].T, b[0].T)],
            [xp.kron(a[0].T, v[:1]), xp.kron(v[:1], a.T), xp.kron(a[:, 0, :1], b[:1, 0].T), xp.kron(a[0].T, v)],
            [xp.vecdot(a, v), xp.vecdot(v, v), xp.vecdot(a, a, axis=1), xp.vecdot(a[:, None, 0], b[0])],
            [xp.matvec(a, v), xp.matvec(a[0], b), xp.vecmat(v, a.mT), xp.vecmat(b, a[0].T)],
            [np.vecdot(a, v), np.matvec(a[0], v, out=xp.zeros(6, dtype)), np.vecmat(v, a.mT), np.kron(v, v)],
        )

    agree(body, whole((5, 6, 7), dtype), whole((6, 5, 7), dtype, seed=1), whole(7, dtype, seed=2))


def test_products_with_vectors_and_tiny_depths_fuse():
    a, x, points, turn = put(sample((600, 600)), sample(600), sample((1000, 3)), sample((3, 3)))
    assert kinds(1.5 * a @ x + x) == ["reduce"]
    assert kinds((x + 1) @ (x * 2)) == ["reduce"]
    assert len(kinds(nf.exp((points - 1) @ turn))) == 1


@pytest.mark.parametrize("lazy", [True, False])
def test_the_terms_of_a_sum_are_never_stored(lazy):
    a, x = put(whole((600, 600)) / 2048, whole(600))
    with settings(lazy=lazy), nf.profile() as profile:
        for _ in range(700):  # Long enough for the record to be cut.
            x = a @ x
        nf.eval(x)
    assert profile.peak_bytes < a.nbytes / 2


@cpu_only
def test_a_product_reads_shared_memory_at_the_call_and_in_one_kernel():
    theirs, x = whole((600, 600)), whole(600)
    want = theirs @ x
    with nf.profile() as profile:
        got = nf.asarray(theirs, copy=False) @ x
    theirs[:] = 0
    assert [kernel.kind for kernel in profile.kernels] == ["reduce"]
    assert_same(got, want)


def test_transposes_slices_and_broadcasts_go_to_the_library_without_a_copy():
    a, b = put(sample((4, 40, 40)), sample((40, 40)))
    for product in (b.T @ b, a[:, 3:].mT @ b[3:, 5:], b[::2] @ a, a[:, :1] @ b, a[:, None] @ a, nf.dot(a, a)):
        assert kinds(product) == ["library"]


def test_a_fused_function_replays_its_products():
    layer = nf.fuse(lambda x, w: nf.maximum(x @ w + 1, 0) @ w.T)
    for seed in range(4):
        x, w = whole((20, 30), seed=seed), whole((30, 10), seed=seed + 1)
        assert_same(layer(*put(x, w)), np.maximum(x @ w + 1, 0) @ w.T)


@cpu_only
@for_dtypes(["float32", "complex128"])
def test_bits_do_not_depend_on_the_threads(dtype):
    a, tall, stack = put(sample((460, 470), dtype), sample((9000, 24), dtype), sample((40, 33, 33), dtype))

    def products():
        results = a[:, 10:] @ a, a.T @ a, tall.T @ tall[::-1], tall.T @ tall, stack @ stack, a @ a[0]
        return [result.get() for result in results]

    with settings(threads=1):
        alone = products()
    with settings(threads=5):
        assert all(map(np.array_equal, products(), alone))


@needs_gpu
def test_fast_math_lets_a_gpu_round_its_factors():
    a = sample((256, 256))
    with settings(fast_math=True):
        ours = nf.array(a, device="cuda")
        np.testing.assert_allclose((ours @ ours).get(), a @ a, rtol=2e-3)


@pytest.mark.parametrize("depth", [0, 1, 5])
@pytest.mark.parametrize("order", ["C", "F"])
def test_conjugating_an_empty_or_broadcast_batch_does_not_change_the_layout(agree, depth, order):
    def body(xp, a, b):
        a, b = xp.array(a, order="F")[..., :depth], xp.array(b, order=order)[..., :depth]
        lefts = a, xp.broadcast_to(a[:1], a.shape), xp.broadcast_to(a[:, :1], a.shape)
        return [[xp.vecdot(left, b), xp.vecdot(left, b[0, 0]), xp.vecmat(left, b[..., None])] for left in lefts]

    agree(body, whole((2, 3, 5), "complex128"), whole((2, 3, 5), "complex128", seed=1))


def test_a_cast_of_a_broadcast_batch_does_not_change_the_layout(agree):
    def body(xp, a, b):
        return xp.broadcast_to(a, (2, 3, 4, 5)) @ b, xp.vecdot(xp.broadcast_to(a, (2, 3, 4, 5)), b[:, 0])

    agree(body, whole((3, 4, 5), "float32"), whole((5, 6), "int64"))


@cpu_only
@pytest.mark.parametrize("pitch", [2**31 - 16, 2**31 + 16])
def test_rows_that_lie_two_billion_elements_apart(pitch):
    no_reserve = 0x4000  # Only the pages that are touched exist.
    memory = mmap.mmap(-1, 4 * (2 * pitch + 40), mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
    a, b = np.ndarray((3, 40), "float32", memory, strides=(4 * pitch, 4)), whole((40, 40), "float32")
    a[...] = whole(a.shape, "float32")
    ours = nf.asarray(a, copy=False)
    assert_same((ours @ b, b @ ours.T, ours @ ours.T), (a.copy() @ b, b @ a.copy().T, a.copy() @ a.copy().T))
