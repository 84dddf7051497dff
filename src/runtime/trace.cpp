#include "runtime/trace.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/settings.h"
#include "runtime/devices.h"
#include "runtime/direct.h"
#include "runtime/evaluate.h"

namespace numfuse {
namespace {

const View* target_of(const Primitive& primitive) {
    if (const auto* assign = std::get_if<primitive::Assign>(&primitive)) return assign->target;
    const auto* scatter = std::get_if<primitive::Scatter>(&primitive);
    return scatter != nullptr ? scatter->target : nullptr;
}

View copy_in_c_order(const View& array) {
    const std::array operands{Operand::of(array)};
    return dispatch(primitive::Map{Op::cast, array.device(), array.dtype,
                                   dense_layout(array.shape(), itemsize(array.dtype)), operands});
}

}  // namespace

Trace::Trace() : was_lazy_(settings().lazy), most_direct_(direct::most_elements) {
    if (active_ != nullptr) fail(ErrorKind::Value, "cannot export a function while another is being exported");
    Capture::abandon();
    active_ = this;
    settings().lazy = true;
    direct::most_elements = 0;  // A write at the call would first run the readers of its target.
}

Trace::~Trace() {
    active_ = nullptr;
    settings().lazy = was_lazy_;
    direct::most_elements = most_direct_;
}

View Trace::add_argument(const View& example) {
    evaluate(*example.storage);
    // Twice, as `read_element` sees through one copy.
    View argument = copy_in_c_order(copy_in_c_order(example));
    arguments_.push_back(argument.storage->version());
    return argument;
}

std::vector<int> Trace::arguments_behind(const Node& node) const {
    std::unordered_set<const Node*> seen{&node};
    for (std::vector<const Node*> open{&node}; !open.empty();) {
        const Node* const next = open.back();
        open.pop_back();
        for (const Input& input : next->inputs) {
            if (input.node && seen.insert(input.node.get()).second) open.push_back(input.node.get());
        }
    }
    std::vector<int> positions;
    for (int i = 0; i < std::ssize(arguments_); ++i) {
        if (arguments_[i]->is_pending() && seen.contains(arguments_[i].get())) positions.push_back(i);
    }
    return positions;
}

void Trace::refuse_arguments(std::span<Node* const> nodes) const {
    for (const Ref<Node>& argument : arguments_) {
        if (!argument->is_pending() || std::ranges::find(nodes, argument.get()) == nodes.end()) continue;
        fail(ErrorKind::Value,
             "cannot export code that looks at values which depend on its inputs. Branching on them, printing them, "
             "taking a size from them (as a mask does) and calling NumPy on them all do");
    }
}

void Trace::copy_inputs(Node& node) {
    for (Input& input : node.inputs) {
        if (!input.node || input.node->is_pending()) continue;
        Buffer copy(backend(kCpu).allocator(), input.node->bytes);
        std::copy_n(input.node->buffer.data(), input.node->bytes, copy.data());
        input.node = Ref<Node>::make(kCpu, std::move(copy), input.node->bytes);
    }
}

bool Trace::check_later(const View& indices, int axis, std::int64_t extent) {
    if (extent == 0 || indices.size() == 0 || arguments_behind(*indices.storage->version()).empty()) return false;
    const auto extreme = [&](Op op) {
        const View result = dispatch(primitive::Reduce{op, &indices, ~AxisMask{0}});
        return result.storage->version();
    };
    checks_.push_back({extreme(Op::minimum), extreme(Op::maximum), axis, extent});
    return true;
}

bool Trace::has_written_outside() const {
    return std::ranges::any_of(written_, [](const Ref<Storage>& storage) { return storage->references() > 1; });
}

void Trace::hear(const Primitive& primitive, const View& result) {
    if (result.storage) made_.insert(result.storage.get());
    if (const View* target = target_of(primitive)) {
        if (made_.insert(target->storage.get()).second) written_.push_back(target->storage);
    }
    // Whatever this process left in the memory must not end up among the constants.
    if (std::holds_alternative<primitive::Empty>(primitive) && result.size() > 0) {
        const std::vector<std::byte> zeros(result.storage->bytes());
        backend(result.device()).upload(direct::memory(result), zeros.data(), std::ssize(zeros));
    }
}

}  // namespace numfuse
