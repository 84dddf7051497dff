"""Builds the sdist, and from it a manylinux wheel, into dist/: `python release/build_wheel.py`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
DIST = ROOT / "dist"


def build_variables() -> dict[str, str]:
    """Each build has a new temporary folder. With these, ccache sees the same relative paths in all of them."""
    if not shutil.which("ccache"):
        return {}
    return {
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": tempfile.gettempdir(),
        "SKBUILD_BUILD_DIR": "build",
    }


def main() -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # auditwheel runs patchelf.
    environment = os.environ | build_variables() | {"PATH": path}
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], env=environment, check=True)
        (sdist,), (wheel,) = Path(scratch).glob("*.tar.gz"), Path(scratch).glob("*.whl")
        for earlier in DIST.glob("numfuse-*"):
            earlier.unlink()
        subprocess.run([sys.executable, "-m", "auditwheel", "repair", "-w", DIST, wheel], env=environment, check=True)
        shutil.copy(sdist, DIST)


if __name__ == "__main__":
    main()
