#pragma once

#include <vector>

#include "graph/snapshot.h"
#include "plan/access.h"

namespace numfuse {

/// What a vertex reads at each point of its space.
struct Edge {
    int vertex = -1;  ///< Or -1, for a number.
    int number = -1;  ///< A position in `Snapshot::numbers`.
    DType dtype = DType::Bool;
    Access access;
    bool opaque = false;  ///< It may read any element, so that vertex must be in memory.
};

/// A node as the planner sees it: with symbolic sizes, its inputs broadcast, and as few axes as they allow.
struct Vertex {
    NodeKind kind = NodeKind::Data;
    Op op = Op::cast;
    DType dtype = DType::Bool;
    Direction direction = Direction::Along;
    bool plain = false;
    bool pinned = false;
    bool needed_before = false;
    Claims claims;

    Sizes shape;          ///< Of its result; a reduce's folded axes follow. For a write, that of the written view.
    AxisMask folded = 0;  ///< Which axes those are.
    int axis = 0;         ///< A join's.
    Sizes starts;         ///< Where each of a join's pieces starts along that axis, and where the last one ends.
    Size bytes;
    SmallVector<Edge, 2> inputs;
    Sizes table;  ///< A scatter's sizes, as `Arguments` wants them. Its shape is that of its values.
    bool in_order = false;
    int overwritten_by = -1;  ///< The write that makes the next version of it.

    [[nodiscard]] bool scatters() const { return !table.empty(); }
    /// Whether it is never computed where it is used.
    [[nodiscard]] bool is_always_stored() const { return kind == NodeKind::Write || kind == NodeKind::Call; }
    [[nodiscard]] Size size() const { return product(shape, ~folded); }
    [[nodiscard]] Size fold_length() const { return product(shape, folded); }
};

/// Vertices have the positions of the snapshot's nodes, so a reader comes before what it reads.
struct Graph {
    Graph(const Snapshot& snapshot, Tracer& tracer);

    Device device;
    std::vector<Vertex> vertices;

    [[nodiscard]] int size() const { return static_cast<int>(vertices.size()); }
    const Vertex& operator[](int vertex) const { return vertices[vertex]; }
};

}  // namespace numfuse
