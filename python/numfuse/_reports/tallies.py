"""What a profile has counted, with the repeats of each thing taken together."""

from dataclasses import dataclass

from .. import _core
from .._core import Kernel


@dataclass(frozen=True)
class Runs:
    """Those of one kernel, whose sizes may have differed."""

    kernel: Kernel
    count: int
    bytes: int
    seconds: float


@dataclass(frozen=True)
class Wait:
    """A line that looked at values which were still pending. Its time is that of planning and computing them."""

    file: str
    line: int
    count: int
    seconds: float


@dataclass(frozen=True)
class Fallback:
    """A line's calls of a function that ran in NumPy. Their time leaves out the wait for their arguments."""

    file: str
    line: int
    function: str
    count: int
    seconds: float


Tally = Runs | Wait | Fallback


def _tally(subject: Kernel | tuple[tuple[str, int], str], count: int, moved: int, nanoseconds: int) -> Tally:
    seconds = nanoseconds / 1e9
    if isinstance(subject, Kernel):
        return Runs(subject, count, moved, seconds)
    (file, line), function = subject
    return Fallback(file, line, function, count, seconds) if function else Wait(file, line, count, seconds)


class Tallies:
    def __init__(self, profile: _core.Profile) -> None:
        self.numbered = [_tally(*row) for row in profile.tallies()]
        slowest_first = sorted(self.numbered, key=lambda tally: -tally.seconds)
        self.runs = [tally for tally in slowest_first if isinstance(tally, Runs)]
        self.waits = [tally for tally in slowest_first if isinstance(tally, Wait)]
        self.fallbacks = [tally for tally in slowest_first if isinstance(tally, Fallback)]
