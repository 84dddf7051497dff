"""Every way to draw seeded random numbers."""

import copy

import numpy as np
from numpy.random import PCG64, Generator, RandomState, default_rng

np.random.seed(0)
print(np.random.rand(3), np.random.randint(10, size=(2, 2)), np.random.randn(), np.random.choice(np.arange(9), 3))
state = np.random.get_state()
first = np.random.random(2)
np.random.set_state(state)
print(first == np.random.random(2), np.random.choice(["a", "b"], p=np.array([0.1, 0.9])))

deck, hands, rows = np.arange(8), list("abcd"), [np.full(1, i) for i in range(4)]
for pile in (deck[2:], hands, rows):
    np.random.shuffle(pile)
print(deck, hands, rows)

players = [{"wins": 0}, {"wins": 0}]
np.random.choice(players, p=np.array([0.3, 0.7]))["wins"] += 1
print(players)

for rng in (default_rng(1), Generator(PCG64(2)), default_rng(np.arange(3)), default_rng(3).spawn(1)[0]):
    out = np.zeros(2)
    print(rng.random(out=out) is out, out, rng.integers(5), rng.normal(np.arange(2), 0.1), rng.permutation(deck))
    print(isinstance(rng, np.random.Generator), default_rng(rng) is rng, copy.deepcopy(rng).random() == rng.random())
legacy = RandomState(4)
print(legacy.poisson(3, 4), legacy.multivariate_normal(np.zeros(2), np.eye(2)), legacy.permutation(4))
