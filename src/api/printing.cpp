#include <ostream>
#include <string>

#include "numfuse/array.h"
#include "numfuse/evaluation.h"

namespace numfuse::v1 {
namespace {

constexpr std::int64_t kMostShown = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;

void print_element(std::ostream& stream, const Array& element) {
    const DType dtype = element.dtype();
    if (dtype == bool_) {
        stream << (element.item<bool>() ? "true" : "false");
    } else if (dtype <= int64) {
        stream << element.item<std::int64_t>();
    } else if (dtype <= uint64) {
        stream << element.item<std::uint64_t>();
    } else if (dtype <= float64) {
        stream << element.item<double>();
    } else {
        stream << element.item<std::complex<double>>();
    }
}

void print(std::ostream& stream, const Array& array, int depth, bool is_abridged) {
    if (array.ndim() == 0) return print_element(stream, array);
    const std::string separator =
        array.ndim() == 1 ? " " : std::string(array.ndim() - 1, '\n') + std::string(depth + 1, ' ');
    const std::int64_t extent = array.shape(0);
    stream << '[';
    for (std::int64_t i = 0; i < extent; ++i) {
        if (i > 0) stream << separator;
        if (is_abridged && i == kShownAtEachEnd && extent > 2 * kShownAtEachEnd) {
            stream << "..." << separator;
            i = extent - kShownAtEachEnd;
        }
        print(stream, array[i], depth + 1, is_abridged);
    }
    stream << ']';
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Array& array) {
    if (array.size() == 0) return stream << "[]";
    eval(array);
    print(stream, array, 0, array.size() > kMostShown);
    return stream;
}

}  // namespace numfuse::v1
