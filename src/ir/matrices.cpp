#include "ir/matrices.h"

#include <utility>

namespace numfuse {
namespace {

MatrixForm form_of(const Tensor& tensor) {
    return *matrix_form(*tensor.layout, itemsize(tensor.dtype));  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace

std::optional<MatrixForm> matrix_form(const Layout& layout, int itemsize) {
    const int rows = layout.rank() - 2;
    const bool transposed = layout.strides[rows + 1] != itemsize;
    const int across = transposed ? rows + 1 : rows;
    const int along = transposed ? rows : rows + 1;
    const std::int64_t leading = layout.strides[across] / itemsize;
    const bool fits = layout.strides[along] == itemsize && leading * itemsize == layout.strides[across] &&
                      leading >= layout.shape[along] && std::in_range<int>(leading);
    return fits ? std::optional(MatrixForm{leading, transposed}) : std::nullopt;
}

std::int64_t matrix_offset(const Layout& layout, std::int64_t matrix) {
    std::int64_t offset = layout.offset;
    for (int axis = layout.rank() - 3; axis >= 0; --axis) {
        offset += matrix % layout.shape[axis] * layout.strides[axis];
        matrix /= layout.shape[axis];
    }
    return offset;
}

Product::Product(const RoutineCall& call)
    : dtype(call.result.dtype),
      shape{},
      batch_rank(call.result.layout->rank() - 2),
      left(form_of(call.inputs[0])),
      right(form_of(call.inputs[1])),
      result_leading(form_of(call.result).leading),
      is_symmetric(call.options[0] != 0),
      fast_math(call.options[1] != 0) {
    const Dims& result = call.result.layout->shape;
    shape = {result[batch_rank], result.back(), call.inputs[0].layout->shape.back()};
}

}  // namespace numfuse
