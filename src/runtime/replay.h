#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "graph/storage.h"
#include "runtime/capture.h"
#include "runtime/launcher.h"
#include "runtime/report.h"

namespace numfuse {

/// Runs the kernels of a captured plan on other storages, without making the nodes again.
///
/// Storages are given by their slots: the inputs come first, then the results.
class Replay {
  public:
    using Slots = SmallVector<Ref<Storage>, 8>;

    /// How a snapshot meets the storages.
    struct Boundary {
        int input_count = 0;
        std::vector<Ref<Node>> constants;
        std::vector<BoundsCondition> conditions;
        std::vector<std::pair<int, std::uint64_t>> first_versions;  ///< Of the inputs that were used, by serial.
        std::vector<std::pair<int, Node*>> last_versions;           ///< Of those written, then of each result.
    };

    /// A computed node that is neither a first version nor a constant is taken to be an empty array.
    Replay(const Snapshot& snapshot, std::vector<Kernel> kernels, Boundary boundary);

    /// Whether the inputs that are indices have the bounds that they had. Finding out may compute them.
    [[nodiscard]] bool accepts(const Slots& slots) const;

    /// Updates the inputs, which must have the captured sizes and devices, and appends the results. All memory is
    /// allocated before anything changes.
    void run(Slots& slots);

  private:
    /// The memory that a node lies in, which it may have taken over from others.
    struct Home {
        enum class Kind : std::uint8_t { Constant, Input, Block };
        Kind kind = Kind::Block;
        int index = 0;
        std::int64_t offset = 0;
    };
    struct Input {
        int slot;
        bool overwritten = false;
    };
    struct Output {
        int slot;
        Home home;
    };
    struct Series {
        std::vector<std::byte*> addresses;
        std::unique_ptr<LaunchSeries> launches;  ///< Null until the addresses come a second time.
    };

    void place_computed(const Snapshot& snapshot, const Boundary& boundary);
    void place_pending(const Snapshot& snapshot);
    Home add_block(std::int64_t bytes);
    void prepare();
    void launch();
    void launch_each();
    bool launch_as_one();

    Device device_;
    Backend* backend_ = nullptr;
    int input_count_;
    int pending_;
    std::vector<Kernel> kernels_;
    std::vector<Stop> stops_;  ///< Once an input has changed, the replay must go on to its end.
    std::vector<KernelReport> reports_;
    std::vector<Ref<Node>> constants_;
    std::vector<BoundsCondition> conditions_;
    std::vector<Input> inputs_;
    std::vector<std::int64_t> block_bytes_;
    std::vector<std::pair<int, Home>> homes_;  ///< Of the nodes that are ever in memory.
    std::vector<Output> outputs_;
    std::vector<Node*> versions_;
    Launcher launcher_;
    int launch_count_ = 0;
    bool is_series_ = false;
    std::vector<Series> series_;  ///< The most recent first.
};

}  // namespace numfuse
