#include "cpu/routines/tiny_products.h"

#include <algorithm>

#include "cpu/threads.h"
#include "ops/scalar/types.h"

namespace numfuse::cpu {
namespace {

constexpr std::int64_t kMatricesPerTask = 1024;

template <class T>
T plus_product(T sum, T a, T b) {
    if constexpr (scalar::is_complex<T>) {
        return {sum.re + (a.re * b.re - a.im * b.im), sum.im + (a.re * b.im + a.im * b.re)};
    } else {
        return sum + a * b;
    }
}

template <class T>
class MatrixOf {
  public:
    MatrixOf(const Tensor& stack, std::int64_t matrix)
        : first_(stack.data + matrix_offset(*stack.layout, matrix)),
          row_stride_(stack.layout->strides[stack.layout->rank() - 2]),
          column_stride_(stack.layout->strides.back()) {}

    T& operator()(std::int64_t row, std::int64_t column) const {
        return *reinterpret_cast<T*>(first_ + row * row_stride_ + column * column_stride_);
    }

  private:
    std::byte* first_;
    std::int64_t row_stride_;
    std::int64_t column_stride_;
};

template <class T>
void multiply(const RoutineCall& call, ProductShape shape) {
    const std::int64_t count = call.result.layout->size / (shape.m * shape.n);
    share_stretches(count, kMatricesPerTask, [&](std::int64_t first, std::int64_t end) {
        for (std::int64_t matrix = first; matrix < end; ++matrix) {
            const MatrixOf<T> a(call.inputs[0], matrix);
            const MatrixOf<T> b(call.inputs[1], matrix);
            const MatrixOf<T> c(call.result, matrix);
            for (std::int64_t i = 0; i < shape.m; ++i) {
                for (std::int64_t j = 0; j < shape.n; ++j) {
                    T sum{};
                    for (std::int64_t k = 0; k < shape.k; ++k) sum = plus_product(sum, a(i, k), b(k, j));
                    c(i, j) = sum;
                }
            }
        }
    });
}

}  // namespace

void multiply_tiny(const RoutineCall& call, const Product& product) {
    switch (product.dtype) {
        case DType::Float32: return multiply<scalar::f32>(call, product.shape);
        case DType::Float64: return multiply<scalar::f64>(call, product.shape);
        case DType::Complex64: return multiply<scalar::c64>(call, product.shape);
        default: return multiply<scalar::c128>(call, product.shape);
    }
}

}  // namespace numfuse::cpu
