#include "numfuse/fuse.h"

#include <algorithm>
#include <memory>

#include "api/bridge.h"
#include "core/settings.h"
#include "runtime/backoff.h"
#include "runtime/borrowing.h"
#include "runtime/replay.h"

namespace numfuse::api {
namespace {

using v1::detail::Groups;
using Body = std::function<Groups(const Groups&)>;

constexpr int kMostSignatures = 64;
constexpr int kMostRecordings = 8;  ///< Of one signature, for index arrays with different bounds.
constexpr int kFreeRecordings = 3;

template <class Items, class Item>
int position_in(const Items& items, const Item& item) {
    return static_cast<int>(std::ranges::find(items, item) - items.begin());
}

/// The storages of a call's arguments, and all that a replay depends on besides their values.
struct Signature {
    using Key = SmallVector<std::int64_t, 64>;

    explicit Signature(const Groups& arguments) {
        const Settings& now = settings();
        key.push_back(now.device.gpu * 4 + int{now.deterministic} * 2 + int{now.fast_math});
        for (const v1::Arrays& group : arguments) {
            key.push_back(std::ssize(group));
            for (const v1::Array& argument : group) add(unwrap(argument));
        }
    }

    void add(const np::Array& array) {
        const int slot = position_in(slots, array.storage);
        if (slot == slots.size()) {
            slots.push_back(array.storage);
            if (array.storage->is_shared()) borrowed.push_back(array.storage);
        }
        key.push_back(std::int64_t{slot} << 32 | array.rank() << 24 | static_cast<int>(array.dtype) << 16 |
                      (array.device().gpu + 1) << 2 | int{array.storage->is_shared()} << 1 | int{array.writeable});
        key.push_back(array.storage->bytes());
        key.push_back(array.layout->offset);
        for (const std::int64_t extent : array.shape()) key.push_back(extent);
        for (const std::int64_t stride : array.layout->strides) key.push_back(stride);
    }

    /// The planner cannot see that two storages are the same memory. One that is deferred has a call around this one.
    [[nodiscard]] bool can_defer() const {
        std::vector<std::pair<std::uintptr_t, std::int64_t>> spans;
        for (const Ref<Storage>& storage : borrowed) {
            if (Deferral::covers(*storage)) return false;
            spans.emplace_back(reinterpret_cast<std::uintptr_t>(storage->version()->buffer.data()), storage->bytes());
        }
        std::ranges::sort(spans);
        const auto overlap = [](const auto& low, const auto& high) { return low.first + low.second > high.first; };
        return std::ranges::adjacent_find(spans, overlap) == spans.end();
    }

    Key key;
    Replay::Slots slots;
    std::vector<Ref<Storage>> borrowed;
};

/// Lets work on borrowed arrays wait, and so fuse, until `work` ends, however it ends.
template <class Work>
Groups deferring(const Signature& signature, Work work) {
    Deferral deferral(signature.borrowed);
    Groups results;
    try {
        results = work();
    } catch (...) {
        deferral.finish();
        throw;
    }
    deferral.finish();
    return results;
}

/// One call of the body, which can be made again on other storages.
class Recording {
  public:
    /// Null if the call cannot be repeated.
    static std::unique_ptr<Recording> of(Capture& capture, const Replay::Slots& inputs, const Groups& results) {
        if (Capture::active() != &capture) return nullptr;
        auto recording = std::make_unique<Recording>();
        std::vector<Storage*> made;
        std::vector<Storage*> named;
        for (const v1::Arrays& group : results) {
            std::vector<Result>& forms = recording->results_.emplace_back();
            for (const v1::Array& result : group) {
                if (Access::handle(result) == nullptr) return nullptr;
                const np::Array& array = unwrap(result);
                Storage* const storage = array.storage.get();
                int slot = position_in(inputs, array.storage);
                if (slot == inputs.size()) slot += position_in(made, storage);
                if (slot == inputs.size() + std::ssize(made)) made.push_back(storage);
                named.push_back(storage);
                forms.push_back({slot, array.layout, array.dtype, array.writeable});
            }
        }
        recording->replay_ = capture.finish(made, named);
        return recording->replay_ ? std::move(recording) : nullptr;
    }

    [[nodiscard]] bool accepts(const Replay::Slots& slots) const { return replay_->accepts(slots); }

    Groups replay(Replay::Slots& slots) {
        replay_->run(slots);
        Groups results(results_.size());
        for (std::size_t i = 0; i < results.size(); ++i) {
            for (const auto& [slot, layout, dtype, writeable] : results_[i])
                results[i].push_back(wrap(np::Array{{slots[slot], layout, dtype}, writeable}));
        }
        return results;
    }

    bool is_repaid = false;

  private:
    struct Result {
        int slot;
        LayoutRef layout;
        DType dtype;
        bool writeable;
    };

    std::unique_ptr<Replay> replay_;
    std::vector<std::vector<Result>> results_;
};

/// For its life, the handles that exist already are not the body's own.
class Fence {
  public:
    Fence() : outer_(std::exchange(first_own_handle, v1::detail::Handle::next_serial)) {}
    Fence(const Fence&) = delete;
    Fence& operator=(const Fence&) = delete;
    ~Fence() { first_own_handle = outer_; }

  private:
    std::uint64_t outer_;
};

template <class Item>
void add_in_front(std::vector<Item>& items, Item item, int most) {
    items.insert(items.begin(), std::move(item));
    if (std::ssize(items) > most) items.pop_back();
}

/// A body, and the recordings of its latest signatures.
class Fused {
  public:
    explicit Fused(Body body) : body_(std::move(body)) {}
    Fused(const Fused&) = delete;
    Fused& operator=(const Fused&) = delete;
    ~Fused() {
        const Lock lock;
        entries_.clear();
    }

    Groups call(const Groups& arguments) {
        Signature signature(arguments);
        const bool is_watched = Capture::active() != nullptr || Tape::any_listening();
        if (is_watched || !settings().lazy || !signature.can_defer()) return run(arguments);

        const std::shared_ptr<Entry> entry = entry_for(signature.key);
        for (const std::unique_ptr<Recording>& recording : entry->recordings) {
            if (!recording->accepts(signature.slots)) continue;
            if (!std::exchange(recording->is_repaid, true)) {
                entry->backoff.repay();
                backoff_.repay();
            }
            return recording->replay(signature.slots);
        }
        const bool records = !entry->backoff.is_waiting() && !backoff_.is_waiting();
        return deferring(signature, [&] { return records ? record(arguments, signature, *entry) : run(arguments); });
    }

  private:
    struct Entry {
        Signature::Key key;
        std::vector<std::unique_ptr<Recording>> recordings;
        Backoff backoff{kFreeRecordings};
    };

    [[nodiscard]] Groups run(const Groups& arguments) const {
        return unlocked([&] { return body_(arguments); });
    }

    Groups record(const Groups& arguments, const Signature& signature, Entry& entry) {
        entry.backoff.spend();
        backoff_.spend();
        const Fence fence;
        const Groups own(arguments.begin(), arguments.end());
        Capture capture(signature.slots);
        Groups results = run(own);
        if (auto recording = Recording::of(capture, signature.slots, results))
            add_in_front(entry.recordings, std::move(recording), kMostRecordings);
        return results;
    }

    std::shared_ptr<Entry> entry_for(const Signature::Key& key) {
        const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
        if (found != entries_.end()) {
            std::rotate(entries_.begin(), found, found + 1);
        } else {
            add_in_front(entries_, std::make_shared<Entry>(Entry{key}), kMostSignatures);
        }
        return entries_.front();
    }

    Body body_;
    // The most recent first. They are shared, since other calls may evict one while its body runs.
    std::vector<std::shared_ptr<Entry>> entries_;
    Backoff backoff_{kMostSignatures};
};

}  // namespace
}  // namespace numfuse::api

namespace numfuse::v1::detail {

std::function<Groups(const Groups&)> fuse_groups(std::function<Groups(const Groups&)> body) {
    return [fused = std::make_shared<api::Fused>(std::move(body))](const Groups& arguments) {
        return locked([&] { return fused->call(arguments); });
    };
}

}  // namespace numfuse::v1::detail
