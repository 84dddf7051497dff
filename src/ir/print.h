#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/text.h"
#include "ir/nest.h"

/// Prints a nest's arithmetic as calls into ops/scalar, which are both C++ and CUDA. Back ends add their loops.
namespace numfuse {

/// What printed code expects to stand between `scalar_source()` and itself.
inline constexpr std::string_view kPreamble = "namespace op = numfuse::scalar;\nusing namespace op;\n";

inline std::string_view type_name(DType dtype) { return info(dtype).scalar_type; }

/// The expression of a `Compute`, given those of its operands.
std::string print_compute(const Instruction& instruction, const std::function<std::string(int)>& operand);

/// The definitions that the nest's code needs of users' ops, if it has any.
std::string print_custom_ops(const Nest& nest);

/// Source text, written a line at a time and indented by its braces.
class Source {
  public:
    template <class... Parts>
    void line(const Parts&... parts) {
        text_.append(std::size_t{4} * depth_, ' ').append(text(parts..., '\n'));
    }
    template <class... Parts>
    void open(const Parts&... parts) {
        line(parts..., sizeof...(parts) > 0 ? " {" : "{");
        ++depth_;
    }
    void close(std::string_view after = "") {
        --depth_;
        line("}", after);
    }
    [[nodiscard]] const std::string& str() const { return text_; }

  private:
    std::string text_;
    int depth_ = 0;
};

}  // namespace numfuse
