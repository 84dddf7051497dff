#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "core/text.h"

namespace numfuse {

/// Which of NumPy's exception types an error is. `Device` is a RuntimeError.
enum class ErrorKind : std::uint8_t { Value, Type, Index, Axis, Overflow, Memory, Device };

class Error : public std::runtime_error {
  public:
    Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
    [[nodiscard]] ErrorKind kind() const { return kind_; }

  private:
    ErrorKind kind_;
};

/// Throws an `Error` whose message is the parts, joined.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
    throw Error(kind, text(parts...));
}

}  // namespace numfuse
