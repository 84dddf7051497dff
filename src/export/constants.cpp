#include "export/constants.h"

#include <algorithm>
#include <vector>

#include "graph/snapshot.h"
#include "runtime/evaluate.h"

namespace numfuse::aot {
namespace {

/// A constant of this size is always stored.
constexpr std::int64_t kSmallBytes = 1 << 16;
/// Enough for weights of 4 bits that are widened to float32, and for a transposed or padded copy.
constexpr std::int64_t kMostGrowth = 8;

struct Origin {
    bool is_variable = false;
    std::int64_t source_bytes = 0;  ///< Of the largest computed array behind it, or of all that a join takes.
};

}  // namespace

void fold_constants(std::span<Node* const> outputs, std::span<const Ref<Node>> arguments) {
    Snapshot snapshot;
    snapshot.take(outputs);
    std::vector<Origin> origins(snapshot.nodes.size());
    std::vector<bool> folds(snapshot.nodes.size());
    for (int position = static_cast<int>(origins.size()) - 1; position >= 0; --position) {
        const Node& node = *snapshot.nodes[position];
        Origin& origin = origins[position];
        origin = {std::ranges::find(arguments, &node, &Ref<Node>::get) != arguments.end(),
                  node.is_pending() ? 0 : node.bytes};
        for (const Input& input : node.inputs) {
            if (!input.node) continue;
            const auto [is_variable, bytes] = origins[input.node->mark];
            origin.is_variable |= is_variable;
            origin.source_bytes = node.kind == NodeKind::Join ? std::min(origin.source_bytes + bytes, node.bytes)
                                                              : std::max(origin.source_bytes, bytes);
        }
        const bool is_compact = node.bytes <= std::max(kSmallBytes, kMostGrowth * origin.source_bytes);
        folds[position] = node.is_pending() && !origin.is_variable && !node.is_generated() &&
                          (is_compact || node.kind == NodeKind::Call);
    }

    // From the outputs down, the first nodes that fold. What lies behind those need not be stored.
    std::vector<bool> is_needed(folds.size());
    for (const Node* output : outputs) is_needed[output->mark] = true;
    std::vector<Node*> wanted;
    for (int position = 0; position < snapshot.pending; ++position) {
        if (!is_needed[position]) continue;
        if (folds[position]) {
            wanted.push_back(snapshot.nodes[position]);
            continue;
        }
        for (const Input& input : snapshot.nodes[position]->inputs) {
            if (input.node) is_needed[input.node->mark] = true;
        }
    }
    evaluate(std::move(wanted));
}

}  // namespace numfuse::aot
