"""A physics student's script: star import, loops over elements, seeded noise."""

from numpy import *
from numpy.linalg import norm, solve
from numpy.random import normal, seed

seed(3)
n = 40
u = zeros((n, n))
u[n // 2, n // 2] = 100.0
u += normal(0, 0.01, u.shape)
for _ in range(25):
    u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
print(f"peak {u.max():.8f} at {unravel_index(argmax(u), u.shape)}, norm {norm(u):.8f}")

A = zeros((6, 6))
for i in range(6):
    for j in range(6):
        A[i, j] = 1 / (1 + abs(i - j)) + (i == j)
print(around(solve(A, ones(6)), 6), repr(A[0, 1]), type(A[0, 1]), repr(A.sum(axis=0)[:2].round(6)))

x, y = mgrid[-1:1:30j, -1:1:30j]
inside = x**2 + y**2 < 1
print("%d of %d" % (inside.sum(), inside.size), [int(k) for k in r_[1:4, 0, arange(2)]], "ab" * inside[15].sum())
t = linspace(0, 2 * pi, 64, endpoint=False)
print(argsort(abs(fft.rfft(sin(3 * t) + 0.5 * cos(7 * t))))[-2:], polyfit(t, 2 * t + 1, 1).round(6))
