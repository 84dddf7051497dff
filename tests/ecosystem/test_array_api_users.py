"""SciPy, scikit-learn and xarray compute on our arrays."""

import numpy as np
import pytest
import xarray as xr

import numfuse as nf
from support.arrays import assert_same, put, sample
from support.engine import run_python

LABELLED = {
    "anomaly": lambda d: (d - d.mean("time")) / d.std("time"),
    "missing": lambda d: np.exp(d.where(d > 5)).mean("time"),
    "select": lambda d: d.sel(time=slice(3, 9)).isel(place=[4, 1]),
    "groupby": lambda d: d.groupby("season").mean(),
    "rolling": lambda d: d.rolling(time=3).mean(),
    "weighted": lambda d: d.weighted(d).mean("time"),
    "dot": lambda d: xr.dot(d, d, dim="time"),
    "concat": lambda d: xr.concat([d, d.shift(time=1)], "place"),
    "chunked": lambda d: d.chunk(time=50).max("time").compute(),
}


@pytest.mark.parametrize("name", LABELLED)
def test_xarray(name, fallbacks):
    values = sample((200, 6), "float64")
    coords = {"time": np.arange(200), "season": ("time", np.arange(200) % 4)}
    got, want = (LABELLED[name](xr.DataArray(x, coords, ("time", "place"))) for x in (*put(values), values))
    assert isinstance(got.data, nf.ndarray)
    xr.testing.assert_allclose(got.as_numpy(), want, rtol=1e-12, atol=1e-13)
    assert not fallbacks


def test_xarrays_arithmetic_fuses():
    d = xr.DataArray(*put(sample((200, 6))), dims=("time", "place"))
    assert len(nf.explain(np.sqrt(d * d + 1).data).kernels) == 1


def test_scipy_and_scikit_learn():
    """In a process of its own, because SciPy reads its switch when it is imported."""
    code = """
        import sklearn
        from scipy import fft, integrate, special, stats
        from sklearn import decomposition, discriminant_analysis, linear_model, preprocessing

        sklearn.set_config(array_api_dispatch=True)
        calls = [
            lambda x, y: special.logsumexp(x, axis=1),
            lambda x, y: stats.zscore(x),
            lambda x, y: stats.skew(x),
            lambda x, y: stats.pearsonr(x[:, 0], x[:, 1]).statistic,
            lambda x, y: fft.rfft(x, axis=0),
            lambda x, y: integrate.cumulative_simpson(x),
            lambda x, y: preprocessing.StandardScaler().fit_transform(x),
            lambda x, y: decomposition.PCA(2, svd_solver="full").fit_transform(x),
            lambda x, y: linear_model.Ridge(solver="svd").fit(x, x[:, 0]).predict(x),
            lambda x, y: discriminant_analysis.LinearDiscriminantAnalysis().fit(x, y).predict(x),
        ]
        x = np.random.default_rng(0).random((200, 6))
        y = (x[:, 0] + x[:, 1] > 1).astype(int)
        for call in calls:
            got = call(nf.array(x), nf.array(y))
            assert isinstance(got, nf.ndarray), call.__code__
            np.testing.assert_allclose(got.get(), call(x, y), rtol=1e-9, atol=1e-12, strict=True)
        print(nf._fallback.noticed())
    """
    assert run_python(code, SCIPY_ARRAY_API=1) == "[]"


def test_a_scalar_takes_only_a_mask_that_picks_nothing():
    total = nf.arange(4.0).sum()
    total[total < 0] = 1
    with pytest.raises(TypeError, match="does not support item assignment"):
        total[total > 0] = 1
    assert_same(total, np.float64(6))
