"""Linear algebra. Norms and products fuse; factorisations are NumPy's LAPACK on the CPU, and cuSOLVER on a GPU."""

from numpy.linalg import LinAlgError as LinAlgError

from .. import _namespace
from .._core import matmul as matmul
from .._routines.products import tensordot as tensordot, vecdot as vecdot
from .._views import matrix_transpose as matrix_transpose
from ._factorisations import (
    cholesky as cholesky,
    det as det,
    eig as eig,
    eigh as eigh,
    eigvals as eigvals,
    eigvalsh as eigvalsh,
    inv as inv,
    qr as qr,
    slogdet as slogdet,
    solve as solve,
    svd as svd,
    svdvals as svdvals,
)
from ._inverses import (
    cond as cond,
    lstsq as lstsq,
    matrix_rank as matrix_rank,
    pinv as pinv,
    tensorinv as tensorinv,
    tensorsolve as tensorsolve,
)
from ._norms import matrix_norm as matrix_norm, norm as norm, vector_norm as vector_norm
from ._products import (
    cross as cross,
    diagonal as diagonal,
    matrix_power as matrix_power,
    multi_dot as multi_dot,
    outer as outer,
    trace as trace,
)

__getattr__, __dir__ = _namespace.rest_of_numpy(globals())
