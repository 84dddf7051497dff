#include "graph/node.h"

#include <utility>

namespace numfuse {

Node::Node(NodeKind pending, Device on, DType type, LayoutRef dense, std::int64_t size_in_bytes)
    : kind(pending),
      dtype(type),
      device(on),
      serial(record.next_serial++),
      bytes(size_in_bytes),
      layout(std::move(dense)),
      older_(std::exchange(record.newest, this)) {
    if (older_ != nullptr) older_->newer_ = this;
    ++record.size;
}

Node::Node(Device on, Buffer computed, std::int64_t size_in_bytes)
    : kind(NodeKind::Data),
      device(on),
      serial(record.next_serial++),
      bytes(size_in_bytes < 0 ? computed.bytes() : size_in_bytes),
      buffer(std::move(computed)) {
    count_bytes(+1);
}

Node::~Node() {
    count_bytes(-1);
    if (is_pending()) leave_record();
}

bool Node::is_generated() const {
    return is_pending() && std::ranges::none_of(inputs, [](const Input& input) { return bool(input.node); });
}

void Node::add_names(int count) {
    count_bytes(-1);
    names_ += count;
    count_bytes(+1);
}

void Node::become_data(Buffer computed) {
    count_bytes(-1);
    kind = NodeKind::Data;
    buffer = std::move(computed);
    count_bytes(+1);
    leave_record();
    inputs.clear();
}

IndexFacts& Node::index_facts() {
    if (!facts) facts = std::make_unique<IndexFacts>();
    return *facts;
}

void Node::count_bytes(int sign) const {
    // Pending nodes may be far larger than any memory, and their total must not overflow.
    constexpr std::int64_t kMostCounted = std::int64_t{1} << 40;
    if (is_pending() && names_ > 0) record.awaited_bytes += sign * std::min(bytes, kMostCounted);
    if (!is_pending() && names_ == 0) record.kept_bytes += sign * bytes;
}

void Node::leave_record() {
    (newer_ != nullptr ? newer_->older_ : record.newest) = older_;
    if (older_ != nullptr) older_->newer_ = newer_;
    --record.size;

    // Inputs that die with it wait in a chain of their own, so that a long record does not recurse.
    static Node* dying = nullptr;
    static bool draining = false;
    for (Input& input : inputs) {
        if (input.node && input.node->references() == 1 && input.node->is_pending()) {
            Node* const last = input.node.release();
            last->next_dying_ = std::exchange(dying, last);
        }
        input.node = {};
    }
    if (std::exchange(draining, true)) return;
    while (dying != nullptr) Ref<Node>::adopt(std::exchange(dying, dying->next_dying_));
    draining = false;
}

}  // namespace numfuse
