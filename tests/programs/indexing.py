"""Random lines that read and write through index arrays and masks."""

import numpy as np

from .expressions import SLICES, Expressions, Rejected, room
from .program import Step


def _largest_result(array, key):
    """A bound on the size of `array[key]`, which may be too large to try."""
    arrays = [np.asarray(item) for item in key if isinstance(item, list | np.ndarray)]
    if arrays[0].dtype == bool:
        return array.size
    first_of_each = tuple(0 if isinstance(item, list | np.ndarray) else item for item in key)
    return room(np.shape(array[first_of_each])) * room(np.broadcast(*arrays).shape)


class Indexing(Expressions):
    def index_shape(self):
        """Often one that a variable has, so that it can give the values."""
        if self.chance(0.4):
            return f"{self.array(1)}.shape[:{self.rng.choice([1, 1, 2])}]"
        return self.rng.choice(["(a,)", "(b,)", "(c,)", "(3,)", "(j, 1)", "(2, c)", "(1500,)"])

    def indices(self, extent, shape, any_shape=False):
        """Integers for an axis, with repeats: made here, on the host, or of a variable's values."""
        pick = self.rng.uniform(0 if any_shape else 0.3, 1)
        if pick < 0.1:
            return self.rng.choice(["[0]", "[-1, 0, -1]", "[[i], [0]]"])
        if pick < 0.3:
            numbers = self.variable(lambda value: value.dtype.kind in "biu" and value.ndim)
            numbers = f"{numbers}.astype('int64', 'C')"
        else:
            library = "np" if pick < 0.45 else "xp"
            numbers = f"({library}.arange(np.prod({shape})).reshape({shape}) * {self.rng.choice([1, 7, 7919])} // i)"
        code = f"({numbers} % {self.rng.choice([extent] * 3 + [f'min({extent}, 3)'])})"
        if self.chance(0.3):
            code = f"({code} - {self.rng.choice([extent, f'{extent} // 2'])})"
        if self.chance(0.25):
            code = f"{code}.astype({self.rng.choice(['int32', 'int32', 'int8', 'uint8', 'uint64'])!r})"
        return f"{code}[::-1]" if self.chance(0.1) else code

    def mask(self, code):
        test = self.rng.choice(["greater", "less"] if self.kind(code) != "c" else ["not_equal"])
        return f"xp.{test}({code}, {self.rng.choice([0, 1, 5])})"

    def picking_key(self, code):
        """A key with at least one array, for an array that has axes."""
        ndim = self.value(code).ndim
        if self.chance(0.3):
            first = self.rng.randrange(ndim) if self.chance(0.3) else 0
            count = self.rng.choice([ndim - first, 1])
            part = ", ".join(["-1"] * first + [":"] * count + ["0"] * (ndim - first - count))
            source = self.same_shape(code) if code.isalnum() else code
            return ", ".join([":"] * first + [self.mask(f"{source}[{part}]")])
        shape, chosen = self.index_shape(), self.rng.choice([0, self.rng.randrange(ndim)])
        parts = [
            self.indices(f"{code}.shape[{axis}]", shape, any_shape=True)
            if axis == chosen or self.chance(0.2)
            else self.rng.choice([*SLICES, ":", ":", ":", "0", "-1"])
            for axis in range(ndim)
        ]
        if self.chance(0.1):
            parts.insert(self.rng.randint(0, ndim), self.rng.choice(["None", "..."]))
        return ", ".join(parts)

    def picked_part(self):
        """A variable, itself or a view of it, and a key into that whose result is not too large."""
        name = self.array(1)
        code = self.rng.choice([name] * 4 + [f"{name}.T", f"{name}[::-1]", f"{name}[..., ::2]"])
        key = self.picking_key(code)
        if any(_largest_result(each.value(code), each.value(f"np.s_[{key},]")) > self.limit for each in self.scopes):
            raise Rejected
        return name, code, key

    def picked(self):
        _, code, key = self.picked_part()
        extent, pick = f"{code}.shape[-1]", self.rng.random()
        if pick < 0.1:
            # NumPy never finishes wrapping an index round an empty axis.
            is_empty = any(scope.value(code).size == 0 for scope in self.scopes)
            mode = "clip" if is_empty else self.rng.choice(["wrap", "clip"])
            return f"xp.take({code}, {self.indices('99', '(3,)')}, {self.rng.choice([None, 0, -1])}, mode={mode!r})"
        if pick < 0.2:
            return f"xp.take_along_axis({code}, {self.indices(extent, f'{code}.shape')}, -1)"
        if pick < 0.25 and self.kind(code) != "c":
            values = self.variable(lambda value: value.dtype.kind != "c")
            return f"xp.searchsorted(xp.sort({code}, None), {values}, {self.rng.choice(['left', 'right'])!r})"
        if pick < 0.3:
            return f"xp.bincount(xp.abs({self.indices(extent, '(b,)', any_shape=True)}), minlength=j)"
        return self.map(f"{code}[{key}]", self.rng.choice([0, 0, 1, 2]), within=True)

    def values_for(self, target, dtype):
        """Something that fits the picked elements, and whose cast to their dtype is specified."""
        source = self.map(target, 1, within=True) if self.chance(0.3) else self.operand(target, within=True)
        if source[0] in "-0123456789":
            if dtype.kind == "u" and source[0] == "-":
                raise Rejected
            return source
        if not np.can_cast(self.value(source).dtype, dtype, "same_kind"):
            source = self.cast(source, dtype.name)
        return source

    def assign_picked(self):
        name, code, key = self.picked_part()
        source = self.values_for(f"{code}[{key}]", self.value(name).dtype)
        target = f"{code}[{key}] {'+=' if self.chance(0.15) else '='}"
        # In NumPy, which of a repeated index's values stays depends on the index array's strides.
        careful = f"{target} xp.apart({source})".replace(")[::-1]", ")[::-1].copy()")
        return Step(f"{target} {source}", name, numpy_code=careful)

    def scatter(self):
        name, code, key = self.picked_part()
        if not all(scope.value(code).flags.writeable for scope in self.scopes):
            raise Rejected  # An error, but NumPy before 2.5 writes anyway.
        source = self.values_for(f"{code}[{key}]", self.value(name).dtype)
        kind = self.kind(code)
        if kind in "biu" and np.result_type(self.value(code), np.asarray(self.value(source))).kind == "f":
            raise Rejected  # The cast back may be out of range.
        function = "add" if self.chance(0.5) else self.binary_name(code, source)
        is_long = any(np.size(scope.value(f"{code}[{key}]")) > 1024 for scope in self.scopes)
        if (kind in "biu" and function == "divide") or (kind in "fc" and is_long and function in ("add", "subtract")):
            raise Rejected
        # NumPy reads past values that it must broadcast to an index of several axes, so it is given them whole.
        call = f"xp.{function}.at({code}, np.s_[{key}], "
        return Step(
            f"{call}{source})", name, numpy_code=f"{call}np.broadcast_to({source}, {code}[{key}].shape).copy())"
        )

    def totals(self):
        """A new table of sums of ones, which are exact in any order and so may be long."""
        source, rows = self.array(1), self.rng.choice(["1", "3", "c", "a"])
        values = f"{self.mask(source)}.astype({self.rng.choice(['int8', 'float16', 'float32', 'float64'])!r})"
        table = f"xp.zeros(({rows}, *{source}.shape[1:]), {self.rng.choice(['float32', 'float64', 'complex64'])!r})"
        self.broadcast(f"np.broadcast_to(0, ({rows}, *{source}.shape[1:]))")
        return table, f"{self.indices(rows, f'{source}.shape[:1]')}, {values}"
