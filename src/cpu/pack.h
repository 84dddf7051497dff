#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/program.h"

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
    void copy_arguments(const Nest& nest, const Arguments& given);

    Arguments arguments_;
    std::vector<std::int64_t> sizes_;
    std::vector<std::byte*> buffers_;
    std::vector<Buffer> copies_;
};

}  // namespace numfuse::cpu
