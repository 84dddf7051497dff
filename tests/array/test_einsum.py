import numpy as np
import pytest

import numfuse as nf
from support.arrays import assert_same, for_dtypes, put, sample, whole

EXTENTS = {"a": 2, "b": 3, "i": 6, "j": 7, "k": 8, "l": 5, "I": 4}

EQUATIONS = """ij ji ij->ji ii ii->i iij->ji iji ij-> ij->j bii->b i,i i,i->i i,j i,j->ji ij,j ij,i ij,ij ij,ji->i
    ij,jk ij,jk->ki ij,kj->ik ij,jk->i ij,jk->ijk bij,bjk->bik bij,bjk->kib ibj,jkb->bik bij,jk
    ijk,jil->kl ijk,jkl abij,jk->baik iij,jkk Ij,ja ,ij ij,jk,kl ij,jk,ki ij,j,i i,i,i bi,ijk,bk->bj
    ij,jk,kl,la,ab->ib aij,bjk,ab->ik""".split()  # noqa: SIM905


def operands_for(equation, dtype="float64"):
    terms = equation.partition("->")[0].split(",")
    return [whole([EXTENTS[label] for label in term], dtype, seed) for seed, term in enumerate(terms)]


@pytest.mark.parametrize("equation", EQUATIONS)
def test_equations_give_numpys_values_and_layouts(agree, equation):
    arrays = operands_for(equation)
    agree(lambda xp, *arrays: xp.einsum(equation, *arrays), *arrays)
    agree(lambda xp, *arrays: xp.einsum(equation, *arrays), *(array.copy("F") for array in arrays))


@for_dtypes(["bool", "int8", "uint32", "float16", "complex64"])
def test_the_result_has_the_operands_dtype(agree, dtype):
    for equation in ("ij->i", "ii", "ij,j", "ij,jk", "ij,j,i"):
        agree(lambda xp, *arrays: xp.einsum(equation, *arrays), *operands_for(equation, dtype))  # noqa: B023


def test_ellipses_and_extents_of_one_broadcast(agree):
    def body(xp, a, b):
        return (
            [xp.einsum(equation, a, b) for equation in ("...ij,...jk", "...ij, ...jk -> k...i", "a...j,...jk->a...k")],
            [xp.einsum("i...->...", a), xp.einsum("...j->j...", a), xp.einsum("...,...", b, 2.0)],
            [xp.einsum("ij,jk", a[0, 0], b[0, :1]), xp.einsum("ij,ij->ij", a[0, 0, :1], a[1, 0, :, :1])],
            [xp.einsum("ij,jk", a[0, 0, :, :0], b[0, :0]), xp.einsum("ij,jk", a[0, 0, :0], b[0])],
        )

    agree(body, whole((2, 1, 3, 6)), whole((3, 6, 7), seed=1))


@pytest.mark.parametrize("equation", ["ij,jk->", "ij,jk->k", "ij,jk->j"])
def test_a_sum_of_no_terms_is_zero_whatever_the_other_operand_holds(agree, equation):
    agree(lambda xp, a, b: xp.einsum(equation, a, b), np.ones((0, 2)), np.array([[np.nan, 1], [np.inf, 2]]))


def test_labels_may_be_lists_of_numbers(agree):
    def body(xp, a, b):
        return xp.einsum(a, [..., 30, 1], b, [1, 2]), xp.einsum(a, [0, 1, 2], b, [2, 3], [3, 0]), xp.einsum(b, [1, 0])

    agree(body, whole((2, 5, 6)), whole((6, 7), seed=1))


def test_one_operand_with_nothing_to_sum_gives_a_view(agree):
    def body(xp, a):
        xp.einsum("ii->i", a)[...] = 9
        xp.einsum("ij->ji", a)[0, 1:] = 7

    agree(body, whole((5, 5)))


def test_options(agree):
    def body(xp, a, out):
        assert xp.einsum("ij,jk", a, a, out=out) is out
        return (
            [xp.einsum("ij,jk->ki", a, a, order=order) for order in "CFA"],
            [xp.einsum("ij,jk", a, a, dtype="int64"), xp.einsum("ij->i", a, dtype="int8", casting="unsafe")],
            [
                xp.einsum("ij,jk,kl->i", a, a, a, optimize=way)
                for way in (True, "optimal", ["einsum_path", (1, 2), (0, 1)])
            ],
            np.einsum("ij,ij", a, a),
        )

    agree(body, whole((9, 9), "int16") * 50, whole((9, 9)))


@pytest.mark.parametrize("equation", ["ij,jk", "ijk", "i", "ii", "ij->k", "ij->ii", "i$", "...j->j", "i..", "ij->->"])
def test_bad_equations_are_refused(refuse, equation):
    refuse(lambda xp, a: xp.einsum(equation, a), whole((3, 4)))


def test_bad_operands_are_refused(refuse):
    refuse(lambda xp, a: xp.einsum("ij,jk", a, a), whole((3, 4)))
    refuse(lambda xp, a: xp.einsum(a, [0, 52]), whole((3, 4)))
    refuse(lambda xp, a: xp.einsum("ij,kj", a, a, dtype="float32"), whole((3, 4)))
    refuse(lambda xp, a: xp.einsum("ij,kj", a, a, out=a), whole((3, 4)))


def test_a_contraction_is_one_kernel():
    a, b = put(sample((4, 30, 40)), sample((4, 50, 40)))
    for equation in ("bij,bkj->bik", "bij,bkj->bki"):
        assert [kernel.kind for kernel in nf.explain(nf.einsum(equation, a, b)).kernels] == ["library"]
    assert [kernel.kind for kernel in nf.explain(nf.einsum("bij,bij->b", a, a + 1)).kernels] == ["reduce"]


def test_a_chain_is_multiplied_in_the_cheap_order():
    tall, wide = whole((2000, 8)), whole((8, 2000), seed=1)
    arrays = put(tall, wide, tall)
    with nf.profile() as profile:
        result = nf.einsum("ij,jk,kl", *arrays)
        nf.eval(result)
    assert sum(kernel.bytes for kernel in profile.kernels) < 10 * tall.nbytes
    assert_same(result, tall @ (wide @ tall))
