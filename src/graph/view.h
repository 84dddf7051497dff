#pragma once

#include "core/device.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "graph/storage.h"

namespace numfuse {

/// Elements of a storage. Any layout and dtype within the storage's bytes makes a valid view, aligned or not.
struct View {
    Ref<Storage> storage;
    LayoutRef layout;
    DType dtype = DType::Bool;

    [[nodiscard]] Device device() const { return storage->device(); }
    [[nodiscard]] const Dims& shape() const { return layout->shape; }
    [[nodiscard]] int rank() const { return layout->rank(); }
    [[nodiscard]] std::int64_t size() const { return layout->size; }
};

}  // namespace numfuse
