#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/node.h"

namespace numfuse {

/// Who else, besides the nodes of a snapshot, refers to a node.
struct Claims {
    bool requested = false;  ///< The evaluation is for it.
    bool held = false;       ///< An array names it, or a node outside the snapshot reads it.
};

/// The pending work behind some nodes, split into a structure that plans are cached by, and the arguments of a plan.
/// It is meant to be reused: taking one allocates nothing once its vectors have grown.
struct Snapshot {
    std::vector<Node*> nodes;  ///< Pending ones from the newest to the oldest, then the computed ones that they read.
    std::vector<Claims> claims;
    std::vector<const Layout*> layouts;  ///< `Layout::mark` and `Node::mark` are positions in here and in `nodes`.
    int pending = 0;

    std::vector<std::uint64_t> structure;  ///< All that a planner may look at, but for `sizes`.
    std::vector<std::int64_t> sizes;       ///< The offset, shape and strides of each layout, then each node's bytes.
    std::vector<Value> numbers;            ///< The inputs that are numbers, in the order of their nodes.

    /// The outputs must be pending and on one device. If their work overwrites part of a version that other pending
    /// work reads, that work is added, so that the write need not copy the array.
    void take(std::span<Node* const> outputs);

  private:
    void collect(std::span<Node* const> outputs);
    [[nodiscard]] bool contains(const Node& node) const;
    [[nodiscard]] std::vector<Node*> endangered_readers() const;
    int number(const Layout& layout);
    void describe();

    std::vector<int> readers_;
};

/// The pending nodes that arrays name and that read one of `versions`, directly or not. A write does not count as
/// reading the version that it replaces.
std::vector<Node*> named_readers(std::span<const Node* const> versions);

}  // namespace numfuse
