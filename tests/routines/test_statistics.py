"""Averages, quantiles, histograms, and the reductions that pass over NaN."""

import numpy as np
import pytest

from support.arrays import FLOATS, for_dtypes
from support.cases import case, for_cases


@for_cases("""
    xp.average(v), xp.average(ints, 0, returned=True), xp.average(v, weights=w, returned=True)
    xp.average(m, 1, i[:17], True, keepdims=True), xp.average(ints, (1, 0), m.T + 3), xp.average(z, 0, w)
    xp.ptp(v), xp.ptp(ints, 1, keepdims=True), xp.ptp(m, 0, v[:17])
""")
def test_averages(agree, text):
    agree(*case(text), rtol=1e-12)


@for_cases("""
    xp.cov(m), xp.cov(m.T), xp.cov(v), xp.cov(v, w, bias=True), xp.cov(ints, m, False, ddof=3), xp.cov(zs)
    xp.cov(v, w, fweights=i), xp.cov(v, i, aweights=w), xp.cov(z, v, ddof=2, fweights=i, aweights=w)
    xp.corrcoef(m), xp.corrcoef(v, w), xp.corrcoef(points, rowvar=False), xp.corrcoef(v), xp.corrcoef(z, v)
""")
def test_covariances(agree, text):
    agree(*case(text), rtol=1e-10)


@for_cases("""
    xp.histogram(long), xp.histogram(single, 1000), xp.histogram(many, 9), xp.histogram(m.T, 3), xp.histogram(half, 30)
    xp.histogram(long, 7, (-1, 2.5)), xp.histogram(single, 50, (0.1, 7.3)), xp.histogram(odd, 5, (0, 4))
    xp.histogram(many, 4, (2, 6)), xp.histogram(long * 0), xp.histogram(none), xp.histogram(long, 5, (v.min(), v.max()))
    xp.histogram(long, [-1, 0, 0, 2.5, np.inf]), xp.histogram(many, xp.arange(8)), xp.histogram(odd, xp.sort(few))
    xp.histogram(long, 20, weights=many), xp.histogram(long, [0, 1, 5], weights=many), xp.histogram(long, density=True)
    xp.histogram_bin_edges(single, 12), xp.histogram_bin_edges(i, 3, (0, 1)), xp.histogram_bin_edges(v, [1, 2])
    xp.histogram2d(long, single), xp.histogram2d(long, many, (3, [0, 2, 9])), xp.histogram2d(v, w, [0, 1, 2, 5])
    xp.histogram2d(single, single[::-1], 6, [[0.1, 5], [1, 7.3]], True, many), xp.histogram2d(single, single, 40)
    xp.histogram2d(long, single, 9, [(single.min(), single.max()), None]), xp.histogram2d(v, w, 3, [few[[2, 0]]] * 2)
    xp.histogramdd(points, 3), xp.histogramdd((v, w), (2, 3), [None, (0, 5)]), xp.histogramdd(long)
    xp.digitize(m, [0, 1, 1, 5]), xp.digitize(i, [7, 3, 1], True), xp.digitize(odd, xp.sort(few))
    xp.digitize(2, [1, 2])
""")
def test_histograms(agree, route, text):
    agree(*case(text))


def test_a_histogram_sums_weights(agree):
    agree(*case("xp.histogram(long, 100, weights=single), xp.histogram(single, 9, None, True, long + 3)"), rtol=1e-6)


@for_dtypes(FLOATS)
@pytest.mark.parametrize(("low", "high", "bins"), [(0, 1, 10), (-0.3, 7.7, 333), (100, 101, 12), (1e-3, 2e-3, 100)])
def test_values_at_and_beside_the_edges_fall_as_in_numpy(agree, dtype, low, high, bins):
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, (low, high))
    values = np.resize([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)], 5000)
    agree(lambda xp, x: xp.histogram(x, bins, (low, high)), values)


@for_cases("""
    xp.median(v), xp.median(m, 0), xp.median(ints, 1, keepdims=True), xp.median(cube, (0, 2)), xp.median(half)
    xp.median(holes, 1), xp.median(odd), xp.median(m, 1, v[:36]), xp.median(many[:1]), xp.median(odd[8:9])
    xp.percentile(v, 30), xp.percentile(single, 12.5), xp.percentile(m, [0, 25, 60, 100], 1), xp.percentile(ints, 40, 0)
    xp.quantile(cube, [[0.1], [0.7]], (0, 1), keepdims=True), xp.quantile(holes, 0.3, 0), xp.quantile(i, 1)
    xp.quantile(v, few / 10), xp.quantile(single, np.float32(0.3)), xp.quantile(many, 0.77), xp.quantile(half, 0.2)
    [xp.quantile(i, [0, 0.33, 0.5, 1], method=method) for method in ("lower", "higher", "nearest", "midpoint")]
    holes[2] = np.nan; xp.nanmedian(holes), xp.nanmedian(holes, 1), xp.nanmedian(ints, 0), xp.nanmedian(odd)
    holes[2] = np.nan; xp.nanquantile(holes, 0.4), xp.nanpercentile(holes, 35, 1, keepdims=True)
    xp.median(cube.T, 1), xp.median(cube.T, (0,), keepdims=True), xp.median(v[0], (), keepdims=True)
    xp.nanmedian(cube.T, 1), xp.nanmedian(single.reshape(600, 2, 5).T, 2)
    xp.nanquantile(cube.T, [0.1, 0.5], 1), xp.nanpercentile(cube, [10, 75], (2, 0), keepdims=True)
    xp.nanpercentile(holes, [10, 90], 0), xp.nanquantile(holes, 0.5, 1, method="lower")
""")
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_quantiles(agree, route, text):
    agree(*case(text))


@for_cases("""
    xp.nansum(holes), xp.nansum(holes, 0, float, keepdims=True), xp.nansum(ints, 1), xp.nanprod(holes, 1, initial=2)
    xp.nancumsum(holes), xp.nancumprod(holes, 0), xp.nancumsum(ints, 1), xp.nansum(holes, where=ints > 0)
    holes[2] = np.nan; xp.nanmin(holes), xp.nanmax(holes, 1), xp.nanmin(odd), xp.nanmax(ints, 0, keepdims=True)
    xp.nanmin(holes, 0, initial=1, where=ints > 0), xp.nanmax(holes, 1, single[:36]), xp.nanmin(odd[8:9])
    b = xp.broadcast_to(holes, (2, 36, 17)); xp.nanmean(b, 1), xp.nansum(b, 2), xp.nanvar(b, 1), xp.nanmax(b, 1)
    xp.nanargmin(holes), xp.nanargmax(holes, 1), xp.nanargmax(ints, 0, keepdims=True)
    holes[2] = np.nan; xp.nanmean(holes), xp.nanmean(holes, 1), xp.nanmean(ints, 0), xp.nanmean(z), xp.nanmean(none)
    holes[2] = np.nan; xp.nanvar(holes), xp.nanstd(holes, 1, ddof=1), xp.nanvar(ints, 0), xp.nanstd(z)
    xp.nanvar(holes, 0, float, where=ints > 0, correction=5), xp.nanstd(holes, 1, out=single[:36], mean=holes[:, :1])
""")
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_passing_over_nan(agree, text):
    agree(*case(text), rtol=1e-6)


@for_cases("""
    xp.quantile(v, 1.5)
    xp.percentile(z, 50)
    xp.quantile(v, 0.5, method="nonesuch")
    xp.median(m, 2)
    xp.nanargmin(holes * np.nan, 1)
    xp.nanmin(none)
    xp.nanmean(holes, dtype=int)
    xp.average(v, weights=v * 0)
    xp.average(m, weights=v)
    xp.average(m, 0, v)
    xp.ptp(none)
    xp.cov(cube)
    xp.cov(v, fweights=w)
    xp.cov(v, aweights=v)
    xp.histogram(odd)
    xp.histogram(long, 0)
    xp.histogram(long, [2, 1])
    xp.histogram(long, 3, (2, 1))
    xp.histogram(long, weights=v)
    xp.histogram2d(long, v)
    xp.digitize(v, [1, 3, 2])
""")
def test_errors(refuse, route, text):
    refuse(*case(text))


@pytest.mark.parametrize("axis", [(), 1, 2, (1, 3)])
def test_the_nanmedian_of_a_broadcast_array_has_numpys_strides(agree, axis):
    def body(xp, x):
        return xp.nanmedian(xp.broadcast_to(x, (2, 4, 1, 3)), axis)

    agree(body, np.arange(12.0).reshape(4, 1, 3), native=False)
