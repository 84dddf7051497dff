#pragma once

#include <array>
#include <cstddef>
#include <cstring>

namespace numfuse {

/// One element as an array's memory holds it. Whoever has a value knows its dtype.
struct Value {
    alignas(8) std::array<std::byte, 16> bytes{};

    template <class T>
    static Value of(const T& element) {
        static_assert(sizeof(T) <= sizeof(bytes));
        Value value;
        std::memcpy(value.bytes.data(), &element, sizeof(T));
        return value;
    }

    template <class T>
    [[nodiscard]] T as() const {
        T element;
        std::memcpy(static_cast<void*>(&element), bytes.data(), sizeof(T));
        return element;
    }

    bool operator==(const Value&) const = default;
};

}  // namespace numfuse
