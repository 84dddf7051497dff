"""The names that the package offers."""

import importlib
import operator
import pickle

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample
from support.engine import run_python

BEYOND_NUMPY = {"asnumpy", "config", "device", "devices", "eval", "explain", "fuse", "profile", "synchronize"}
BEYOND_NUMPY |= {"export", "kernel", "grad", "stop_gradient", "value_and_grad", "vjp"}
UFUNCS = [name for name, value in vars(np).items() if isinstance(value, np.ufunc)]
SUBMODULES = """char ctypeslib dtypes exceptions fft lib lib.array_utils lib.format lib.introspect lib.mixins lib.npyio
    lib.recfunctions lib.scimath lib.stride_tricks linalg ma matlib polynomial random rec strings testing
    typing""".split()  # noqa: SIM905


def test_the_public_names_are_numpys_and_a_few_more():
    assert {name for name in dir(nf) if not name.startswith("_")} - {*np.__all__, "nn", "onnx"} == BEYOND_NUMPY


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_name_of_numpy_resolves():
    assert [name for name in set(np.__all__) - {"f2py"} if name[0] != "_" and not hasattr(nf, name)] == []


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("path", SUBMODULES)
def test_every_submodule_can_be_imported_with_all_its_names(path):
    ours, theirs = {}, {}
    exec(f"from numfuse.{path} import *", ours)
    exec(f"from numpy.{path} import *", theirs)
    assert {name for name in theirs.keys() - ours.keys() if name[0] != "_"} == set()
    assert operator.attrgetter(path)(nf) is importlib.import_module(f"numfuse.{path}")


def test_a_star_import_gives_numpys_names_and_hides_no_more_builtins():
    names = {}
    exec("from numfuse import *", names)
    assert {name for name in names if name[0] != "_"} == {name for name in np.__all__ if name[0] != "_"}
    assert names["sum"] is nf.sum


def test_numpys_own_submodules_are_not_loaded_twice():
    assert importlib.import_module("numfuse.polynomial.legendre") is np.polynomial.legendre
    assert np.polynomial.legendre.__spec__.name == "numpy.polynomial.legendre"
    with pytest.raises(ModuleNotFoundError, match=r"numfuse\.lib\.nonesuch"):
        importlib.import_module("numfuse.lib.nonesuch")


@pytest.mark.parametrize("path", ["ndarray", "add", "divmod", "isnat", "matmul", "vecdot"])
def test_every_attribute_of_arrays_and_ufuncs_resolves(path):
    assert [name for name in dir(getattr(np, path)) if name[0] != "_" and not hasattr(getattr(nf, path), name)] == []


def test_every_flag_is_numpys(agree):
    def body(xp, x):
        names = [name for name in dir(np.ones(1).flags) if name[0] != "_"]
        return [[getattr(view.flags, name) for name in names] for view in (x, x.T, x[0])], x.flags == (x + 1).flags

    agree(body, sample((3, 4)))


def test_an_axis_error_has_its_numbers():
    with pytest.raises(np.exceptions.AxisError) as caught:
        nf.ones((2, 2)).sum(axis=-3)
    assert (caught.value.axis, caught.value.ndim) == (-3, 2)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="module 'numfuse' has no attribute 'nonesuch'"):
        nf.nonesuch
    with pytest.raises(AttributeError, match=r"module 'numfuse\.linalg' has no attribute 'nonesuch'"):
        nf.linalg.nonesuch


def test_dtypes_and_constants_are_numpys_own():
    for name in ("bool", "uint16", "float32", "complex128", "double", "dtype", "finfo", "pi", "newaxis", "exceptions"):
        assert getattr(nf, name) is getattr(np, name)


def test_every_elementwise_numeric_ufunc_is_native():
    lacking = {name for name in UFUNCS if not isinstance(getattr(nf, name), nf.ufunc)}
    assert {name for name in lacking if getattr(np, name).signature is None} == {"isnat"}


def test_ufuncs_describe_themselves_as_numpys_do():
    for name in ("add", "abs", "mod", "divmod", "atan2"):
        for attribute in ("__name__", "nin", "nout", "nargs", "identity", "types"):
            assert getattr(getattr(nf, name), attribute) == getattr(getattr(np, name), attribute)
    assert nf.abs is nf.absolute is pickle.loads(pickle.dumps(nf.abs))


def test_questions_about_an_array_do_not_compute_it(agree):
    def body(xp, x):
        y = x.T + 1
        sizes = xp.shape(y), xp.ndim(y), xp.size(y), xp.size(y, 1), xp.shape([[1, 2]])
        return sizes, xp.result_type(y, 1.0, "int16"), xp.can_cast(y, "float16"), xp.iscomplexobj(y), xp.isrealobj(y)

    agree(body, sample((30, 40)))
    (x,) = put(sample((30, 40)))
    with nf.profile() as profile:
        body(np, x)
    assert profile.kernels == []


def test_nvidias_wheels_are_searched_for_libraries(tmp_path):
    folder = tmp_path / "nvidia" / "cu13" / "lib"
    folder.mkdir(parents=True)
    code = f"import sys; sys.path.append({str(tmp_path)!r}); nf._control.find_libraries()"
    assert run_python(f"{code}; print(nf._core.settings.library_dirs[-1])") == str(folder)
