"""The race's workloads as a user of Numba rewrites them: parallel loops, with fast math. It has no float16."""

import math

import numba
import numpy as np
from numba import float32 as f32, prange

compiled = numba.njit(parallel=True, fastmath=True, error_model="numpy")
serial = numba.njit(fastmath=True, error_model="numpy")


@compiled
def chain(a, b, c, d, e):
    return a * b + c * d - e


@serial
def _cdf(d):
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    poly = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    poly = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * poly))
    tail = f32(0.39894228) * math.exp(f32(-0.5) * d * d) * poly
    return f32(1) - tail if d > 0 else tail


@compiled
def black_scholes(spot, strike, years):
    call, put = np.empty_like(spot), np.empty_like(spot)
    for i in prange(len(spot)):
        spread = f32(0.3) * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + f32(0.065) * years[i]) / spread
        discounted = strike[i] * math.exp(f32(-0.02) * years[i])
        call[i] = spot[i] * _cdf(d1) - discounted * _cdf(d1 - spread)
        put[i] = call[i] - spot[i] + discounted
    return call, put


@compiled
def haversine(lat1, lon1, lat2, lon2):
    h = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 12742 * np.arcsin(np.sqrt(h))


@compiled
def transposed_add(x, y):
    out = np.empty_like(x)
    for top in prange((len(x) + 31) // 32):
        for left in range(0, x.shape[1], 32):
            for i in range(32 * top, min(32 * top + 32, len(x))):
                for j in range(left, min(left + 32, x.shape[1])):
                    out[i, j] = x[i, j] * f32(2) + y[j, i]
    return out


@compiled
def rotate_halves(x):
    out = np.empty_like(x)
    for i in prange(len(x)):
        for j in range(2048):
            out[i, j] = x[i, j] * f32(0.6) - x[i, j + 2048] * f32(0.8)
            out[i, j + 2048] = x[i, j] * f32(0.8) + x[i, j + 2048] * f32(0.6)
    return out


@compiled
def _squared_distance(x, y):
    total = 0.0
    for i in prange(len(x)):
        total += (x[i] - y[i]) ** 2
    return total


def squared_distance(x, y):
    return np.float32(_squared_distance(x, y[1:]))


@serial
def _softmax_row(row, out):
    peak, total = row.max(), f32(0)
    for j in range(len(row)):
        out[j] = math.exp(row[j] - peak)
        total += out[j]
    out /= total


@compiled
def softmax(x):
    out = np.empty_like(x)
    for i in prange(len(x)):
        _softmax_row(x[i], out[i])
    return out


@compiled
def layer_norm(x, gain, bias):
    out, width = np.empty_like(x), x.shape[1]
    for i in prange(len(x)):
        total, squares = f32(0), f32(0)
        for j in range(width):
            total += x[i, j]
        mean = total / f32(width)
        for j in range(width):
            squares += (x[i, j] - mean) ** 2
        spread = math.sqrt(squares / f32(width) + f32(1e-5))
        for j in range(width):
            out[i, j] = (x[i, j] - mean) / spread * gain[j] + bias[j]
    return out


@compiled
def normalise_points(p):
    out = np.empty_like(p)
    for i in prange(len(p)):
        length = math.sqrt(p[i, 0] ** 2 + p[i, 1] ** 2 + p[i, 2] ** 2)
        for j in range(3):
            out[i, j] = p[i, j] / length
    return out


@compiled
def nearest_centre(points, centres):
    out = np.empty(len(points), points.dtype)
    for i in prange(len(points)):
        least = f32(3e38)
        for centre in range(len(centres)):
            distance = f32(0)
            for j in range(points.shape[1]):
                distance += (points[i, j] - centres[centre, j]) ** 2
            least = min(least, distance)
        out[i] = least
    return out


@compiled
def n_body(position, mass):
    out = np.empty_like(position)
    x, y, z = position[:, 0].copy(), position[:, 1].copy(), position[:, 2].copy()
    for i in prange(len(mass)):
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(len(mass)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = dx * dx + dy * dy + dz * dz + f32(0.01)
            pull = mass[j] / (r2 * math.sqrt(r2))
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az
    return out


@compiled
def jacobi(u):
    new = np.empty_like(u)
    for i in prange(1, len(u) - 1):
        for j in range(1, u.shape[1] - 1):
            new[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
    for i in prange(1, len(u) - 1):
        for j in range(1, u.shape[1] - 1):
            u[i, j] = new[i, j]
    return (u,)


@compiled
def adam(weight, m, v, grad):
    for i in prange(len(weight)):
        m[i] = m[i] * f32(0.9) + f32(0.1) * grad[i]
        v[i] = v[i] * f32(0.999) + f32(0.001) * grad[i] * grad[i]
        weight[i] -= f32(1e-3) * m[i] / (math.sqrt(v[i]) + f32(1e-8))
    return weight, m, v


@serial
def scatter_rows(table, index, values):
    for i in range(len(index)):
        for j in range(table.shape[1]):
            table[index[i], j] += values[i, j] * f32(0.5)
    return (table,)


scatter_rows_skewed = scatter_rows


@serial
def scatter_bins(table, index, values):
    for i in range(len(index)):
        table[index[i]] += values[i] * f32(0.5)
    return (table,)


@serial
def small_steps(x, v):
    for _ in range(10):
        v = v - f32(0.01) * x * x * x
        x = x + f32(0.01) * v
    return x, v
