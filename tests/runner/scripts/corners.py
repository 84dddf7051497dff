"""The parts of NumPy that numfuse leaves to it: subclasses, masks, records, strings and iterators."""

import io
import pickle

import numpy as np


class Tagged(np.ndarray):
    def __new__(cls, values, tag=None):
        self = np.asarray(values).view(cls)
        self.tag = tag
        return self

    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


tagged = Tagged(np.arange(6.0), "metres")
print(repr(tagged[2:] * 2), np.sqrt(tagged).tag, (np.ones(6) + tagged).tag, np.reshape(tagged, (2, 3)).tag)
print(
    repr(tagged.view(np.ndarray)),
    repr(tagged.view(np.ndarray) + 1),
    Tagged.__mro__[1],
    type(np.asarray(tagged)) == np.ndarray,
)
print(
    [isinstance(value, np.ndarray) for value in (tagged, np.ones(2), np.ones(2)[0], [1])],
    isinstance(np.ones(2), Tagged),
)
print(issubclass(Tagged, np.ndarray), isinstance(np.add, np.ufunc), np.ndarray((2, 3), "int8").shape, np.__name__)


class Signal:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3.0) * 2


print(np.mean(Signal()), np.ones(3) + Signal(), np.ma.array(Signal()), np.array([Signal(), Signal()]))

masked = np.ma.masked_where(np.arange(6) % 3 == 0, np.arange(6.0))
print(
    masked + np.ones(6), np.ones(6) * masked, np.mean(masked), np.diff(masked), np.ma.median(masked), masked.filled(-1)
)
square = np.matrix(np.arange(4).reshape(2, 2))
print(repr(square * square), repr(np.ones((1, 2)) * square), repr(np.sum(square, axis=0)))

people = np.array([("Ada", 36), ("Alan", 41), ("Emmy", 53)], dtype=[("name", "U8"), ("age", "i4")])
people["age"] += np.arange(3, dtype="i4")
print(np.sort(people, order="age")[::-1], people[np.array([True, False, True])]["name"], people.view(np.recarray).age)
words = np.array(["pear", "fig", "pear"])
print(
    np.unique(words, return_counts=True),
    np.strings.upper(words),
    np.where(np.arange(3) > 0, words, "-"),
    words == "fig",
)
print(np.datetime64("2024-02-28") + np.arange(3), np.array([1, None]), np.array(list("ab"))[np.argmax([1, 2])])

print(np.vectorize(lambda a, b: a if a > b else -b)(np.arange(4), 1), np.frompyfunc(hex, 1, 1)(np.arange(2)))
print([int(a + b) for a, b in np.nditer([np.arange(2), np.arange(4).reshape(2, 2)])], list(np.ndenumerate(np.eye(1))))
print(np.apply_along_axis(np.sum, 0, np.eye(2)), np.fromfunction(np.add, (2, 2)), np.poly1d(np.arange(3))(np.arange(2)))
print(np.polynomial.Polynomial.fit(np.arange(5), np.arange(5) ** 2, 2)(np.arange(3.0)).round(6) + 1)

grid = np.zeros((2, 2))
if grid.device == "cpu":
    with np.nditer(grid, flags=["multi_index"], op_flags=["readwrite"]) as cells:
        for cell in cells:
            cell[...] = sum(cells.multi_index)
    assert grid.tolist() == [[0, 1], [1, 2]]

memory = bytearray(4)
np.frombuffer(memory, np.uint8)[1:] = np.arange(1, 4)
np.asarray(memory)[0] = 9
print(memory, np.genfromtxt(io.StringIO("a,b\n1,2\n3,4"), delimiter=",", names=True)["b"])
print([pickle.loads(pickle.dumps(one)) is one for one in (np.sum, np.sqrt, np.linalg.norm, np.ndarray, np.loadtxt)])
restored = pickle.loads(pickle.dumps(np.zeros((40, 40)), protocol=4))
np.ravel(restored)[41] = 1
print(restored[1, 1])
with np.errstate(divide="raise"):
    try:
        np.ones(2) / 0
    except FloatingPointError as error:
        print(error)
