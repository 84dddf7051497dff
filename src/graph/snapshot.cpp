#include "graph/snapshot.h"

#include <algorithm>
#include <unordered_set>

namespace numfuse {
namespace {

/// The mark of a pending node that the walk has yet to reach. No other mark is negative.
constexpr int kWanted = -1;

template <class... Fields>
std::uint64_t bytes_of(Fields... fields) {
    static_assert(sizeof...(fields) <= 8);
    std::uint64_t word = 0;
    ((word = word << 8 | static_cast<std::uint8_t>(fields)), ...);
    return word;
}

}  // namespace

void Snapshot::take(std::span<Node* const> outputs) {
    collect(outputs);
    std::vector<Node*> all;
    for (std::vector<Node*> more = endangered_readers(); !more.empty(); more = endangered_readers()) {
        if (all.empty()) all.assign(outputs.begin(), outputs.end());
        all.insert(all.end(), more.begin(), more.end());
        collect(all);
    }
    describe();
}

bool Snapshot::contains(const Node& node) const {
    return static_cast<std::size_t>(node.mark) < nodes.size() && nodes[node.mark] == &node;
}

/// Walks the record backwards, which meets every reader before what it reads.
void Snapshot::collect(std::span<Node* const> outputs) {
    nodes.clear();
    int wanted = 0;
    const auto want = [&wanted](Node& node) {
        wanted += static_cast<int>(std::exchange(node.mark, kWanted) != kWanted);
    };
    for (Node* output : outputs) want(*output);
    for (Node* node = *std::ranges::max_element(outputs, {}, &Node::serial); wanted > 0; node = node->older()) {
        if (node->mark != kWanted) continue;
        --wanted;
        node->mark = static_cast<int>(nodes.size());
        nodes.push_back(node);
        for (const Input& input : node->inputs) {
            if (input.node && input.node->is_pending()) want(*input.node);
        }
    }

    pending = static_cast<int>(nodes.size());
    readers_.assign(pending, 0);
    for (int i = 0; i < pending; ++i) {
        for (const Input& input : nodes[i]->inputs) {
            if (!input.node) continue;
            if (!contains(*input.node)) {
                input.node->mark = static_cast<int>(nodes.size());
                nodes.push_back(input.node.get());
                readers_.push_back(0);
            }
            ++readers_[input.node->mark];
        }
    }
    claims.resize(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) claims[i] = {.held = nodes[i]->references() > readers_[i]};
    for (const Node* output : outputs) claims[output->mark].requested = true;
}

std::vector<Node*> Snapshot::endangered_readers() const {
    std::vector<const Node*> overwritten;
    for (const Node* node : std::span(nodes).first(pending)) {
        if (node->kind != NodeKind::Write) continue;
        const Node* base = node->inputs[0].node.get();
        if (claims[base->mark].held) overwritten.push_back(base);
    }
    if (overwritten.empty()) return {};
    std::vector<Node*> readers = named_readers(overwritten);
    std::erase_if(readers, [this](const Node* node) { return contains(*node) || node->device != nodes[0]->device; });
    return readers;
}

int Snapshot::number(const Layout& layout) {
    if (static_cast<std::size_t>(layout.mark) >= layouts.size() || layouts[layout.mark] != &layout) {
        layout.mark = static_cast<int>(layouts.size());
        layouts.push_back(&layout);
        structure.push_back(layout.rank());
        sizes.push_back(layout.offset);
        for (const std::int64_t extent : layout.shape) sizes.push_back(extent);
        for (const std::int64_t stride : layout.strides) sizes.push_back(stride);
    }
    return layout.mark;
}

void Snapshot::describe() {
    layouts.clear();
    sizes.clear();
    numbers.clear();
    structure.assign(1, bytes_of(nodes[0]->device.gpu) << 32 | pending);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const Node& node = *nodes[i];
        if (!node.is_pending()) {
            structure.push_back(bytes_of(node.kind, claims[i].held));
            continue;
        }
        const int flags = node.plain | node.pinned << 1 | node.needed_before << 2 | node.in_order << 3 |
                          claims[i].held << 4 | claims[i].requested << 5;
        structure.push_back(bytes_of(node.kind, node.dtype, node.axis, node.direction, flags) << 16 |
                            static_cast<std::uint16_t>(node.op));
        if (node.recipe) structure.push_back(bytes_of(node.recipe->routine));
        const std::uint64_t layout = number(*node.layout);
        structure.push_back(layout << 32 | node.inputs.size());
        for (const Input& input : node.inputs) {
            std::uint64_t source = 0;
            if (input.node) {
                source = static_cast<std::uint64_t>(number(*input.layout)) << 28 | (input.node->mark + 1);
            } else {
                numbers.push_back(input.number);
            }
            structure.push_back(source << 8 | bytes_of(input.dtype));
        }
    }
    for (const Node* node : nodes) sizes.push_back(node->bytes);
}

std::vector<Node*> named_readers(std::span<const Node* const> versions) {
    const std::uint64_t first = (*std::ranges::min_element(versions, {}, &Node::serial))->serial;
    Node* oldest = nullptr;
    for (Node* node = record.newest; node != nullptr && node->serial > first; node = node->older()) oldest = node;

    const std::unordered_set<const Node*> read(versions.begin(), versions.end());
    std::unordered_set<const Node*> dependent;
    std::vector<Node*> named;
    for (Node* node = oldest; node != nullptr; node = node->newer()) {
        const auto depends = [&](const Input& input) {
            const bool replaced = node->kind == NodeKind::Write && &input == node->inputs.begin();
            return dependent.contains(input.node.get()) || (!replaced && read.contains(input.node.get()));
        };
        if (std::ranges::none_of(node->inputs, depends)) continue;
        dependent.insert(node);
        if (node->names() > 0) named.push_back(node);
    }
    return named;
}

}  // namespace numfuse
