"""dask.array on our chunks, in one process."""

import sys
import tomllib

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.commands import output, python
from support.engine import ROOT, run_python

PROGRAMS = {
    "map": lambda x: da.where(x > 5, da.sqrt(x), x * x - 1),
    "standardise": lambda x: (x - x.mean(0)) / x.std(0),
    "total": lambda x: x.sum(),
    "nanmean": lambda x: da.nanmean(da.where(x > 1, x, np.nan), 1),
    "cumsum": lambda x: x.cumsum(0),
    "concatenate": lambda x: da.concatenate([x, x[::2]]).rechunk((50, 40)),
    "take": lambda x: x[[3, 100, 7]],
    "matmul": lambda x: x @ x.T,
    "tensordot": lambda x: da.tensordot(x, x, (0, 0)),
    "einsum": lambda x: da.einsum("ij,kj->ik", x, x),
    "overlap": lambda x: x.map_overlap(lambda block: block + np.roll(block, 1, 0), depth=1, boundary="reflect"),
    "percentile": lambda x: da.percentile(x.ravel(), [30, 60]),
}


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def backend():
    with dask.config.set({"array.backend": "numfuse"}):
        yield


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_are_those_of_numpy_chunks(name, fallbacks):
    x = da.from_array(sample((120, 90), "float64"), (60, 30))
    got, want = PROGRAMS[name](x.to_backend("numfuse")).compute(), PROGRAMS[name](x).compute()
    assert isinstance(got, nf.ndarray)
    np.testing.assert_allclose(got.get(), want, rtol=1e-12, atol=1e-14, strict=True)
    assert not fallbacks


def test_chunks_move_between_the_backends():
    values = sample((40, 30))
    x = da.from_array(*put(values), chunks=20)
    assert_same((x + put(values)[0]).compute(), values * 2)
    back = x.to_backend("numpy").compute()
    assert type(back) is np.ndarray
    assert np.array_equal(back, values)


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize(("name", "args"), [("ones", [9]), ("zeros", [9]), ("full", [9, 2.5]), ("arange", [1, 9, 0.5])])
def test_the_backend_creates_our_chunks(name, args):
    x = getattr(da, name)(*args, chunks=4)
    assert type(x._meta) is nf.ndarray
    assert_same(x.compute(), getattr(np, name)(*args))


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("generator", [da.random.default_rng, da.random.RandomState])
def test_random_chunks_follow_the_seed_and_differ_from_each_other(generator):
    first, again, other = (generator(seed).uniform(size=4000, chunks=1000).compute() for seed in (1, 1, 2))
    assert_same(first, again.get())
    assert len(np.unique([first.get(), other.get()])) == 8000


def test_the_entry_point_alone_finds_the_backend(tmp_path):
    group = "dask.array.backends"
    target = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][group]["numfuse"]
    (tmp_path / "numfuse-0.dist-info").mkdir()
    (tmp_path / "numfuse-0.dist-info" / "METADATA").write_text("Name: numfuse\nVersion: 0\n")
    (tmp_path / "numfuse-0.dist-info" / "entry_points.txt").write_text(f"[{group}]\nnumfuse = {target}\n")
    code = """if True:
        import dask, dask.array as da
        dask.config.set({"array.backend": "numfuse"})
        print(repr(da.arange(3).compute()), type(da.ones(3).compute()))"""
    assert output(python("-c", code, path=tmp_path)) == "array([0, 1, 2]) <class 'numfuse.ndarray'>\n"


def test_importing_numfuse_loads_no_companion():
    assert run_python("import sys; print({'dask', 'distributed', 'threadpoolctl'} & set(sys.modules))") == "set()"


def test_weighing_a_chunk_computes_it():
    chunk = put(sample(5000))[0] * 2
    assert sizeof(chunk) == 20_000
    assert nf.explain(chunk).kernels == []
    assert sizeof(nf.broadcast_to(chunk, (7, 5000))) == 20_000


def test_tokens_follow_the_values():
    (x,) = put(sample((40, 40)))
    assert tokenize(x * 2, ensure_deterministic=True) == tokenize(x + x)
    tokens = [tokenize(one) for one in (x, x.T, x.ravel(), x.view("int32"), x[0, 0], x[0, 0, ...], x.get())]
    x[5, 5] += 1
    assert len({*tokens, tokenize(x)}) == 8


def test_threads_may_share_the_engine():
    """Tasks interleave their recording, replays, gradients and calls of NumPy."""
    fused = nf.fuse(lambda block: block * 3 + 1)

    def step(block):
        return fused(block) + nf.grad(lambda v: (v * v).sum())(block) - nf.median(block, axis=0)

    def in_numpy(block):
        return block * 3 + 1 + 2 * block - np.median(block, axis=0)

    x = da.from_array(sample((4000, 60), "float64"), (20, 60))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        got = (
            x.to_backend("numfuse").map_blocks(step, meta=nf.empty((0, 0))).compute(scheduler="threads", num_workers=4)
        )
    finally:
        sys.setswitchinterval(interval)
    assert_same(got, x.map_blocks(in_numpy, dtype=float).compute())
