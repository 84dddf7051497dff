"""The race's elementwise workloads, as a user of numexpr rewrites them. It has no float16, and no parallel sums.

Its literals are float64, so a number beside float32 arrays is passed as a variable.
"""

import numpy as np
from numexpr import evaluate


def single(**numbers):
    return {name: np.float32(number) for name, number in numbers.items()}


def chain(a, b, c, d, e):
    return evaluate("a * b + c * d - e")


def black_scholes(spot, strike, years):
    names = single(vol=0.3, drift=0.065, rate=0.02, scale=0.2316419, norm=0.39894228)
    names |= single(c1=0.31938153, c2=-0.356563782, c3=1.781477937, c4=-1.821255978, c5=1.330274429)
    names |= {"spot": spot, "strike": strike, "years": years}

    def cdf(d):
        k = f"(1 / (1 + scale * abs({d})))"
        tail = f"norm * exp(-{d} * {d} / 2) * {k} * (c1 + {k} * (c2 + {k} * (c3 + {k} * (c4 + {k} * c5))))"
        return f"where({d} > 0, 1 - {tail}, {tail})"

    names["d1"] = evaluate("(log(spot / strike) + drift * years) / (vol * sqrt(years))", names)
    names["discounted"] = evaluate("strike * exp(-rate * years)", names)
    call = f"spot * {cdf('d1')} - discounted * {cdf('(d1 - vol * sqrt(years))')}"
    names["call"] = evaluate(call, names, optimization="moderate")
    return names["call"], evaluate("call - spot + discounted", names)


def haversine(lat1, lon1, lat2, lon2):
    h = "sin((lat2 - lat1) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2) ** 2"
    return evaluate(f"12742 * arcsin(sqrt({h}))")


def transposed_add(x, y):
    return evaluate("x * 2 + y", {"x": x, "y": y.T})


def rotate_halves(x):
    out, names = np.empty_like(x), single(c=0.6, s=0.8) | {"left": x[:, :2048], "right": x[:, 2048:]}
    evaluate("left * c - right * s", names, out=out[:, :2048])
    evaluate("left * s + right * c", names, out=out[:, 2048:])
    return out


def jacobi(u):
    names = {"a": u[:-2, 1:-1], "b": u[2:, 1:-1], "c": u[1:-1, :-2], "d": u[1:-1, 2:]}
    u[1:-1, 1:-1] = evaluate("0.25 * (a + b + c + d)", names)
    return (u,)


def adam(weight, m, v, grad):
    names = single(b1=0.9, a1=0.1, b2=0.999, a2=0.001, rate=1e-3, tiny=1e-8) | {"w": weight, "m": m, "v": v, "g": grad}
    evaluate("m * b1 + a1 * g", names, out=m)
    evaluate("v * b2 + a2 * g * g", names, out=v)
    evaluate("w - rate * m / (sqrt(v) + tiny)", names, out=weight)
    return weight, m, v


def small_steps(x, v):
    dt = np.float32(0.01)
    for _ in range(10):
        v = evaluate("v - dt * x * x * x", {"x": x, "v": v, "dt": dt})
        x = evaluate("x + dt * v", {"x": x, "v": v, "dt": dt})
    return x, v
