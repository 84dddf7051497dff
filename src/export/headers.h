#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace numfuse::aot {

/// The path from src, and the text, of each header that an exported project may need.
std::vector<std::pair<std::string_view, std::string_view>> embedded_headers();

}  // namespace numfuse::aot
