#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "export/program.h"

namespace numfuse::aot {

/// Some bytes into a block.
struct Location {
    int block;
    std::int64_t offset;
};

/// A function, and what one call of it is given.
struct Step {
    Function function;
    std::vector<Location> arguments;
};

/// The blocks of memory that a program uses, and where each ends up.
class Memory {
  public:
    /// Room in the arena, for as long as steps use it.
    int add_block(std::int64_t bytes);
    /// The node must outlive this. It joins the weights only if a step uses it.
    int add_constant(const Node& node);
    /// Weights that have been rearranged. Equal ones of one `form` share their bytes.
    int add_weights(std::span<const std::byte> bytes, const std::string& form);
    /// Moves a block out of the arena, into memory of the caller's.
    void assign(int block, Address::Space space, int index);

    /// The bytes of a block that came from `add_constant`; else none.
    [[nodiscard]] std::vector<std::byte> constant(int block) const;

    /// Says that a block is in use during a step. Steps must come in order.
    void use(int block, int step);
    /// Gives offsets to the blocks in the arena, such that those whose lives meet are apart. Returns its size.
    std::int64_t plan_arena();
    [[nodiscard]] Address address(Location location) const;

    std::vector<std::byte> weights;

  private:
    struct Block {
        Address address;
        std::int64_t bytes = 0;
        const Node* constant = nullptr;
        int first_step = -1;
        int last_step = -1;
    };

    std::int64_t append(std::span<const std::byte> bytes, const std::string& form);

    std::vector<Block> blocks_;
    std::multimap<std::string, std::int64_t> offsets_;  ///< Of weights, by their form, size and hash.
};

}  // namespace numfuse::aot
