#include "cpu/copy.h"

#include <utility>

#include "cpu/backend.h"
#include "cpu/threads.h"
#include "ir/places.h"

namespace numfuse::cpu {

void gather(std::byte* to, const std::byte* from, DType dtype, const Dims& shape, const Layout& layout) {
    const GatherLoop loop = loops().gather(dtype);
    for_each_patch(shape, layout, [&](const Patch& patch, std::int64_t offset, std::int64_t first) {
        loop(to + first * register_size(dtype), from + offset, patch);
    });
}

void scatter(std::byte* to, DType dtype, const Layout& layout, const std::byte* from) {
    const ScatterLoop loop = loops().scatter(dtype);
    for_each_patch(layout.shape, layout, [&](const Patch& patch, std::int64_t offset, std::int64_t first) {
        loop(to + offset, patch, from + first * register_size(dtype));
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
    const LayoutRef source = permuted(from_layout, order);
    const LayoutRef target = permuted(to_layout, order);
    ArgumentList list(0, target->shape);
    for (const auto& [buffer, layout] : {std::pair(const_cast<std::byte*>(from), source), std::pair(to, target)}) {
        list.add_place(buffer, layout->offset, layout->strides);
        Place& place = nest.places.emplace_back(Place{dtype, {}});
        for (const std::int64_t stride : layout->strides)
            place.strides.push_back(stride == itemsize(dtype) ? StrideClass::Unit : StrideClass::Any);
    }
    backend().executable(nest)->run(list.arguments(nest));
}

void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes) {
    constexpr std::int64_t kTaskBytes = 1 << 20;
    share_stretches(bytes, kTaskBytes,
                    [&](std::int64_t first, std::int64_t end) { std::memcpy(to + first, from + first, end - first); });
}

}  // namespace numfuse::cpu
