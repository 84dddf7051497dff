#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "runtime/dispatch.h"

namespace numfuse {

/// Records a function of arguments whose values will be known only later, in another program.
///
/// Work that depends on an argument stays pending, and any attempt to run it is an error. All other work is on
/// constants, and runs when it is asked for.
class Trace : Tape {
  public:
    /// A test of indices that could not be made at the call.
    struct IndexCheck {
        Ref<Node> least;
        Ref<Node> greatest;
        int axis;
        std::int64_t extent;
    };

    Trace();
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;
    ~Trace() override;

    /// At most one is under way.
    static Trace* active() { return active_; }

    /// A new argument in C order. Work that outlives the trace finds the example's values in it.
    View add_argument(const View& example);
    [[nodiscard]] const std::vector<Ref<Node>>& arguments() const { return arguments_; }
    /// The positions of the arguments that the node depends on, in order.
    [[nodiscard]] std::vector<int> arguments_behind(const Node& node) const;

    /// Throws if an argument is among these nodes, which are about to be computed.
    void refuse_arguments(std::span<Node* const> nodes) const;
    /// Lets a node that reads shared memory wait, by giving it copies of what it reads.
    static void copy_inputs(Node& node);

    /// Leaves it to the other program to test that the int64 `indices` fit an axis, from its start or from its end.
    /// False if they can be tested now, or none could fit.
    bool check_later(const View& indices, int axis, std::int64_t extent);
    [[nodiscard]] const std::vector<IndexCheck>& checks() const { return checks_; }

    /// Whether an array that was there before the trace, and still is, has been written.
    [[nodiscard]] bool has_written_outside() const;

  private:
    void hear(const Primitive& primitive, const View& result) override;

    static inline Trace* active_ = nullptr;

    std::vector<Ref<Node>> arguments_;
    std::vector<IndexCheck> checks_;
    std::unordered_set<const Storage*> made_;
    std::vector<Ref<Storage>> written_;  ///< Of those that it did not see made.
    bool was_lazy_;
    std::int64_t most_direct_;
};

}  // namespace numfuse
