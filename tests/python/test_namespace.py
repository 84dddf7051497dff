"""The names that the package offers."""

import pickle

import numpy as np
import pytest

import numfuse as nf
from support.arrays import put, sample
from support.engine import run_python

BEYOND_NUMPY = {"asnumpy", "config", "device", "devices", "eval", "explain", "fuse", "profile", "synchronize"}
UFUNCS = [name for name, value in vars(np).items() if isinstance(value, np.ufunc)]


def test_the_public_names_are_numpys_and_a_few_more():
    assert {name for name in dir(nf) if not name.startswith("_")} - set(np.__all__) == BEYOND_NUMPY


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_name_of_numpy_resolves():
    assert [name for name in set(np.__all__) - {"f2py"} if name[0] != "_" and not hasattr(nf, name)] == []


def test_every_method_of_an_array_resolves():
    assert {name for name in dir(np.ndarray) if name[0] != "_" and not hasattr(nf.ndarray, name)} <= {"ctypes"}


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
    code = f"import sys; sys.path.append({str(tmp_path)!r}); nf._control.find_nvidia_wheels()"
    assert run_python(f"{code}; print(nf._core.settings.library_dirs[-1])") == str(folder)
