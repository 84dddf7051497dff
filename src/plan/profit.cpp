#include "plan/profit.h"

#include <algorithm>

#include "plan/legality.h"

namespace numfuse {
namespace {

/// In the units of `OpInfo::cost`.
struct Prices {
    std::int64_t cached_bytes;  ///< Arrays up to this size are taken to stay in the cache.
    int cached;                 ///< Writing an element and reading it back, in the cache
    int memory;                 ///< and beyond it.
    int hidden;           ///< The arithmetic that takes no longer than a load would, in a kernel that waits for memory.
    std::int64_t launch;  ///< One more kernel.
    int place;            ///< The overhead of computing a value in one more place, in elements.
    int near_load;        ///< Of an element that a neighbouring point has loaded.
    int group;            ///< Points that share one evaluation of a scalar.
    std::int64_t part;    ///< The elements that could be copied in the time of one more launch.
};

/// Estimates saturate, so that their products cannot overflow.
constexpr int kMostCost = 1 << 14;
constexpr std::int64_t kMostPoints = std::int64_t{1} << 40;

/// A near load is no bargain here: more stencils lost by being computed again than won.
constexpr Prices kCpuPrices{.cached_bytes = 1 << 20,
                            .cached = 4,
                            .memory = 32,
                            .hidden = 5,
                            .launch = 1 << 12,
                            .place = 128,
                            .near_load = kMostCost,
                            .group = 1,
                            .part = 1 << 12};
constexpr Prices kGpuPrices{.cached_bytes = 1 << 23,
                            .cached = 16,
                            .memory = 64,
                            .hidden = 12,
                            .launch = 1 << 21,
                            .place = 4096,
                            .near_load = 4,
                            .group = 4,
                            .part = 1 << 18};

constexpr int kGatherCost = 24;
constexpr int kCheapToRecompute = 96;
constexpr int kFreeToStoreBytes = 4096;

const Prices& prices(Device device) { return device.is_cpu() ? kCpuPrices : kGpuPrices; }

/// The table's costs are those of real numbers. Beyond a product, an op on complex ones takes several such.
/// A GPU has no instruction for an exact quotient or root, but a dozen with a branch.
int cost_of(Op op, DType dtype, Device device) {
    const bool is_refined = !device.is_cpu() && (op == Op::divide || op == Op::reciprocal || op == Op::sqrt);
    return info(op).cost * (kind(dtype) == Kind::Complex && info(op).cost > 2 ? 4 : 1) * (is_refined ? 4 : 1);
}

bool is_long_reduce(const Vertex& vertex) {
    return vertex.kind == NodeKind::Reduce && vertex.fold_length() > kSequentialFold;
}

}  // namespace

Profit::Profit(const Graph& graph) : graph_(graph), estimates_(graph.size()) {
    for (int vertex = graph.size() - 1; vertex >= 0; --vertex) estimates_[vertex] = estimate(vertex);
}

Size Profit::traffic_cost(Size bytes) const {
    const Prices& price = prices(graph_.device);
    return bytes <= price.cached_bytes ? price.cached : price.memory;
}

Profit::Estimate Profit::estimate(int vertex) const {
    const Vertex& self = graph_[vertex];
    Estimate found;
    if (self.kind == NodeKind::Data || self.is_always_stored()) found.sources = std::uint64_t{1} << vertex % 64;
    if (self.kind == NodeKind::Data) return found;

    for (const Edge& edge : self.inputs) {
        if (edge.vertex < 0) continue;
        const Vertex& input = graph_[edge.vertex];
        const Estimate& behind = estimates_[edge.vertex];
        const bool kept = input.claims.held || input.claims.requested;
        const bool stored = is_stored(edge);
        // A broadcast operand is computed once for many elements, or stored, unless it costs next to nothing.
        const bool is_broadcast = self.kind == NodeKind::Map && input.size() < self.size();
        const auto load = [&] { return traffic_cost(min(input.bytes, self.bytes)) / 4; };
        const Size cost = stored ? load() : is_broadcast ? min(behind.cost, load()) : behind.cost;
        found.cost = self.kind == NodeKind::Join ? max(found.cost, cost) : found.cost + cost;
        if (self.kind != NodeKind::Call) found.sources |= behind.sources;
        if (self.kind == NodeKind::Map && !stored && input.size() == self.size()) {
            found.gathers_joins |= (found.joins & ~behind.joins) != 0 && (behind.joins & ~found.joins) != 0;
            found.joins |= behind.joins;
        }
        found.drags =
            found.drags || input.overwritten_by >= 0 || (stored ? !kept && input.bytes * 4 > self.bytes : behind.drags);
        if (behind.reduction >= 0 && self.kind == NodeKind::Map && input.size() == self.size()) {
            found.reduction = behind.reduction;
        }
    }
    if (self.kind == NodeKind::Map || self.kind == NodeKind::Reduce)
        found.cost += cost_of(self.op, self.dtype, graph_.device);
    if (self.kind == NodeKind::Join && self.inputs.size() <= kMostPieces) found.joins = std::uint64_t{1} << vertex % 64;
    if (self.kind == NodeKind::Gather) found.cost += kGatherCost;
    if (self.kind == NodeKind::Reduce) {
        found.cost *= min(self.fold_length(), kMostCost);
        if (self.fold_length() > kTinyExtent) found.reduction = vertex;
    }
    found.cost = min(found.cost, kMostCost);
    found.near_cost = near_cost(self);
    return found;
}

/// A slice is likely one of several, of a value that is then stored unless it costs little more than a load.
int Profit::near_cost(const Vertex& self) const {
    if (self.kind != NodeKind::Map) return kMostCost;
    int cost = cost_of(self.op, self.dtype, graph_.device);
    for (const Edge& edge : self.inputs) {
        if (edge.vertex < 0) continue;
        const bool is_loaded = is_stored(edge) || graph_[edge.vertex].size() != self.size();
        cost += is_loaded ? prices(graph_.device).near_load : estimates_[edge.vertex].near_cost;
    }
    return std::min(cost, kMostCost);
}

bool Profit::is_stored(const Edge& edge) const {
    const Vertex& input = graph_[edge.vertex];
    return input.kind == NodeKind::Data || input.is_always_stored() || edge.opaque || input.claims.requested ||
           input.overwritten_by >= 0 || is_long_reduce(input);
}

Cut Profit::keep(int vertex) const {
    const Vertex& self = graph_[vertex];
    const Estimate& found = estimates_[vertex];
    if (self.is_always_stored() || is_long_reduce(self)) return Cut::Named;
    // A value that only other pending values keep alive is left to their fate, and one made of nothing costs nothing.
    if (!self.claims.held || (found.sources == 0 && found.cost <= 1)) return Cut::None;
    if (self.needed_before) return Cut::NeededAgain;
    return found.drags || found.cost > kCheapToRecompute || self.bytes <= kFreeToStoreBytes ? Cut::Named : Cut::None;
}

bool Profit::affords_parts(int join, int parts) const {
    constexpr int kMostParts = 32;  // A 3-D stencil has 27.
    return parts <= kMostPieces || (parts <= kMostParts && graph_[join].size() >= parts * prices(graph_.device).part);
}

Size Profit::evaluations(const Part& part, const Use& use) const {
    if (graph_.device.is_cpu() && !use.access.moves_along(kAllAxes)) return 1;
    AxisMask axes = use.access.moves_along(part.inner) ? kAllAxes : ~part.inner;
    for (int axis = 0; axis < part.rank(); ++axis) {
        const bool unrolled =
            !has_axis(part.inner, axis) && use.access.strides[axis] == 0 && part.extents[axis] <= kTinyExtent;
        if (unrolled) axes &= ~axis_bit(axis);
    }
    return min(product(part.extents, axes), kMostPoints);
}

bool Profit::should_store(int vertex, Size evaluations, Size near, int places) const {
    const Prices& price = prices(graph_.device);
    const Size size = min(graph_[vertex].size(), kMostPoints);
    const Size repeated = evaluations - size + std::int64_t{places - 1} * price.place;
    const Size cost = estimates_[vertex].cost / (size == 1 ? price.group : 1);
    const Size saved = min(near, repeated) * (cost - min(cost, estimates_[vertex].near_cost));
    return repeated * cost - saved >
           size * traffic_cost(graph_[vertex].bytes) + evaluations * price.hidden + price.launch;
}

bool prefers_second_buffer(const Vertex& write) {
    const int size = itemsize(write.dtype);
    const Access& place = write.inputs[0].access;
    if (write.pinned || write.scatters() || write.size() * size * 2 < write.bytes || place.offset % size != 0 ||
        write.bytes % size != 0) {
        return false;
    }
    // What it leaves must be simple to copy: the gaps between nested slabs.
    Size span = size;
    for (int axis = write.shape.size() - 1; axis >= 0; --axis) {
        if (place.strides[axis] < span || place.strides[axis] % size != 0) return false;
        span += place.strides[axis] * (write.shape[axis] - 1);
    }
    return true;
}

}  // namespace numfuse
