#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace numfuse {

/// Joins strings and numbers, whatever the locale.
template <class... Parts>
std::string text(const Parts&... parts) {
    std::string joined;
    const auto append = [&joined]<class Part>(const Part& part) {
        if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
            joined += std::to_string(part);
        } else {
            joined += part;
        }
    };
    (append(parts), ...);
    return joined;
}

/// Joins the items of a range with a separator between them.
template <class Range>
std::string join(const Range& items, std::string_view separator) {
    std::string joined;
    std::string_view before;
    for (const auto& item : items) {
        joined += text(before, item);
        before = separator;
    }
    return joined;
}

}  // namespace numfuse
