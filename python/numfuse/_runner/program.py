"""Runs a script or a module as `python` does."""

import builtins
import contextlib
import importlib.util
import io
import pkgutil
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Any, NoReturn


class _CleanTraceback(contextlib.AbstractContextManager[None]):
    """Lets an error end the process as usual, but has it printed without the frames that started the program."""

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None or isinstance(error, SystemExit):
            return
        while traceback is not None and traceback.tb_frame.f_globals is globals():
            traceback = traceback.tb_next
        show = sys.excepthook

        def show_cleanly(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
            sys.excepthook = show
            show(kind, error.with_traceback(traceback), traceback)

        sys.excepthook = show_cleanly


def _give_up(status: int, reason: str) -> NoReturn:
    print(f"numfuse: {reason}", file=sys.stderr)
    raise SystemExit(status)


def _start(argv: list[str], folder: Path) -> ModuleType:
    """A new `__main__`, which stays one for threads and exit handlers that outlast its code."""
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path[0] = str(folder)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={}, __cached__=None)
    if "__mp_main__" in sys.modules:
        sys.modules["__mp_main__"] = main
    return main


def _run_spec(main: ModuleType, spec: ModuleSpec) -> None:
    loader: Any = spec.loader
    code = loader.get_code(spec.name) if hasattr(loader, "get_code") else None
    if not isinstance(code, CodeType):
        _give_up(1, f"No code object available for {spec.name}")
    vars(main).update(
        __spec__=spec, __file__=spec.origin, __cached__=spec.cached, __loader__=loader, __package__=spec.parent
    )
    exec(code, vars(main))


def _find(name: str) -> ModuleSpec:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        spec = None
    if spec is None:
        _give_up(1, f"No module named {name}")
    return spec if spec.submodule_search_locations is None else _find(f"{name}.__main__")


def run_module(argv: list[str]) -> None:
    if not argv[0] or argv[0].startswith("."):
        _give_up(1, f"{argv[0]!r} is not the full name of a module")
    main = _start(["-m", *argv[1:]], Path.cwd())
    with _CleanTraceback():
        spec = _find(argv[0])
        sys.argv[0] = str(spec.origin)
        _run_spec(main, spec)


def run_script(argv: list[str]) -> None:
    path = Path(argv[0]).absolute()
    with _CleanTraceback():
        if (finder := pkgutil.get_importer(str(path))) is not None:
            main = _start(argv, path)
            if sys.flags.safe_path:
                sys.path.insert(0, str(path))
            spec = finder.find_spec("__main__") or _give_up(1, f"can't find '__main__' module in {str(path)!r}")
            return _run_spec(main, spec)
        try:
            with io.open_code(str(path)) as file:
                source = file.read()
        except OSError as error:
            _give_up(2, f"can't open file {str(path)!r}: [Errno {error.errno}] {error.strerror}")
        main = _start(argv, path.resolve().parent)
        vars(main).update(__file__=str(path), __loader__=SourceFileLoader("__main__", str(path)))
        return exec(compile(source, path, "exec", dont_inherit=True), vars(main))
