#include "cuda/routines/solvers.h"

#include <string_view>

#include "cuda/routines/libraries.h"

namespace numfuse::cuda {

Solvers::Solvers(DType dtype)
    : blas(require_library("cuBLAS 13", "libcublas.so.13")),
      library(require_library("cuSOLVER 12", "libcusolver.so.12")) {
    const bool is_real = dtype == DType::Float64;
    const char letter = is_real ? 'D' : 'Z';
    const auto bind = [&](auto*& function, std::string_view name) {
        library.bind(function, text("cusolverDn", letter, name).c_str());
    };
    library.bind(create, "cusolverDnCreate");
    library.bind(set_stream, "cusolverDnSetStream");
    library.bind(create_options, "cusolverDnCreateParams");
    library.bind(create_jacobi_options, "cusolverDnCreateGesvdjInfo");
    library.bind(syev_size, "cusolverDnXsyevBatched_bufferSize");
    library.bind(syev, "cusolverDnXsyevBatched");
    bind(potrf_size, "potrf_bufferSize");
    bind(potrf, "potrf");
    bind(potrf_batch, "potrfBatched");
    bind(getrf_size, "getrf_bufferSize");
    bind(getrf, "getrf");
    bind(getrs, "getrs");
    bind(geqrf_size, "geqrf_bufferSize");
    bind(geqrf, "geqrf");
    bind(orgqr_size, is_real ? "orgqr_bufferSize" : "ungqr_bufferSize");
    bind(orgqr, is_real ? "orgqr" : "ungqr");
    bind(gesvdj_size, "gesvdj_bufferSize");
    bind(gesvdj, "gesvdj");
    bind(gesvdj_batch_size, "gesvdjBatched_bufferSize");
    bind(gesvdj_batch, "gesvdjBatched");
    blas.bind(create_blas, "cublasCreate_v2");
    blas.bind(set_blas_stream, "cublasSetStream_v2");
    blas.bind(getrf_batch, text("cublas", letter, "getrfBatched").c_str());
    blas.bind(getrs_batch, text("cublas", letter, "getrsBatched").c_str());
}

const Solvers& solvers(DType dtype) {
    static const Solvers& real = immortal<Solvers>(DType::Float64);
    static const Solvers& complex = immortal<Solvers>(DType::Complex128);
    return dtype == DType::Float64 ? real : complex;
}

}  // namespace numfuse::cuda
