#pragma once

#include <cstdint>
#include <vector>

#include "plan/cut.h"
#include "plan/part.h"

namespace numfuse {

/// The most pieces of a join that is read in place.
inline constexpr int kMostPieces = 8;

/// Estimates of what fusing gains or costs. Any answer here leads to the same bits.
class Profit {
  public:
    explicit Profit(const Graph& graph);

    /// Whether to store a vertex that outlives this evaluation, instead of leaving it pending.
    [[nodiscard]] Cut keep(int vertex) const;

    /// How many times the part evaluates this use.
    [[nodiscard]] Size evaluations(const Part& part, const Use& use) const;
    /// Whether that many evaluations, in that many places, cost more than going through memory. `near` of them are
    /// at the neighbours of other ones.
    [[nodiscard]] bool should_store(int vertex, Size evaluations, Size near, int places) const;

    /// Whether several joins that could be read in place first meet at this vertex, as the rolls of a stencil do.
    [[nodiscard]] bool gathers_joins(int vertex) const { return estimates_[vertex].gathers_joins; }
    /// Whether a kernel may be cut into this many parts, to read this join without storing it.
    [[nodiscard]] bool affords_parts(int join, int parts) const;

    /// A fingerprint of the arrays that the vertex is computed from. Vertices whose prints meet may share a pass.
    [[nodiscard]] std::uint64_t sources(int vertex) const { return estimates_[vertex].sources; }
    /// A reduction of which the vertex is an elementwise function; -1 if there is none.
    [[nodiscard]] int reduction_behind(int vertex) const { return estimates_[vertex].reduction; }

  private:
    struct Estimate {
        Size cost;          ///< Of one element, with all that would be inlined into it.
        int near_cost = 0;  ///< A bound on that, where a neighbour has brought its operands into the cache.
        std::uint64_t sources = 0;
        std::uint64_t joins = 0;  ///< A fingerprint of those that it reads through maps.
        bool gathers_joins = false;
        int reduction = -1;
        bool drags = false;  ///< While pending, it holds on to memory that could be freed or overwritten.
    };

    [[nodiscard]] Estimate estimate(int vertex) const;
    [[nodiscard]] int near_cost(const Vertex& self) const;
    [[nodiscard]] bool is_stored(const Edge& edge) const;
    [[nodiscard]] Size traffic_cost(Size bytes) const;

    const Graph& graph_;
    std::vector<Estimate> estimates_;
};

/// Whether a write that reads what it overwrites had better fill a second buffer than go through a temporary.
bool prefers_second_buffer(const Vertex& write);

}  // namespace numfuse
