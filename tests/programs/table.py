"""The native API as rows of source text, grouped by how closely each must agree with NumPy.

`{a|b}` is a choice. Capitals are options, and these letters are operands; calls.py fills both in.

    x  any array          y  one of its shape       p  one that broadcasts with it    e  a corner of it
    v  a vector           w  one of its length      s  a short vector                 t  three axes
    m  a matrix           n  one that m multiplies  q  a small matrix                 g  a positive definite one
    u  images (N, C, ...) f  filters for them       mask  bools in x's shape          r  the result of statements
"""

from dataclasses import dataclass

from support.engine import ON_CPU


@dataclass(frozen=True)
class Row:
    text: str
    rule: str | None  # a key of `rounding.RULES`; None asks for NumPy's bits
    kinds: str  # of the operands' dtypes
    writes: bool = False  # to its first operand
    own_layout: bool = False  # the strides need not be NumPy's


def rows(rule, kinds, text, **options):
    return [Row(line.strip(), rule, kinds, **options) for line in text.splitlines() if line]


ANY, REAL, FLOAT, INEXACT, WHOLE = "biufc", "biuf", "f", "fc", "biu"

VIEWS = """
    xp.{array|asarray|asanyarray|copy}(x, order=ORDER)
    xp.{array|asarray|astype}(x, WIDER{|, copy=True})
    xp.{ascontiguousarray|asfortranarray|atleast_1d|atleast_2d|atleast_3d|real|imag|squeeze|transpose}(x)
    x.{flatten|ravel|copy}(ORDER)
    x.{conj|conjugate|squeeze|view}()
    xp.{ravel(x, ORDER)|reshape(x, x.shape[::-1], order={'C'|'F'})|expand_dims(x, AXIS)}
    xp.{permute_dims|transpose}(x, PERMUTATION)
    xp.{moveaxis|swapaxes|rollaxis}(x, AXIS, {0|-1})
    x.{swapaxes(AXIS, 0)|transpose(PERMUTATION)|reshape(-1, 1)|astype(WIDER, ORDER)|to_device(x.device)}
    xp.{matrix_transpose|linalg.matrix_transpose|fliplr|flipud}({m|t})
    xp.flip(x, AXES)
    xp.rot90({m|t}, K, {(0, 1)|(1, 0)|(-1, 0)})
    xp.broadcast_to(x, (2, *x.shape))
    xp.broadcast_arrays(x, p)[{0|1}].copy()
    {xp.diagonal(t, K, {0|2}, 1)|m.diagonal(K)|xp.linalg.diagonal(t, offset=K)|xp.diag({m|s}, K)|xp.diagflat(s, K)}
    xp.{array_split(x, {1|2|3|[1, 3]|[-1]}, AXIS)|split(x, [i, 5], AXIS)|unstack(x[:3])}[{0|-1}]
    xp.{hsplit|vsplit|dsplit}(t, {1|[1]|[i, -1]})[{0|-1}]
    xp.lib.stride_tricks.sliding_window_view(x, {1|2|3}, AXIS)
    xp.lib.stride_tricks.as_strided(v, (len(v) // 2, min(len(v), 2)), v.strides * 2, writeable=False)
    xp.trim_zeros(x, {'f'|'b'|'fb'})
"""

CREATION = """
    xp.{zeros|ones}(SHAPE, DTYPE, {'C'|'F'})
    xp.full(x.shape, {3|True|0.5|y})
    xp.{zeros_like(x|ones_like(x|full_like(x, 3}, {None|DTYPE}, ORDER)
    r = xp.{empty(x.shape, x.dtype)|empty_like(x, order=ORDER)}; r[...] = x
    xp.arange({a|i, a|a, -j, -3|-1.5, a, 0.75|0, 1, 1 / (a + 1)}{||, dtype='float32'})
    xp.{eye|tri}({c % 99|j}, {None|b % 99}, K, DTYPE)
    xp.identity(c % 99, DTYPE)
    xp.indices(q.shape, DTYPE{)|, sparse=True)[-1]}
    xp.fromfunction(xp.subtract, q.shape, dtype={'int16'|'float32'})
    xp.meshgrid(s, v[:33], sparse=FLAG, indexing={'xy'|'ij'})[{0|1}]
    xp.{mgrid|ogrid}[{:j|-1:1:5j|0:2:0.25}, i : c % 99][{0|1}]
    xp.ix_(xp.arange(j), xp.not_equal(s, 0))[{0|1}]
    xp.{tril_indices(c % 99, K, j)|triu_indices(j, K)|diag_indices(j, 3)}[{0|1}]
    xp.{tril_indices_from(q, K)|triu_indices_from(q, K)|diag_indices_from(g)}[{0|1}]
    xp.fft.{fftfreq|rfftfreq}(a, {1|0.1})
"""

REARRANGING = """
    xp.{concatenate|concat}([x, y, x], {AXIS|None})
    xp.{stack([x, y], AXIS)|hstack([x, y])|vstack([x, y])|dstack([x, y])|column_stack([v, w])}
    xp.{block([[m, m], [m[:1], m[-1:]]])|block([x, y])|r_[v, 1, s]|c_[v, w]}
    xp.append(x, y, {AXIS|None})
    xp.roll(x, {K|a|-b}, AXES)
    xp.fft.{fftshift|ifftshift}(x, {AXIS|None})
    xp.tile(x, {1|2|(2, 1)|(1, 3)|(0, 2)})
    {xp.repeat(x, |x.repeat(}{0|1|3|[2]}, {AXIS|None})
    xp.repeat(x, xp.arange(x.shape[AXIS]) % 3, AXIS)
    xp.resize(x, SHAPE)
    r = x.copy(); r.resize(SHAPE, refcheck=False)
    xp.delete(x, {0|-1|[0, -1]|np.s_[::2]|np.s_[i:j]|[]}, {AXIS|None})
    xp.insert(x, {0|-1|[0, 0, 1]|np.s_[:3]}, {1|x.ravel()[0]}, {AXIS|None})
    xp.pad(x, {1|(0, 2)|(i, 0)}, {'constant'|'edge'|'wrap'|'reflect'|'symmetric'})
    xp.pad({v|q}, (j, 5), {'wrap'|'reflect'|'symmetric'|'constant', constant_values=(1, 2)})
    xp.{tril|triu}({m|t|s}, K)
    xp.diff(x, {0|1|1|2}, AXIS{||, prepend=1|, append=x})
    xp.ediff1d(x{|, to_begin=x.ravel()[:2]|, to_end=x.ravel()[:1]})
"""

CHOOSING = """
    xp.where(mask, x, p)
    xp.select([mask, xp.not_equal(y, 0)], [x, y], {0|x})
    {xp.choose(mask, |mask.choose(}[x, p])
    xp.choose(INDICES, [x, y, 1], mode={'wrap'|'clip'})
    xp.piecewise(x, [mask], [{1|xp.conjugate}{|, 2}])
    {xp.compress(xp.not_equal(s, 0), x, |x.compress([True, False, True], }{AXIS|None})
    xp.extract(mask, x)
    {xp.take(x, |x.take(}{0|[-1, 0]|[[0], [0]]|[]}, {AXIS|None})
    xp.take_along_axis(x, INDICES, AXIS)
    {xp.nonzero(x)|x.nonzero()|xp.where(x)}[{0|-1}]
    xp.{flatnonzero|argwhere}(x)
    xp.{count_nonzero|all|any}(x, AXES, keepdims=FLAG)
    x.{all|any}(AXES, where=mask)
    xp.unravel_index(INDICES, x.shape, {'C'|'F'})[{0|-1}]
    xp.ravel_multi_index([INDICES, mask], (3, 2), {'wrap'|'clip'}, {'C'|'F'})
    xp.{isreal|iscomplex|isnan|isinf|isfinite|logical_not|positive|negative|conj|conjugate|rint}(x)
    xp.{equal|not_equal|logical_and|logical_or|logical_xor|add|subtract}(x, p{||, order=ORDER})
    r = xp.add(x, y); xp.{add|subtract}(r, y, out=r, where=mask)
    xp.{add|equal|subtract}.outer(s, q)
    xp.nan_to_num(x{|, nan=1, posinf=2, neginf=-3})
    xp.isin(x, {s|v|[0, 1]}, invert=FLAG)
    xp.asarray(xp.{array_equal(x, {x|y}, FLAG)|array_equiv(x, p)})
    xp.asarray(xp.{shape(x), int|ndim(x)|size(x)|isfortran(x)|iscomplexobj(x)|isrealobj(x)|can_cast(x.dtype, DTYPE)})
    xp.zeros(3, xp.result_type(x, p))
    xp.asarray(xp.{may_share_memory|shares_memory}(s, {s[::-1]|s.copy()}))
    xp.array({s.tolist()|s.item({0|-1})}, s.dtype)
"""

REALS = """
    xp.{abs|absolute|fabs|sign|signbit|sqrt|square|ceil|floor|trunc|fix|spacing|isposinf|isneginf}(x)
    xp.{deg2rad|radians|rad2deg|degrees}(x)
    xp.{multiply|divide|true_divide|floor_divide|mod|remainder|fmod|copysign|heaviside}(x, p)
    xp.{less|less_equal|greater|greater_equal}(x, p)
    xp.{divmod(x, p)|modf(x)|frexp(x)}[{0|1}]
    xp.ldexp(x, {K|INDICES})
    {xp.round(x, |xp.around(x, |x.round(}{0|1|2})
    xp.isclose(x, p, {1e-5|0.5}, {1e-8|1}, FLAG)
    xp.asarray(xp.allclose(x, {x|y}, 0.5, equal_nan=FLAG))
    xp.{argmin|argmax|nanargmin|nanargmax}(x, {AXIS|None}, keepdims=FLAG)
    x.{argmin|argmax}({AXIS|None})
    {xp.sort(x, |xp.argsort(x, |x.argsort(}{AXIS|None}, kind='stable')
    xp.lexsort([mask, x], AXIS)
    {xp.searchsorted(xp.sort(v), |xp.sort(v).searchsorted(}x, {'left'|'right'})
    xp.digitize(x, {[-1, 0, 2.5]|[7, 1, 1, 0]}, FLAG)
    xp.unique(x, True, True, True)[{1|2|3}]
    xp.unique(xp.nan_to_num(q), True, True, True, axis={0|1})[{1|2|3}]
    xp.{unique_all(x)[3]|unique_counts(WIDENED)[1]|unique_inverse(xp.nan_to_num(x))[1]}
    xp.intersect1d(x, v, return_indices=True)[{1|2}]
    xp.{outer(s, q)|linalg.outer(s, s)|kron(q, s[:3])|kron(s, s)}
    xp.{cross|linalg.cross}(xp.resize(x, (c, 3)), xp.resize(y, {3|(c, 3)}))
    xp.polyval({[2, -1, 0.5]|s[:4]}, x)
    xp.vander(s, {None|0|4}, FLAG)
    xp.histogram(x, {7|[-2, 0, 1, 8]}, {None|(-3, 5)})[0]
    xp.{histogram2d(v, w|histogramdd(xp.stack([v, w], 1)}, {3|(2, 5)}, {None|[(-3, 5), (0, 9)]})[0]
"""

BITWISE = """
    xp.{bitwise_and|bitwise_or|bitwise_xor|gcd|lcm|maximum|minimum|fmax|fmin}(x, p)
    xp.{left_shift|right_shift|bitwise_left_shift|bitwise_right_shift}(x, p)
    xp.{invert|bitwise_not|bitwise_invert|bitwise_count}(x)
"""

WHOLES = """
    xp.round(xp.floor_divide(x, 4), -1)
    xp.{add|multiply|maximum|bitwise_xor|logical_or|subtract}.{reduce|accumulate}(x, AXIS)
    xp.{add|minimum|bitwise_or}.reduceat(x, {[0]|[0, 1, 0]|[1, 2]}, AXIS)
    {xp.sum(x, |xp.prod(x, |x.sum(|x.prod(}AXES, {None|'int16'}{||, initial=2|, where=mask})
    xp.bincount(INDICES.ravel(), {None|mask.ravel()}, j)
"""

# A GPU scans long lines in an order of its own.
SCANS = """
    {xp.cumsum(x, |xp.cumprod(x, |x.cumsum(|x.cumprod(|xp.nancumsum(x, |xp.nancumprod(x, }{AXIS|None})
    xp.{cumulative_sum|cumulative_prod}(x, axis=AXIS, include_initial=FLAG)
"""

FLOATS = """
    xp.{reciprocal(x)|power(WIDENED, {2|0.5|-1})}
    xp.gradient(x{|, 0.5}, axis=AXIS, edge_order={1|2})
    xp.gradient(v, xp.square(xp.arange(len(v))), edge_order={1|2})
    xp.unwrap(x[..., :64]{|, period=4})
    xp.linspace({0, 1|-2.5, 7|q, 3|s, s[::-1]}, {1|5|c % 99}, FLAG)
    xp.pad(q, (2, i), {'linear_ramp'|'linear_ramp', end_values=3|'reflect', reflect_type='odd'})
"""

WRITES = """
    xp.copyto(x, {1|x[::-1]|xp.flip(x)}, where={True|mask})
    xp.{putmask|place}(x, mask, {1|x.ravel()[:3].copy()})
    {xp.put(x, |x.put(}{0, 1|[-1, 0, -1], [1, 0]|[a, -b, 7], [1, 0], {'wrap'|'clip'}})
    xp.put_along_axis(x, INDICES, {1|xp.flip(x).copy()}, AXIS)
    xp.fill_diagonal(m, {1|[1, 0, 1]}, FLAG)
    x.fill({0|1})
    xp.nan_to_num(x, copy=False)
    x.flat[{0|::3|[0, -1]}] = 1
"""

ORDER_STATISTICS = """
    {xp.min(x, |xp.max(x, |xp.amin(x, |xp.amax(x, |x.min(|x.max(|xp.nanmin(x, |xp.nanmax(x, }AXES, keepdims=FLAG)
    xp.{min|max}(x, AXES, initial=1, where=mask)
    xp.{maximum|minimum|fmax|fmin|nextafter}(x, p)
    xp.{maximum|fmin}.{reduce|accumulate}(x, AXIS)
    {xp.clip(x, |x.clip(}{0, 3|None, p|y, None|p, 5})
    xp.ptp(x, AXES, keepdims=FLAG)
    xp.{partition(x, 0, AXIS)|take_along_axis(x, xp.argpartition(x, 0, AXIS), AXIS)}.take(0, AXIS)
    v[v.argpartition(len(v) // 2)[len(v) // 2]]
    r = v.copy(); r.partition(len(v) // 2); r = r[len(v) // 2]
    xp.{unique(WIDENED)|sort(xp.unique_values(WIDENED))}
    xp.{union1d|intersect1d|setdiff1d|setxor1d}(WIDENED, v.astype({'float32'|'float64'|bool}))
    xp.{median(x|nanmedian(e}, AXES, keepdims=FLAG)
    xp.{quantile(x|nanquantile(e}, {0.3|1|[0, 0.5]}, AXES, method={'lower'|'higher'|'nearest'}, keepdims=FLAG)
    xp.pad(x, 1, {'maximum'|'minimum'}, stat_length={None|2})
    xp.histogram(x, {7|[-2, 0, 1, 8]}, {None|(-3, 5)})[1]
    xp.histogram_bin_edges(x, {1|10}, {None|(0, 0.7)})
"""

ROUNDED = """
    xp.{exp|log|log2|log10|sin|cos|tan|sinh|cosh|tanh|sqrt|abs|square}(x)
    xp.{arcsin|arccos|arctan|arcsinh|arccosh|arctanh|asin|acos|atan|asinh|acosh|atanh}(x)
    xp.{multiply|divide}(x, y)
"""

ROUNDED_REALS = """
    xp.{exp2|expm1|log1p|cbrt|angle|nn.erf}(x)
    xp.{arctan2|atan2|hypot|power|float_power}(x, y)
    xp.power(x, {3.0|4.0|5.0|-2.0})
"""

# Each is linear in every operand, with no negative coefficient, and rounds in no dtype narrower than its result's.
SUMS = """
    {xp.matmul|xp.dot|xp.linalg.matmul}(m, n)
    {m.dot(n)|xp.inner(m, n.T)|xp.matmul(n.T, m.T)|xp.matmul(q, q.T)|xp.matmul(t[:, :9], t[:, :9].mT)}
    xp.{dot|inner|vdot|vecdot|matmul|linalg.vecdot}(v, w)
    xp.{matvec(m, n[:, 0])|vecmat(m[0], n)|matmul(m, n[:, -1])|vecdot(x, y, axis=AXIS)|vdot(x, y)}
    xp.{tensordot(m, n, 1)|linalg.tensordot(x, y, axes=x.ndim)|tensordot(s, q, 0)}
    xp.linalg.{multi_dot([m, n, n.T[:, :3].astype(xp.result_type(m, n))])|matrix_power(q[:3, :3], {0|1|2|3})}
    xp.einsum({'ij,jk'|'ij,jk->ki'|'ij,jk->i'|'ij,jk->j'|'ij,jk->'}, m, n)
    xp.einsum({'...,...'|'...i,...i'|'i...,i...->...'|'i...,i...->i...'}, x, y)
    xp.einsum({'ijk->kj'|'ijk->j'|'ijk->kij'}, t)
    xp.einsum({'ii'|'ii->i'}, xp.resize(x, (j, j)))
    {xp.trace(t, K, 0, {1|2})|m.trace(K)|xp.linalg.trace(t, offset=K)}
    xp.{convolve|correlate}({v, s|s, v}, {'full'|'same'|'valid'})
    xp.{sum|nansum|mean}(x, AXES, keepdims=FLAG{||, where=mask})
    xp.average(x, {AXIS|None}{|, xp.add(mask, 0.5)})
    xp.trapezoid(x, dx={1.0|0.25}, axis=AXIS)
    xp.cumsum(x, AXIS)
"""

COMPOUNDS = """
    {xp.var(x, |xp.std(x, |x.var(|x.std(|xp.nanvar(x, |xp.nanstd(x, }AXES, ddof={0|1}, keepdims=FLAG{||, where=mask})
    {x.mean(AXES)|xp.nanmean(x, AXES, keepdims=FLAG{|, where=mask})|xp.nanprod(x[..., :3], -1)}
    xp.{cov|corrcoef}({q|v, w|q.T, rowvar=False})
    xp.cov(v, w, {ddof=0|fweights=xp.arange(len(v)) % 3|aweights=xp.arange(len(v)) + 0.5})
    xp.linalg.{norm(x)|norm(v, {0|1|3|np.inf})|norm(m, {1|-1|'fro'|np.inf})|matrix_norm(t, keepdims=FLAG)}
    xp.linalg.vector_norm(x, axis=AXES, keepdims=FLAG, ord={1|2|-np.inf})
    xp.linalg.multi_dot([*map(xp.nan_to_num, (m, n, n.T[:, :3]))])
    xp.{sinc(x)|angle(x, True)|sign(x)}
"""

REAL_COMPOUNDS = """
    xp.{logaddexp|logaddexp2}(x, y)
    xp.{logspace(-1, 2|geomspace(0.5, 99|geomspace(-8, -1}, c, FLAG)
    xp.{bartlett|blackman|hamming|hanning}(c)
    xp.{quantile(x, {0.3|[0.5, 1]}|percentile(x, 40|nanquantile(e, 0.5|nanpercentile(e.astype(float), [10, 75]}, AXES)
    xp.interp(x, xp.arange(len(s)) - 4, s{|, -1, 1})
    xp.pad(q, 2, {'mean'|'median'})
    xp.histogram(x, 5, (-9, 9), {True|weights=y})[0]
"""

# A GPU's results are in C order, and its vectors may have other signs.
LIBRARIES = """
    xp.linalg.{cholesky|inv|pinv|eigvalsh|svdvals|cond|matrix_rank}(g)
    xp.linalg.{det(g[:4, :4])|slogdet(g)[1]|eigh(g)[0]|svd(g)[1]|solve(g, g[0])|lstsq(g, g[::-1])[0]}
    xp.{abs(xp.linalg.qr(g)[1])|linalg.tensorinv(g, 1)|linalg.tensorsolve(g, g[0])}
    xp.fft.{fft|ifft|rfft|ihfft}(x[..., :99], {None|8|15}, norm={None|'ortho'|'forward'})
    xp.fft.{irfft|hfft}({x[..., :99]|xp.resize(x, (3, j)), {8|15}}, norm={None|'ortho'|'forward'})
    xp.fft.{fft2|ifft2|rfft2|irfft2|fftn|ifftn|rfftn|irfftn}(q)
"""

CONVOLUTIONS = """
    xp.nn.conv(u, f, WINDOW)
    xp.nn.conv(u, xp.resize(f, (u.shape[1], 1, *f.shape[2:])), groups=u.shape[1], WINDOW)
    xp.nn.conv_input_grad(u, f.swapaxes(0, 1), (len(u), len(f), *u.shape[2:]), padding=1)
    xp.nn.conv_weight_grad(u, u[:, :2], (min(u.shape[1], 2), *f.shape[1:]), padding=1)
    xp.nn.avg_pool(u, {2|3}, stride={1|2}, padding={0|1})
"""

LAYERS = """
    xp.nn.max_pool(u, {2|3}, stride={1|2}, padding={0|1})
    xp.nn.gelu(x, {'none'|'tanh'})
    xp.nn.{softmax|log_softmax}(x, AXIS)
    xp.nn.layer_norm({x, axis=AXIS|m, n[:, 0], n[:, -1]})
    xp.nn.batch_norm({u|m, n[:, 0], n[:, -1]})
    xp.nn.cross_entropy(m, xp.arange(len(m)) % m.shape[1], reduction={'mean'|'sum'|'none'})
    xp.nn.attention(q, q[::-1], q, causal=FLAG)
"""

DRAWS = """
    xp.random.default_rng(j).{random|standard_normal|standard_exponential}(SHAPE, {'float32'|'float64'})
    xp.random.default_rng(j).{uniform|normal|lognormal|laplace|logistic|gumbel}({0.5|mask}, 2, x.shape)
    xp.random.default_rng(j).{exponential(0.5, |rayleigh(0.5, |pareto(3, |geometric(0.5, |standard_cauchy(}SHAPE)
    xp.random.default_rng(j).integers({2|100}, size=SHAPE, dtype={'int8'|'uint64'})
    xp.random.default_rng(j).{choice(v, c)|choice(v, len(v) // 2, False)|permutation(x)|permuted(x, axis=AXIS)}
    r = x.copy(); xp.random.default_rng(j).shuffle(r)
"""

ROWS = [
    *rows(None, ANY, VIEWS + CREATION + REARRANGING + CHOOSING),
    *rows(None, REAL, REALS),
    *rows(None, WHOLE, BITWISE),
    *rows("ulps", WHOLE, "xp.{power|pow}(x, {0|2|3|INDICES})"),  # exact, unless uint64 and int64 make it a float's
    *rows(None, WHOLE, WHOLES),
    *rows(None, REAL if ON_CPU else WHOLE, SCANS),
    *rows(None, FLOAT, FLOATS),
    *rows(None, ANY, WRITES, writes=True),
    *rows(None, REAL, "x.sort(AXIS, kind='stable')", writes=True),
    *rows("zeros", REAL, ORDER_STATISTICS),
    *rows("ulps", INEXACT, ROUNDED),
    *rows("ulps", FLOAT, ROUNDED_REALS),
    *rows("linear", ANY, SUMS),
    *rows("normwise", ANY, COMPOUNDS),
    *rows("normwise", FLOAT, REAL_COMPOUNDS),
    *rows("normwise", INEXACT, LIBRARIES, own_layout=not ON_CPU),
    *rows("linear", FLOAT, CONVOLUTIONS, own_layout=True),
    *rows("normwise", FLOAT, LAYERS, own_layout=True),
    *rows("unjudged", ANY, DRAWS, own_layout=True),
]
