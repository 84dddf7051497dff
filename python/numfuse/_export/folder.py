"""Puts a project into a folder without harming what else is there."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

_MANIFEST = ".numfuse-export"

Content = Sequence[bytes]


def _digest(content: Content) -> str:
    digest = hashlib.sha256()
    for piece in content:
        digest.update(piece)
    return digest.hexdigest()


def _is_ours(path: Path, digest: str | None) -> bool:
    if digest is None or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _stays_inside(folder: Path, name: str) -> bool:
    return (folder / name).resolve() == folder.resolve().joinpath(*Path(name).parts) and not Path(name).is_absolute()


def earlier_files(folder: Path) -> dict[str, str]:
    """The digests of what the last export wrote there. Raises unless there was one, or the folder is empty or new."""
    if not folder.exists():
        return {}
    if not folder.is_dir():
        raise NotADirectoryError(f"cannot export into {folder}, which is not a folder")
    if not (folder / _MANIFEST).is_file():
        if any(folder.iterdir()):
            raise FileExistsError(f"cannot export into {folder}, which holds other things; choose a new folder")
        return {}
    lines = (folder / _MANIFEST).read_text(errors="replace").splitlines()
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def write_folder(folder: Path, files: Mapping[str, Content]) -> None:
    """Replaces an earlier export. Files that were added or edited since then are never lost."""
    earlier = earlier_files(folder)
    digests = {name: _digest(content) for name, content in files.items()}
    for name in [*files, _MANIFEST]:
        path = folder / name
        is_free = name == _MANIFEST or not path.exists() or _is_ours(path, earlier.get(name))
        if not _stays_inside(folder, name) or not (is_free or _is_ours(path, digests[name])):
            raise FileExistsError(f"cannot replace {path}, which is not as it was exported; move it, or delete it")

    for name in earlier.keys() - files.keys():
        if _stays_inside(folder, name) and _is_ours(folder / name, earlier[name]):
            (folder / name).unlink()
    for name, content in files.items():
        path = folder / name
        if _is_ours(path, digests[name]):  # It need not be compiled again.
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(content)
    (folder / _MANIFEST).write_text("".join(f"{digests[name]}  {name}\n" for name in sorted(files)))
