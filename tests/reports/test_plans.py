"""The text and the picture of a plan."""

import itertools
import re
from xml.etree import ElementTree

import pytest

import numfuse as nf
from numfuse._reports import picture


def chain(x, steps):
    """A loop of two kernels, each of which needs all of the one before."""
    y = x
    for _ in range(steps):
        y = (y @ x)[::-1] + x
    return y


def training_step(x, depth):
    """No two layers are alike, and each one's result is needed again in the backward pass."""
    widths = itertools.pairwise([100, *range(20, 20 + depth)])
    weights = [nf.ones(shape, x.dtype) for shape in widths]

    def loss(weights):
        y = x
        for weight in weights:
            y = nf.tanh(y @ weight)
        return y.sum()

    return nf.grad(loss)(weights)


class Drawing:
    def __init__(self, explanation):
        self.root = ElementTree.fromstring(explanation._repr_svg_())
        self.texts = [text.text for text in self.all("text")]
        self.boxes = [self.corners(rect) for rect in self.all("rect") if rect.get("fill") in picture._FILLS.values()]

    def all(self, tag):
        return self.root.findall(f"{{http://www.w3.org/2000/svg}}{tag}")

    @staticmethod
    def corners(rect):
        x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
        return x, y, x + width, y + height

    def edges(self):
        """The boxes that the arrows join, found by following the lines back from each arrow's head."""

        def points(shape):
            return [tuple(map(float, point.split(","))) for point in shape.get("points").split()]

        def box_at(y):
            (index,) = (index for index, (_, top, _, bottom) in enumerate(self.boxes) if top <= y <= bottom)
            return index

        lines = [points(line) for line in self.all("polyline")]
        lanes = [line for line in lines if len(line) == 3]
        shafts = [line for line in lines if len(line) == 2]
        for ((x, y), (end, _)), head in zip(shafts, self.all("polygon"), strict=True):
            starts = [y] if x == end else [a[1] for a, b, c in lanes if b[0] == x and b[1] <= y <= c[1]]
            (start,) = starts
            yield box_at(start), box_at(points(head)[0][1])


def test_the_text_says_what_each_kernel_takes_from_which(x):
    y = x @ x
    text = str(nf.explain(y @ y @ y))
    assert re.findall(r"in: +(.*)", text) == ["40 kB from 1", "40 kB from 1, 40 kB from 2"]


def test_a_write_takes_the_array_that_it_changes(x):
    y = nf.tile(x, (10, 1)) + 1
    y[:50] = x[:50]
    assert "in:  400 kB from 1" in str(nf.explain(y))


def test_many_ops_are_counted_instead_of_listed(x):
    y = x
    for _ in range(20):
        y = y * x + 1
    assert "ops: multiply(20) add(20)\n" in str(nf.explain(y))


def test_a_loop_is_shown_once(x):
    plan = nf.explain(chain(x, 50))
    first, last, repeats = map(int, re.search(r"kernels (\d+) to (\d+): these 2, (\d+) times", str(plan)).groups())
    assert (len(plan.kernels), last - first + 1) == (100, 2 * repeats)
    assert str(plan).count("cut: ") == len(Drawing(plan).boxes) == 100 - 2 * (repeats - 1) <= 6


def test_a_box_has_its_kernels_ops_bytes_and_reason(x):
    plan = nf.explain(nf.sqrt(x) + x)
    headline, title, ops, cut = Drawing(plan).texts
    assert (headline, ops, cut) == ("1 kernel, 80 kB read and written", "sqrt add", f"cut: {plan.kernels[0].reason}")
    assert re.fullmatch(r"1\. map.*, 80 kB", title)


def test_the_arrows_are_the_data_that_passes_between_kernels(x):
    plan = nf.explain(training_step(x, 27))
    want = [(maker, reader) for reader, kernel in enumerate(plan.kernels) for maker, _ in kernel._inputs]
    assert len(plan.kernels) >= 100
    assert max(reader - maker for maker, reader in want) > 50
    assert sorted(Drawing(plan).edges()) == sorted(want)


@pytest.mark.parametrize(
    "make", [lambda x: x, lambda x: x + 1, lambda x: chain(x, 50), lambda x: training_step(x, 27)], ids=range(4)
)
def test_all_text_lies_on_a_shape_of_the_pictures_own_colour_and_within_a_notebooks_width(x, make):
    with nf.profile():
        drawing = Drawing(nf.explain(make(x)))
    shapes = [drawing.corners(rect) for rect in drawing.all("rect") if rect.get("fill") != "none"]
    for text in drawing.all("text"):
        left, base = float(text.get("x")), float(text.get("y"))
        right = left + 0.61 * 12 * len(text.text)
        assert any(a <= left and right <= c and b <= base - 12 and base + 3 <= d for a, b, c, d in shapes), text.text
    assert all(above[3] < below[1] for above, below in itertools.pairwise(drawing.boxes))
    assert max(shape[2] for shape in shapes) <= float(drawing.root.get("width")) <= 1000
    assert max(shape[3] for shape in shapes) <= float(drawing.root.get("height"))


def test_a_very_long_plan_is_drawn_in_part(x, monkeypatch):
    monkeypatch.setattr(picture, "_MOST_BOXES", 10)
    plan = nf.explain(training_step(x, 8))
    drawing = Drawing(plan)
    assert (len(drawing.boxes), drawing.texts[-1].split(";")[0]) == (10, f"and {len(plan.kernels) - 10} more")


def test_a_source_line_stays_text(x, tmp_path):
    line = "y = x + 1  # </text><script>&\x01"
    (tmp_path / "a<b>.py").write_text(line)
    scope = {"x": x}
    with nf.profile():
        exec(compile(line, tmp_path / "a<b>.py", "exec"), scope)
    assert "a<b>.py:1  y = x + 1  # </text><script>&\\x01" in Drawing(nf.explain(scope["y"])).texts
