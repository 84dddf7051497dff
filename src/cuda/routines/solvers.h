#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/library.h"
#include "cuda/driver.h"

namespace numfuse::cuda {

/// The functions of cuSOLVER that numfuse uses, with cuBLAS's for batches, for float64 or for complex128.
struct Solvers {
    using Handle = struct OpaqueSolver*;
    using Blas = struct OpaqueBlas*;
    using Options = struct OpaqueOptions*;
    using Data = std::byte*;
    using Table = std::byte*;  ///< The addresses of a batch's matrices, on the GPU.

    static constexpr int kLower = 0;
    static constexpr int kPlain = 0;
    static constexpr int kAllocationFailed = 2;
    static constexpr int kBlasAllocationFailed = 3;

    explicit Solvers(DType dtype);

    Library blas;
    Library library;

    int (*create)(Handle* handle) = nullptr;
    int (*set_stream)(Handle handle, Driver::Stream stream) = nullptr;
    int (*create_options)(Options* options) = nullptr;
    int (*create_jacobi_options)(Options* options) = nullptr;
    int (*create_blas)(Blas* handle) = nullptr;
    int (*set_blas_stream)(Blas handle, Driver::Stream stream) = nullptr;

    int (*potrf_size)(Handle, int triangle, int n, Data a, int lda, int* size) = nullptr;
    int (*potrf)(Handle, int triangle, int n, Data a, int lda, Data work, int size, Data status) = nullptr;
    int (*potrf_batch)(Handle, int triangle, int n, Table a, int lda, Data status, int batch) = nullptr;

    int (*getrf_size)(Handle, int m, int n, Data a, int lda, int* size) = nullptr;
    int (*getrf)(Handle, int m, int n, Data a, int lda, Data work, Data pivots, Data status) = nullptr;
    int (*getrf_batch)(Blas, int n, Table a, int lda, Data pivots, Data status, int batch) = nullptr;
    int (*getrs)(Handle, int form, int n, int columns, Data a, int lda, Data pivots, Data b, int ldb,
                 Data status) = nullptr;
    int (*getrs_batch)(Blas, int form, int n, int columns, Table a, int lda, Data pivots, Table b, int ldb,
                       int* host_status, int batch) = nullptr;

    int (*geqrf_size)(Handle, int m, int n, Data a, int lda, int* size) = nullptr;
    int (*geqrf)(Handle, int m, int n, Data a, int lda, Data tau, Data work, int size, Data status) = nullptr;
    int (*orgqr_size)(Handle, int m, int n, int k, Data a, int lda, Data tau, int* size) = nullptr;
    int (*orgqr)(Handle, int m, int n, int k, Data a, int lda, Data tau, Data work, int size, Data status) = nullptr;

    int (*syev_size)(Handle, Options, int vectors, int triangle, std::int64_t n, int a_type, Data a, std::int64_t lda,
                     int w_type, Data w, int compute_type, std::size_t* bytes, std::size_t* host_bytes,
                     std::int64_t batch) = nullptr;
    int (*syev)(Handle, Options, int vectors, int triangle, std::int64_t n, int a_type, Data a, std::int64_t lda,
                int w_type, Data w, int compute_type, Data work, std::size_t bytes, Data host_work,
                std::size_t host_bytes, Data status, std::int64_t batch) = nullptr;

    int (*gesvdj_size)(Handle, int vectors, int economy, int m, int n, Data a, int lda, Data s, Data u, int ldu, Data v,
                       int ldv, int* size, Options) = nullptr;
    int (*gesvdj)(Handle, int vectors, int economy, int m, int n, Data a, int lda, Data s, Data u, int ldu, Data v,
                  int ldv, Data work, int size, Data status, Options) = nullptr;
    int (*gesvdj_batch_size)(Handle, int vectors, int m, int n, Data a, int lda, Data s, Data u, int ldu, Data v,
                             int ldv, int* size, Options, int batch) = nullptr;
    int (*gesvdj_batch)(Handle, int vectors, int m, int n, Data a, int lda, Data s, Data u, int ldu, Data v, int ldv,
                        Data work, int size, Data status, Options, int batch) = nullptr;
};

/// Loaded on first use.
const Solvers& solvers(DType dtype);

}  // namespace numfuse::cuda
