#include "cpu/copy.h"

#include <array>
#include <vector>

#include "cpu/backend.h"
#include "cpu/threads.h"

namespace numfuse::cpu {
namespace {

/// Calls `visit` with each patch that the last two axes make: its offset in the array, and its first element's number.
template <class Visit>
void for_each_patch(const Dims& shape, const Dims& strides, Visit visit) {
    const int rank = shape.size();
    const Patch patch{rank > 1 ? shape[rank - 2] : 1, rank > 0 ? shape[rank - 1] : 1, rank > 1 ? strides[rank - 2] : 0,
                      rank > 0 ? strides[rank - 1] : 0};
    std::int64_t count = 1;
    for (int axis = 0; axis < rank - 2; ++axis) count *= shape[axis];
    for (std::int64_t number = 0; number < count; ++number) {
        std::int64_t offset = 0;
        std::int64_t rest = number;
        for (int axis = rank - 3; axis >= 0; rest /= shape[axis--]) offset += rest % shape[axis] * strides[axis];
        visit(patch, offset, number * patch.rows * patch.columns);
    }
}

}  // namespace

void gather(std::byte* to, const std::byte* from, DType dtype, const Dims& shape, const Dims& strides) {
    for_each_patch(shape, strides, [&](const Patch& patch, std::int64_t offset, std::int64_t first) {
        loops().gather(dtype)(to + first * register_size(dtype), from + offset, patch);
    });
}

void scatter(std::byte* to, DType dtype, const Dims& shape, const Dims& strides, const std::byte* from) {
    for_each_patch(shape, strides, [&](const Patch& patch, std::int64_t offset, std::int64_t first) {
        loops().scatter(dtype)(to + offset, patch, from + first * register_size(dtype));
    });
}

void copy(std::byte* to, const Layout& to_layout, const std::byte* from, const Layout& from_layout, DType dtype) {
    Axes order = memory_order(to_layout);
    for (int i = order.size() - 1; i >= 0 && order.size() > 1; --i) {
        if (to_layout.shape[order[i]] == 1) order.erase(i);
    }
    Nest nest{.outer_rank = order.size(),
              .instructions = {{.code = Code::Load, .dtype = dtype, .source = 0}},
              .stores = {{1, 0}}};
    std::vector<std::int64_t> sizes{0};
    for (const int axis : order) sizes.push_back(to_layout.shape[axis]);
    for (const Layout* layout : {&from_layout, &to_layout}) {
        Place& place = nest.places.emplace_back(Place{dtype, {}});
        sizes.push_back(layout->offset);
        for (const int axis : order) {
            sizes.push_back(layout->strides[axis]);
            place.strides.push_back(sizes.back() == itemsize(dtype) ? StrideClass::Unit : StrideClass::Any);
        }
    }
    const std::array buffers{const_cast<std::byte*>(from), to};
    backend().executable(nest)->run({nest, sizes.data(), buffers.data(), nullptr});
}

void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
    constexpr std::int64_t kTaskBytes = 1 << 20;
    share_out(ceil_div(bytes, kTaskBytes), [&](Tasks& tasks) {
        while (const auto task = tasks.next()) {
            const std::int64_t first = *task * kTaskBytes;
            std::memcpy(to + first, from + first, std::min(kTaskBytes, bytes - first));
        }
    });
}

}  // namespace numfuse::cpu
