#pragma once

#include <optional>
#include <vector>

#include "cpu/program.h"
#include "ir/places.h"

namespace numfuse::cpu {

/// A run's arguments, in which each strided operand that all rows read alike has been replaced by a contiguous copy.
/// The rows then borrow it, where each would have gathered it.
class PackedTables {
  public:
    PackedTables(const Program& program, const Arguments& given);
    PackedTables(const PackedTables&) = delete;
    PackedTables& operator=(const PackedTables&) = delete;
    ~PackedTables() = default;

    [[nodiscard]] const Arguments& arguments() const { return arguments_; }

  private:
    Arguments arguments_;
    std::optional<ArgumentList> list_;
    std::vector<Buffer> copies_;
};

}  // namespace numfuse::cpu
