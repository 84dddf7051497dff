#include "array/index.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/compose.h"
#include "core/error.h"

namespace numfuse::np {
namespace {

using enum Subscript::Kind;

struct Range {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t step = 1;
};

Range range_of(const Subscript& slice, std::int64_t extent) {
    const std::int64_t shift = slice.step < 0 ? -1 : 0;
    const auto clamped = [&](std::int64_t bound) {
        return std::clamp(bound < 0 ? bound + extent : bound, shift, extent + shift);
    };
    const std::int64_t first = clamped(slice.start);
    const std::int64_t distance = clamped(slice.stop) - first;
    if (slice.step < 0 ? distance >= 0 : distance <= 0) return {};
    if (slice.step == 1) return {first, distance, 1};
    return {first, (distance + (slice.step < 0 ? 1 : -1)) / slice.step + 1, slice.step};
}

/// The number of axes that the key leaves to its ellipsis.
int unnamed_axes(std::span<const Subscript> key, int rank) {
    std::array<int, 4> counts{};
    for (const Subscript& subscript : key) ++counts[static_cast<std::size_t>(subscript.kind)];
    const auto count = [&](Subscript::Kind kind) { return counts[static_cast<std::size_t>(kind)]; };
    if (count(Ellipsis) > 1) fail(ErrorKind::Index, "an index can only have a single ellipsis ('...')");
    const int integers = count(Integer);
    const int named = integers + count(Slice);
    if (named > rank) {
        fail(ErrorKind::Index, "too many indices for array: array is ", rank, "-dimensional, but ", named,
             " were indexed");
    }
    if (const int result_rank = rank - integers + count(NewAxis); result_rank > kMaxRank) {
        fail(ErrorKind::Index, "number of dimensions must be within [0, ", kMaxRank, "], indexing result would have ",
             result_rank);
    }
    return rank - named;
}

}  // namespace

void refuse_position(std::int64_t position, int axis, std::int64_t extent) {
    fail(ErrorKind::Index, "index ", position, " is out of bounds for axis ", axis, " with size ", extent);
}

std::int64_t flat_offset(const Layout& layout, std::int64_t position) {
    if (layout.rank() == 1) return layout.offset + offset_along(layout, 0, position);
    if (position < -layout.size || position >= layout.size) {
        fail(ErrorKind::Index, "index ", position, " is out of bounds for size ", layout.size);
    }
    if (position < 0) position += layout.size;
    std::int64_t offset = layout.offset;
    for (int axis = layout.rank() - 1; axis >= 0; --axis) {
        offset += position % layout.shape[axis] * layout.strides[axis];
        position /= layout.shape[axis];
    }
    return offset;
}

Array index(const Array& array, std::span<const Subscript> key) {
    const Layout& layout = *array.layout;
    const int unnamed = unnamed_axes(key, layout.rank());
    Ref<Layout> view = Ref<Layout>::make(layout.offset);
    int axis = 0;
    const auto keep_until = [&](int end) {
        for (; axis < end; ++axis) view->add_axis(layout.shape[axis], layout.strides[axis]);
    };
    for (const Subscript& subscript : key) {
        switch (subscript.kind) {
            case Integer: view->offset += offset_along(layout, axis++, subscript.start); break;
            case Ellipsis: keep_until(axis + unnamed); break;
            case NewAxis: view->add_axis(1, 0); break;
            case Slice: {
                const Range range = range_of(subscript, layout.shape[axis]);
                std::int64_t stride = 0;  // Only a step past the end can overflow, and it is never taken.
                if (__builtin_mul_overflow(range.step, layout.strides[axis], &stride)) stride = 0;
                view->offset += range.first * layout.strides[axis++];
                view->add_axis(range.count, stride);
            }
        }
    }
    keep_until(layout.rank());
    return {{array.storage, std::move(view), array.dtype}, array.writeable};
}

View copy_element(const View& array, std::int64_t offset) {
    const View element{array.storage, make_layout(offset, {}, {}), array.dtype};
    return convert(element, array.dtype, array.device(), scalar_layout());
}

}  // namespace numfuse::np
