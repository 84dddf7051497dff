"""Two beams of electrons by particle-in-cell in plain NumPy, run on NumPy's arrays and on numfuse's.

The beams cross in a periodic line of fixed ions, and the field between them grows until it traps them: the
two-stream instability. Time is in units of the inverse plasma frequency, and speed in units of the beams'.
"""

import argparse
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from timing import compare

LENGTH = 2 * np.pi / np.sqrt(3 / 8)  # one wavelength of the mode that grows fastest
TIME_STEP = 0.1


def step(position: Any, velocity: Any, cells: int) -> tuple[Any, Any, Any]:
    """Gives the new positions and velocities, and the field that moved them."""
    width = LENGTH / cells
    edge = np.floor(position / width)
    share = position / width - edge
    left = edge.astype(np.int32) % cells
    right = (left + 1) % cells

    electrons = np.zeros_like(position, shape=cells)
    np.add.at(electrons, left, 1 - share)
    np.add.at(electrons, right, share)
    charge = 1 - electrons * (cells / len(position))
    field = (np.cumsum(charge) - charge / 2) * width
    field -= field.mean()

    velocity = velocity - TIME_STEP * (field[left] * (1 - share) + field[right] * share)
    return position + TIME_STEP * velocity, velocity, field


def simulate(position: Any, velocity: Any, cells: int, steps: int) -> Any:
    """The field's mean energy density at each step."""
    energies = []
    for _ in range(steps):
        position, velocity, field = step(position, velocity, cells)
        energies.append(np.mean(field * field) / 2)
    return np.stack(energies)


def two_beams(particles: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    even = (np.arange(particles) + 0.5) * LENGTH / particles
    return even + 1e-3 * np.sin(2 * np.pi * even / LENGTH), np.where(np.arange(particles) % 2, 1.0, -1.0)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=500_000, help="(default: %(default)s)")
    parser.add_argument("--cells", type=int, default=256, help="(default: %(default)s)")
    parser.add_argument("--steps", type=int, default=200, help="(default: %(default)s)")
    options = parser.parse_args()
    if min(options.particles, options.cells, options.steps) < 1:
        parser.error("--particles, --cells and --steps must be positive")
    return options


def main() -> None:
    options = parse_options()
    print(f"{options.particles} particles, {options.cells} cells, {options.steps} steps\n")
    energies = compare(partial(simulate, cells=options.cells, steps=options.steps), *two_beams(options.particles))
    print(f"\nthe field's energy went from {energies[0]:.3g} to {energies[-1]:.3g}")


if __name__ == "__main__":
    main()
