#include "plan/fuse.h"

#include <algorithm>
#include <bit>
#include <map>

#include "plan/legality.h"
#include "plan/profit.h"

namespace numfuse {
namespace {

constexpr int kMostOps = 192;
constexpr int kMostOperands = 64;
constexpr int kShortestCutAxis = 64;  ///< If it is the fastest.
constexpr int kThinPart = 16;  ///< A part with less than this share of the points may be cut anyway: it is a border.
constexpr int kSiblingsTried = 4;

/// Places the vertices from the newest to the oldest, so that all uses of each are known when its turn comes. It is
/// then computed at every use, or stored. A new kernel runs before all that exist, so no cycle can form.
class Fuser {
  public:
    explicit Fuser(const Graph& graph) : graph_(graph), profit_(graph), users_(graph.size()), outlives_(graph.size()) {
        fusion_.homes.assign(graph.size(), -1);
    }

    Fusion run() && {
        for (int vertex = 0; vertex < graph_.size(); ++vertex) place(vertex);
        return std::move(fusion_);
    }

  private:
    struct Site {
        int part;
        int use;
    };

    void place(int vertex) {
        if (graph_[vertex].kind != NodeKind::Data) {
            Cut cut = reason_to_store(vertex);
            if (cut == Cut::None) cut = reason_not_to_inline(vertex);
            cut == Cut::None ? inline_everywhere(vertex) : store(vertex, cut);
        }
        for (const Site site : users_[vertex]) {
            if (use(site).form == Use::Form::Open) use(site).form = Use::Form::Loaded;
        }
    }

    [[nodiscard]] Cut reason_to_store(int vertex) const {
        const Vertex& self = graph_[vertex];
        if (self.claims.requested) return Cut::Requested;
        if (overwriting_kernel(vertex) >= 0) return Cut::Overwritten;
        if (self.is_always_stored() && !users_[vertex].empty())
            return self.kind == NodeKind::Write ? Cut::Written : Cut::Routine;
        if (!users_[vertex].empty() && would_wait_for_routine(vertex)) return Cut::Waiting;
        return outlives(vertex) ? profit_.keep(vertex) : Cut::None;
    }

    /// A reduction that is put off until its first use keeps its input alive. Across routines that adds up, as when the
    /// gradient of each layer's bias waits for the update at the end of a training step.
    [[nodiscard]] bool would_wait_for_routine(int vertex) const {
        const Vertex& self = graph_[vertex];
        return self.kind == NodeKind::Reduce && first_user(vertex) < next_routine_ && self.fold_length() > kTinyExtent;
    }

    Cut reason_not_to_inline(int vertex) {
        if (graph_[vertex].kind == NodeKind::Join) cut_parts_at_seams(vertex);
        const std::vector<Site>& sites = users_[vertex];
        const int count = static_cast<int>(sites.size());
        std::map<int, int> sites_in_part;
        Size evaluations = 0;
        Size near = 0;
        for (const auto [index, position] : sites) {
            Part& part = fusion_.parts[index];
            if (const Cut cut = obstacle(part, position, count == 1, ++sites_in_part[index]); cut != Cut::None)
                return cut;
            // A function of a row's total is computed once a row, if the part has that total's rows.
            const int reduction = profit_.reduction_behind(vertex);
            if (reduction > vertex && count == 1 &&
                profit_.evaluations(part, part.uses[position]) > graph_[vertex].size()) {
                adopt_rows(graph_[reduction], part, position);
            }
            const Size more = profit_.evaluations(part, part.uses[position]);
            evaluations += more;
            if (follows_neighbour({index, position})) near += more;
        }
        return count > 0 && profit_.should_store(vertex, evaluations, near, count) ? Cut::Recomputation : Cut::None;
    }

    /// Whether the part has an earlier use that moves as this one does, like the points of a stencil.
    bool follows_neighbour(Site site) {
        return std::ranges::any_of(users_[use(site).vertex], [&](Site other) {
            return other.part == site.part && other.use < site.use &&
                   use(other).access.strides == use(site).access.strides;
        });
    }

    /// What keeps a use from being computed in its part, which is to take `copies` such uses.
    Cut obstacle(Part& part, int position, bool may_fold, int copies = 1) const {
        const Vertex& self = graph_[part.uses[position].vertex];
        if (part.uses[position].opaque) return Cut::Opaque;
        if (part.uses[position].dtype != self.dtype) return Cut::Reinterpreted;
        // A total cannot be cut at seams, and one array is cheaper to store than several.
        if (profit_.gathers_joins(part.uses[position].vertex) && part.uses[position].access.moves_along(part.inner) &&
            product(part.extents, ~part.inner) == 1) {
            return Cut::Pieces;
        }
        const auto expansion = expand(self, part, position, may_fold);
        if (!expansion) {
            return self.kind == NodeKind::Reduce ? Cut::Reduction
                   : self.kind == NodeKind::Join ? Cut::Pieces
                                                 : Cut::Reshaped;
        }
        int more_operands = -1;
        for (const auto& [input, access] : expansion->reads) {
            if (self.inputs[input].vertex < 0) continue;
            if (!may_read(part, self.inputs[input], access)) return Cut::Overlap;
            ++more_operands;
        }
        const bool fits = part.ops + copies * ops_of(*expansion) <= kMostOps &&
                          part.operands + copies * more_operands <= kMostOperands;
        return fits ? Cut::None : Cut::Full;
    }

    /// Readers of a version must not run after the write that replaces it, or that write would have to copy it.
    [[nodiscard]] bool may_read(const Part& part, const Edge& edge, const Access& access) const {
        const int writer = overwriting_kernel(edge.vertex);
        if (part.kernel != writer) return part.kernel > writer;
        const int write = graph_[edge.vertex].overwritten_by;
        return (!edge.opaque && is_safe_beside(graph_, write, part, access, edge.dtype)) ||
               prefers_second_buffer(graph_[write]);
    }

    void cut_parts_at_seams(int join) {
        if (graph_[join].inputs.size() > kMostPieces) return;
        for (std::size_t i = 0; i < users_[join].size(); ++i) {  // The list grows.
            const auto [index, position] = users_[join][i];
            Part& part = fusion_.parts[index];
            if (part.uses[position].dtype != graph_[join].dtype) return;
            const auto seam = find_seam(graph_[join], part, position);
            if (!seam) continue;
            const Size extent = part.extents[seam->axis];
            const bool splinters = seam->axis == part.fastest_axis() && part.rank() > 1 && extent < kShortestCutAxis &&
                                   product(part.extents) * kThinPart > graph_[join].size();
            const auto parts = static_cast<int>(fusion_.kernels[part.kernel].parts.size());
            if (splinters || !profit_.affords_parts(join, parts + 1)) return;

            const int rest = add_part(part);
            fusion_.parts[rest].narrow(seam->axis, seam->position, extent);
            part.narrow(seam->axis, 0, seam->position);
            for (int other = 0; other < std::ssize(part.uses); ++other) {
                if (part.uses[other].form == Use::Form::Open) users_[part.uses[other].vertex].push_back({rest, other});
            }
        }
    }

    void inline_everywhere(int vertex) {
        for (const Site site : users_[vertex]) compute(site, users_[vertex].size() == 1);
        if (!outlives(vertex)) return;
        fusion_.survivors.push_back(vertex);
        for (const Edge& edge : graph_[vertex].inputs) {
            if (edge.vertex >= 0) outlives_[edge.vertex] = true;
        }
    }

    /// Replaces a use that has no obstacle by uses of its vertex's inputs.
    void compute(Site site, bool may_fold) {
        Part& part = fusion_.parts[site.part];
        const Vertex& self = graph_[use(site).vertex];
        const Expansion expansion = expand(self, part, site.use, may_fold).value();
        use(site).form = expansion.form;
        part.ops += ops_of(expansion);
        part.operands -= int{expansion.form != Use::Form::Index};
        const bool per_point = use(site).per_point || expansion.form == Use::Form::Folded;
        for (const auto& [input, access] : expansion.reads) {
            const int operand = add_use(site.part, self.inputs[input], access, per_point);
            use(site).operands.push_back(operand);
        }
    }

    void store(int vertex, Cut reason) {
        const Vertex& self = graph_[vertex];
        const bool single_pass = !self.is_always_stored() && self.kind != NodeKind::Join;
        const int limit = would_wait_for_routine(vertex) ? next_routine_ : -1;
        if (single_pass && ((limit < 0 && store_at_use(vertex)) || store_beside_sibling(vertex, limit))) return;

        fusion_.kernels.push_back({reason, {}, {}});
        if (self.kind == NodeKind::Call) next_routine_ = newest_kernel();
        if (self.kind == NodeKind::Join) return store_pieces(vertex);
        Sizes extents = self.shape;
        extents.resize(extents.size() - std::popcount(self.folded));
        const int part = add_part(
            {.kernel = newest_kernel(), .sealed = self.scatters() || self.kind == NodeKind::Call, .extents = extents});
        if (single_pass) return store_whole(vertex, part, dense_access(extents, itemsize(self.dtype)));
        const auto use_input = [&](int input) {
            return add_use(part, self.inputs[input], self.inputs[input].access, false);
        };
        add_output(part, vertex, self.inputs[0].access, use_input(self.kind == NodeKind::Call ? 0 : 1));
        for (int input = self.kind == NodeKind::Call ? 1 : 2; input < self.inputs.size(); ++input) use_input(input);
    }

    /// Makes it another output of the first kernel that uses it, if that computes each element once, after unrolling.
    bool store_at_use(int vertex) {
        const int kernel = first_user(vertex);
        const auto is_there = [&](Site site) { return fusion_.parts[site.part].kernel == kernel; };
        if (kernel <= overwriting_kernel(vertex) || std::ranges::count_if(users_[vertex], is_there) != 1) return false;

        const Site site = *std::ranges::find_if(users_[vertex], is_there);
        Part trial = fusion_.parts[site.part];
        if (trial.sealed || trial.operands >= kMostOperands || obstacle(trial, site.use, true) != Cut::None)
            return false;
        const Access& access = trial.uses[site.use].access;
        const int size = itemsize(graph_[vertex].dtype);
        const AxisMask axes = access.moves_along(trial.inner) ? kAllAxes : ~trial.inner;
        const AxisMask sharing = sharing_axes(trial, access);
        const int fastest = trial.fastest_axis();
        if (!is_bijection(access, trial.extents, axes & ~sharing, size, graph_[vertex].bytes) ||
            (fastest >= 0 && has_axis(axes, fastest) && abs(access.strides[fastest]) != size)) {
            return false;
        }
        fusion_.parts[site.part] = std::move(trial);
        compute(site, true);
        add_output(site.part, vertex, use(site).access, site.use);
        fusion_.parts[site.part].outputs.back().is_shared = sharing != 0;
        return true;
    }

    /// Makes it another output of a kernel that has the same points, and reads some of the same arrays. It must run
    /// before the kernel `limit`.
    bool store_beside_sibling(int vertex, int limit) {
        const int after =
            std::max({limit, first_user(vertex), overwriting_kernel(vertex), newest_kernel() - kSiblingsTried});
        for (int kernel = newest_kernel(); kernel > after; --kernel) {
            const std::vector<int>& parts = fusion_.kernels[kernel].parts;
            if (parts.size() != 1 || (fusion_.parts[parts[0]].sources & profit_.sources(vertex)) == 0) continue;
            Part trial = fusion_.parts[parts[0]];
            const int reduction = profit_.reduction_behind(vertex);
            auto access = lay_over(graph_[vertex], trial);
            if (!access && reduction > vertex) access = lay_over_rows(graph_[vertex], graph_[reduction], trial);
            if (!access) continue;
            const int position = static_cast<int>(trial.uses.size());
            trial.uses.push_back({.vertex = vertex, .dtype = graph_[vertex].dtype, .access = *access});
            trial.operands += 2;
            if (obstacle(trial, position, true) != Cut::None) continue;

            const Access fitted = trial.uses.back().access;
            trial.uses.pop_back();
            trial.operands -= 2;
            fusion_.parts[parts[0]] = std::move(trial);
            store_whole(vertex, parts[0], fitted);
            return true;
        }
        return false;
    }

    void store_whole(int vertex, int part, const Access& access) {
        const bool per_point = access.moves_along(fusion_.parts[part].inner);
        const Site site{part, add_use(part, {.vertex = vertex, .dtype = graph_[vertex].dtype}, access, per_point)};
        add_output(part, vertex, access, site.use);
        compute(site, true);
    }

    /// Pieces of one shape are written in one pass.
    void store_pieces(int join) {
        const Vertex& self = graph_[join];
        const Access whole = dense_access(self.shape, itemsize(self.dtype));
        int part = -1;
        for (int piece = 0; piece < self.inputs.size(); ++piece) {
            Sizes extents = self.shape;
            extents[self.axis] = self.starts[piece + 1] - self.starts[piece];
            if (part < 0 || fusion_.parts[part].extents != extents ||
                fusion_.parts[part].operands >= kMostOperands / 4) {
                part = add_part({.kernel = newest_kernel(), .extents = extents});
            }
            Access place{whole.strides[self.axis] * self.starts[piece], whole.strides};
            if (extents[self.axis] == 1) place.strides[self.axis] = 0;
            add_output(part, join, place, add_use(part, self.inputs[piece], self.inputs[piece].access, false));
        }
    }

    int add_part(Part part) {
        const int index = static_cast<int>(fusion_.parts.size());
        fusion_.kernels[part.kernel].parts.push_back(index);
        fusion_.parts.push_back(std::move(part));
        return index;
    }

    int add_use(int index, const Edge& edge, const Access& access, bool per_point) {
        Part& part = fusion_.parts[index];
        const int position = static_cast<int>(part.uses.size());
        if (edge.vertex < 0) {
            part.uses.push_back({.number = edge.number, .dtype = edge.dtype, .form = Use::Form::Number});
            return position;
        }
        for (const Site site : users_[edge.vertex]) {
            if (site.part != index || use(site).dtype != edge.dtype || use(site).opaque != edge.opaque ||
                use(site).access != access)
                continue;
            use(site).per_point = use(site).per_point || per_point;
            return site.use;
        }
        part.uses.push_back({.vertex = edge.vertex,
                             .dtype = edge.dtype,
                             .access = access,
                             .per_point = per_point,
                             .opaque = edge.opaque});
        ++part.operands;
        users_[edge.vertex].push_back({index, position});
        return position;
    }

    void add_output(int index, int vertex, const Access& access, int value) {
        Part& part = fusion_.parts[index];
        part.outputs.push_back({vertex, access, value});
        part.sources |= profit_.sources(vertex);
        ++part.operands;
        if (std::exchange(fusion_.homes[vertex], part.kernel) < 0)
            fusion_.kernels[part.kernel].stored.push_back(vertex);
    }

    static int ops_of(const Expansion& expansion) {
        return expansion.form == Use::Form::Unrolled ? static_cast<int>(expansion.reads.size()) : 1;
    }

    /// The earliest kernel to use the vertex; -1 if none does.
    [[nodiscard]] int first_user(int vertex) const {
        int kernel = -1;
        for (const Site site : users_[vertex]) kernel = std::max(kernel, fusion_.parts[site.part].kernel);
        return kernel;
    }

    [[nodiscard]] int overwriting_kernel(int vertex) const {
        return graph_[vertex].overwritten_by < 0 ? -1 : fusion_.homes[graph_[vertex].overwritten_by];
    }
    [[nodiscard]] bool outlives(int vertex) const { return graph_[vertex].claims.held || outlives_[vertex]; }
    [[nodiscard]] int newest_kernel() const { return static_cast<int>(fusion_.kernels.size()) - 1; }
    Use& use(Site site) { return fusion_.parts[site.part].uses[site.use]; }

    const Graph& graph_;
    Profit profit_;
    Fusion fusion_;
    std::vector<std::vector<Site>> users_;
    std::vector<bool> outlives_;  ///< Read by a vertex that stays pending.
    int next_routine_ = -1;       ///< The first kernel so far that is one.
};

}  // namespace

Fusion fuse(const Graph& graph) { return Fuser(graph).run(); }

}  // namespace numfuse
