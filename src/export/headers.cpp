#include "export/headers.h"

namespace numfuse::aot {

std::vector<std::pair<std::string_view, std::string_view>> embedded_headers() {
    return {
#include "headers.inc"
    };
}

}  // namespace numfuse::aot
