"""The generator behind the functions of `numfuse.random`, with the names that only they have."""

from typing import Any

from numpy.typing import DTypeLike

from ._generator import Generator
from ._stream import Stream


class GlobalGenerator(Generator):
    def __init__(self) -> None:
        super().__init__(Stream())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), vars(self)

    def seed(self, seed: Any = None) -> None:
        """Starts the global generator again."""
        self._stream.reseed(seed)

    def get_state(self, legacy: bool = True) -> dict[str, Any]:
        """What `set_state` needs to bring the global generator back to this point."""
        return self._stream.state

    def set_state(self, state: dict[str, Any]) -> None:
        self._stream.state = state

    def rand(self, *shape: int) -> Any:
        """Fractions in [0, 1)."""
        return self.random(shape or None)

    def randn(self, *shape: int) -> Any:
        """Standard normal numbers."""
        return self.standard_normal(shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: DTypeLike = int) -> Any:
        """Integers in [low, high), or in [0, low)."""
        return self.integers(low, high, size, dtype)

    def random_integers(self, low: Any, high: Any = None, size: Any = None) -> Any:
        """Integers in [low, high], or in [1, low]."""
        low, high = (1, low) if high is None else (low, high)
        return self.integers(low, high, size, int, endpoint=True)

    def random_sample(self, size: Any = None) -> Any:
        """Fractions in [0, 1)."""
        return self.random(size)

    ranf = sample = random_sample

    def _check_width(self, width: Any) -> None:
        """The older `uniform` takes its bounds in either order."""
