"""Draws a plan as SVG: one column of boxes in the order in which they run, so that a long plan only gets taller.

What passes to the next box goes straight down. What passes further takes a lane on the left, one for each maker.

A notebook may show the picture as an image, which cannot know the theme, or strip its styles, or put several on one
page. So all text lies on shapes of its own colour, lines are a grey that shows on anything, and nothing has an id.
"""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree import ElementTree

from .._core import Kernel
from . import outline, words

_FILLS = {"map": "#dcebfb", "reduce": "#fdebcf", "scatter": "#f7dfee", "library": "#dcf2df"}
_PAPER, _INK, _FAINT_INK, _LINE = "#f6f7f9", "#1b1f24", "#4a535e", "#808a96"
_LANE_COLOURS = ("#3d8bd9", "#c77c1a", "#2f9e63", "#c05fb0")

_FONT_SIZE = 12
_LETTER = 7.3  # The widest of the common monospaced fonts, at that size.
_ROW = 17
_PADDING = 9
_COLUMNS = 86  # Of letters in a box, which the longest reason just fits.
_GAP = 30
_MARGIN = 8
_LANE, _WIDEST_GUTTER = 14, 280
_ARROW = 7

_MOST_BOXES = 200
_MOST_ROWS = 3  # For a kernel's ops, and for its inputs.


@dataclass
class _Box:
    position: int
    kernel: Kernel
    rows: list[tuple[str, str]]  # Each with its colour.
    top: float = 0
    frame: float = 0  # The room that the frame of a loop takes below it.
    readers: set[int] = field(default_factory=set)  # Boxes beyond the next.

    @property
    def bottom(self) -> float:
        return self.top + (len(self.rows) + 2) * _ROW + 2 * _PADDING


def _box(position: int, kernel: Kernel) -> _Box:
    def wrapped(text: str) -> list[str]:
        return textwrap.wrap(text, _COLUMNS, max_lines=_MOST_ROWS, placeholder=" ...")

    notes = [words.shortened(row, _COLUMNS) for row in words.origins(kernel)]
    if any(maker != position - 1 for maker, _ in kernel._inputs):
        notes = wrapped(f"in: {outline.inputs(kernel)}") + notes
    rows = [(row, _INK) for row in wrapped(words.ops(kernel))] + [(row, _FAINT_INK) for row in notes]
    return _Box(position, kernel, rows)


def _assign_lanes(boxes: list[_Box]) -> dict[int, int]:
    """For each box that needs one. Short edges choose first, and so lie innermost and cross few others."""
    lanes: list[list[range]] = []
    chosen = {}
    for span in sorted((range(index, max(box.readers)) for index, box in enumerate(boxes) if box.readers), key=len):
        is_free = (all(span.stop <= other.start or other.stop <= span.start for other in lane) for lane in lanes)
        chosen[span.start] = [*is_free, True].index(True)
        if chosen[span.start] == len(lanes):
            lanes.append([])
        lanes[chosen[span.start]].append(span)
    return chosen


class _Canvas:
    def __init__(self) -> None:
        self.root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")

    def add(self, tag: str, text: str | None = None, /, **attributes: str | float) -> ElementTree.Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
            for name, value in attributes.items()
        }
        element = ElementTree.SubElement(self.root, tag, written)
        element.text = text
        return element

    def text(self, text: str, left: float, top: float, colour: str = _INK, **style: str) -> None:
        self.add("text", text, x=left, y=top + _FONT_SIZE + 1, fill=colour, **style).set("xml:space", "preserve")

    def label(self, text: str, left: float, top: float, **style: str) -> None:
        self.add("rect", x=left, y=top, width=len(text) * _LETTER + 2 * _PADDING, height=_ROW + 1, rx=9, fill=_PAPER)
        self.text(text, left + _PADDING, top, **style)

    def line(self, points: Iterable[tuple[float, float]], colour: str) -> None:
        self.add("polyline", points=_listed(points), fill="none", stroke=colour, stroke_width=1.5)

    def arrow(self, start: tuple[float, float], tip: tuple[float, float], colour: str) -> None:
        """It points right or down."""
        x, y = tip
        dx, dy = (_ARROW, 0) if start[1] == y else (0, _ARROW)
        self.line([start, (x - dx, y - dy)], colour)
        corners = [tip, (x - dx - dy / 2, y - dy - dx / 2), (x - dx + dy / 2, y - dy + dx / 2)]
        self.add("polygon", points=_listed(corners), fill=colour)

    def finish(self, width: float, height: float, description: str) -> str:
        size = {"width": f"{width:.0f}", "height": f"{height:.0f}", "viewBox": f"0 0 {width:.0f} {height:.0f}"}
        font = {"font-family": "Menlo, Consolas, 'DejaVu Sans Mono', monospace", "font-size": str(_FONT_SIZE)}
        self.root.attrib |= size | font | {"aria-label": description}
        ElementTree.indent(self.root, "")
        return ElementTree.tostring(self.root, encoding="unicode")


def _listed(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)


class _Picture:
    def __init__(self, kernels: list[Kernel]) -> None:
        self.kernels = kernels
        self.boxes: list[_Box] = []
        self.loops: list[tuple[str, _Box, _Box]] = []  # Each with its caption, and its first and last box.
        self.box_of: list[int] = []  # For each kernel that is drawn.
        self.bottom: float = _MARGIN + _ROW - _GAP / 2
        for stretch in outline.stretches(kernels):
            if len(self.boxes) < _MOST_BOXES:
                self._stack(stretch)

        self.passed = [0] * len(self.boxes)  # The bytes that each box takes from the one above it.
        for index, box in enumerate(self.boxes):
            for maker, size in box.kernel._inputs:
                if self.box_of[maker] == index - 1:
                    self.passed[index] += size
                else:
                    self.boxes[self.box_of[maker]].readers.add(index)
        self.lanes = _assign_lanes(self.boxes)
        count = max(self.lanes.values(), default=-1) + 1
        self.lane_width = min(_LANE, _WIDEST_GUTTER / max(count, 1))
        self.left = 2 * _MARGIN + (count * self.lane_width + _ARROW if count else 0)
        self.width = _COLUMNS * _LETTER + 2 * _PADDING
        self.canvas = _Canvas()

    def _stack(self, stretch: outline.Stretch) -> None:
        first = len(self.boxes)
        frame = _MARGIN if stretch.repeats > 1 else 0
        self.bottom += 2 * frame
        for position in stretch.body:
            box = _box(position, self.kernels[position])
            box.top = self.bottom + _GAP
            self.bottom = box.bottom
            self.boxes.append(box)
        self.boxes[-1].frame = frame
        self.bottom += frame
        self.box_of += list(range(first, len(self.boxes))) * stretch.repeats
        if frame:
            self.loops.append((stretch.caption, self.boxes[first], self.boxes[-1]))

    def draw(self) -> str:
        headline = outline.headline(self.kernels)
        self.canvas.label(headline, self.left, _MARGIN, font_weight="bold")
        for loop in self.loops:
            self._draw_loop(*loop)
        for index, box in enumerate(self.boxes):
            self._draw_edges(index, box)
            self._draw_box(box)
        bottom = max(self.bottom, _MARGIN + _ROW)
        if rest := len(self.kernels) - len(self.box_of):
            self.canvas.label(f"and {rest:,} more; print the plan to see them all", self.left, bottom + _GAP / 2)
            bottom += _GAP / 2 + _ROW
        return self.canvas.finish(self.left + self.width + 2 * _MARGIN, bottom + _MARGIN, headline)

    def _draw_loop(self, caption: str, first: _Box, last: _Box) -> None:
        top = first.top - 2 * _MARGIN
        place = {"x": self.left - _MARGIN, "y": top, "width": self.width + 2 * _MARGIN}
        height = last.bottom + _MARGIN - top
        self.canvas.add("rect", **place, height=height, rx=10, fill="none", stroke=_LINE, stroke_dasharray="5 4")
        left = self.left + self.width - len(caption) * _LETTER - 3 * _PADDING
        self.canvas.label(caption, left, top - _ROW / 2, font_weight="bold")

    def _draw_edges(self, index: int, box: _Box) -> None:
        if self.passed[index]:
            above = self.boxes[index - 1]
            x, start = self.left + 4 * _PADDING, above.bottom
            self.canvas.arrow((x, start), (x, box.top), _LINE)
            self.canvas.label(words.size(self.passed[index]), x + _PADDING, start + above.frame + _GAP / 2 - _PADDING)
        if not box.readers:
            return
        colour = _LANE_COLOURS[self.lanes[index] % len(_LANE_COLOURS)]
        x = self.left - _MARGIN - _ARROW - self.lanes[index] * self.lane_width
        start = box.bottom - _PADDING - _ROW / 4
        ends = [self._entry_height(index, reader) for reader in sorted(box.readers)]
        self.canvas.line([(self.left, start), (x, start), (x, ends[-1])], colour)
        for end in ends:
            self.canvas.arrow((x, end), (self.left, end), colour)

    def _entry_height(self, maker: int, reader: int) -> float:
        """The lanes that end at one box enter it at different heights, the innermost first, so that none cross."""
        box = self.boxes[reader]
        distant = {self.box_of[each] for each, _ in box.kernel._inputs} - {reader - 1}
        makers = sorted(distant, key=self.lanes.__getitem__)
        step = min(_PADDING, (len(box.rows) + 1) * _ROW / len(makers))
        return box.top + _PADDING + 3 + makers.index(maker) * step

    def _draw_box(self, box: _Box) -> None:
        canvas, kernel, left = self.canvas, box.kernel, self.left + _PADDING
        place = {"x": self.left, "y": box.top, "width": self.width, "height": box.bottom - box.top}
        canvas.add("rect", **place, rx=6, fill=_FILLS[kernel.kind], stroke=_LINE)
        top = box.top + _PADDING / 2
        canvas.text(outline.title(box.position, kernel), left, top, font_weight="bold")
        for row, (text, colour) in enumerate(box.rows, 1):
            canvas.text(text, left, top + row * _ROW, colour)
        cut = box.bottom - _ROW - _PADDING
        ends = {"x1": self.left, "y1": cut, "x2": self.left + self.width, "y2": cut}
        canvas.add("line", **ends, stroke=_LINE, stroke_dasharray="2 3")
        canvas.text(words.shortened(f"cut: {kernel.reason}", _COLUMNS), left, cut + _PADDING / 2, font_style="italic")


def draw(kernels: list[Kernel]) -> str:
    return _Picture(kernels).draw()
