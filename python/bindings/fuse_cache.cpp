#include "fuse_cache.h"

#include <algorithm>

#include "core/settings.h"
#include "runtime/borrowing.h"
#include "runtime/capture.h"

namespace numfuse::np::python {
namespace {

constexpr int kMostRecordings = 8;  ///< Of one signature, for different numbers and captured values.
constexpr int kFreeRecordings = 3;

nb::object helper(const char* name) { return nb::module_::import_("numfuse._fuse").attr(name); }

nb::list list_of(Objects objects) {
    nb::list list;
    for (PyObject* object : objects) list.append(nb::handle(object));
    return list;
}

template <class Item>
void move_to_front(std::vector<Item>& items, typename std::vector<Item>::iterator item) {
    std::rotate(items.begin(), item, item + 1);
}

/// What falls out is let go of last, as that may run any code.
template <class Item>
void add_in_front(std::vector<Item>& items, Item item, int most) {
    items.insert(items.begin(), std::move(item));
    if (std::ssize(items) <= most) return;
    const Item oldest = std::move(items.back());
    items.pop_back();
}

nb::object run_as_given(nb::handle body, const Call& call) {
    return own(PyObject_Vectorcall(body.ptr(), call.positional.data(), call.positional.size(), call.keywords));
}

nb::object for_caller(nb::object result, const CallSignature& signature) {
    if (!signature.is_numpy()) return result;
    return helper("to_numpy")(result, list_of(signature.given), list_of(signature.arrays));
}

/// Runs the body on the signature's own arrays.
nb::object run_body(nb::handle body, const Call& call, const CallSignature& signature) {
    if (!signature.is_numpy()) return run_as_given(body, call);
    nb::dict keywords;
    for (Py_ssize_t i = 0; i < call.keyword_count(); ++i)
        keywords[nb::handle(call.keyword(i))] = nb::handle(call.keyword_value(i));
    return helper("call_borrowed")(body, list_of(call.positional), keywords, list_of(signature.given),
                                   list_of(signature.arrays));
}

/// Work on borrowed arrays is done when `work` ends, however it ends.
template <class Work>
nb::object deferring(const CallSignature& signature, int borrowed_slots, Work work) {
    if (!signature.is_numpy()) return work();
    Deferral deferral(std::span(signature.slots).first(borrowed_slots));
    nb::object result;
    try {
        result = work();
    } catch (...) {
        deferral.finish();
        throw;
    }
    deferral.finish();
    return for_caller(std::move(result), signature);
}

bool is_shared(const Ref<Storage>& storage) { return storage->is_shared(); }

}  // namespace

struct FusedCache::Recording {
    Recording(nb::list given, nb::handle places) : values(std::move(given)), guards(places) {}

    /// Whether the body would be given the same values, but perhaps for numbers, and would find the same state.
    [[nodiscard]] bool fits(const CallSignature& signature, bool whatever_numbers) const {
        for (int i = 0; i < signature.values.size(); ++i) {
            PyObject* value = PyList_GET_ITEM(values.ptr(), i);
            if (!is_same_value(signature.values[i], value) && !(whatever_numbers && is_number(value))) return false;
        }
        return guards.hold() && (!signature.is_numpy() || guards.allow_borrowing(signature.slots));
    }

    /// Whether the arguments are captured arrays just where they were.
    [[nodiscard]] bool aliases_alike(const Replay::Slots& arguments) const {
        return std::ranges::all_of(captured, [&](const std::pair<int, Storage*>& one) {
            const auto slot = std::ranges::find(arguments, one.second, &Ref<Storage>::get) - arguments.begin();
            return slot == std::min(one.first, arguments.size()) && !one.second->is_shared();
        });
    }

    /// Adds the captured storages to the signature's, if the replay holds for them all.
    bool complete(CallSignature& signature) const {
        Replay::Slots& slots = signature.slots;
        if (!aliases_alike(slots)) return false;
        const int arguments = slots.size();
        for (const auto& [slot, storage] : captured) {
            if (slot == slots.size()) slots.push_back(Ref<Storage>(storage));
        }
        if (replay->accepts(slots)) return true;
        slots.resize(arguments);
        return false;
    }

    nb::list values;
    Guards guards;
    std::vector<std::pair<int, Storage*>> captured;  ///< With their slots. The guards keep them alive.
    std::unique_ptr<Replay> replay;                  ///< Null if the body must be run.
    ResultRecipe result;
    bool is_repaid = false;
};

struct FusedCache::Entry {
    CallSignature::Key key;
    std::vector<std::shared_ptr<Recording>> recordings;
    Backoff backoff{kFreeRecordings};
};

nb::object FusedCache::call(nb::handle body, const Call& call) {
    CallSignature signature(call);
    const auto run_plainly = [&] {
        nb::object result = run_as_given(body, call);
        return signature.is_numpy() ? helper("to_numpy")(result, nb::list(), nb::list()) : result;
    };
    const bool is_watched = Capture::active() != nullptr || Tape::any_listening() || float_check != nullptr;
    if (is_watched || !settings().lazy || !signature.is_whole) return run_plainly();
    signature.describe_arrays();
    if (!signature.is_numpy() && std::ranges::any_of(signature.slots, is_shared)) return run_plainly();

    std::shared_ptr<Entry> entry = find(signature);
    if (entry) {
        auto& recordings = entry->recordings;
        const auto found = std::ranges::find_if(recordings, [&](const auto& one) {
            return one->replay && one->fits(signature, false) && one->complete(signature);
        });
        if (found != recordings.end()) {
            // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a finaliser may call again, and evict it
            const std::shared_ptr<Recording> recording = *found;
            move_to_front(recordings, found);
            if (!std::exchange(recording->is_repaid, true)) {
                entry->backoff.repay();
                backoff_.repay();
            }
            recording->replay->run(signature.slots);
            return for_caller(recording->result.make(signature), signature);
        }
    }

    if (!(entry && entry->backoff.is_waiting()) && !backoff_.is_waiting()) {
        if (!entry) entry = add(signature);
        entry->backoff.spend();
        backoff_.spend();
        if (nb::object result = record(body, call, signature, *entry)) return result;
    } else if (entry && signature.is_numpy()) {
        if (std::ranges::any_of(entry->recordings, [&](const auto& one) { return one->fits(signature, true); }))
            return deferring(signature, signature.slots.size(), [&] { return run_body(body, call, signature); });
    }
    return run_plainly();
}

/// Runs the body, and keeps what it did if that can be repeated. Null, without running it, if that is sure to fail.
nb::object FusedCache::record(nb::handle body, const Call& call, CallSignature& signature, Entry& entry) {
    const nb::list values = list_of(signature.values);
    const nb::object places = helper("watch")(body, values);
    if (places.is_none()) return {};
    const auto recording = std::make_shared<Recording>(values, places);
    if (!recording->fits(signature, false)) return {};

    Replay::Slots& slots = signature.slots;
    const int argument_slots = slots.size();
    for (PyObject* array : recording->guards.arrays()) {
        const Ref<Storage>& storage = peek(array).storage;
        const auto slot = static_cast<int>(std::ranges::find(slots, storage) - slots.begin());
        if (slot == slots.size()) slots.push_back(storage);
        recording->captured.emplace_back(slot, storage.get());
    }

    return deferring(signature, argument_slots, [&] {
        const std::vector<Py_ssize_t> references = ResultRecipe::count_references(signature);
        Capture capture(slots);
        nb::object result = run_body(body, call, signature);
        if (Capture::active() == &capture && signature.still_describes(call) && recording->guards.hold()) {
            ResultRecipe::Needs needs;
            if (auto recipe = ResultRecipe::of(result, signature, recording->guards, references, needs)) {
                recording->result = std::move(*recipe);
                recording->replay = capture.finish(needs.made, needs.named);
            }
        }
        // One that failed still tells when NumPy's arrays may be borrowed.
        if (recording->replay || (signature.is_numpy() && recording->guards.hold()))
            add_in_front(entry.recordings, recording, kMostRecordings);
        return result;
    });
}

std::shared_ptr<FusedCache::Entry> FusedCache::find(const CallSignature& signature) {
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == signature.key; });
    if (found == entries_.end()) return nullptr;
    move_to_front(entries_, found);
    return entries_.front();
}

std::shared_ptr<FusedCache::Entry> FusedCache::add(const CallSignature& signature) {
    auto entry = std::make_shared<Entry>();
    entry->key = signature.key;
    add_in_front(entries_, entry, kMostEntries);
    return entry;
}

int FusedCache::traverse(visitproc visit, void* arg) const {
    for (const auto& entry : entries_) {
        for (const auto& recording : entry->recordings) {
            Py_VISIT(recording->values.ptr());
            if (const int status = recording->guards.traverse(visit, arg); status != 0) return status;
            if (const int status = recording->result.traverse(visit, arg); status != 0) return status;
        }
    }
    return 0;
}

}  // namespace numfuse::np::python
