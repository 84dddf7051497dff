#include "runtime/evaluate.h"

#include <algorithm>

#include "core/error.h"
#include "graph/recording.h"
#include "runtime/capture.h"
#include "runtime/execute.h"

namespace numfuse {
namespace {

/// Moves those on the first one's device to the end, and gives them.
std::span<Node*> gather_one_device(std::vector<Node*>& versions) {
    const Device device = versions.front()->device;
    const auto is_elsewhere = [device](const Node* node) { return node->device != device; };
    if (std::ranges::none_of(versions, is_elsewhere)) return versions;
    return {std::stable_partition(versions.begin(), versions.end(), is_elsewhere), versions.end()};
}

std::vector<Node*> pending_versions(std::span<const View> arrays) {
    std::vector<Node*> versions;
    versions.reserve(arrays.size());
    for (const View& array : arrays) {
        if (array.storage->version()->is_pending()) versions.push_back(array.storage->version().get());
    }
    return versions;
}

/// False if memory ran out.
bool try_to_evaluate(std::vector<Node*> versions) {
    try {
        evaluate(std::move(versions));
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Memory) throw;
        return false;
    }
}

}  // namespace

void evaluate(std::span<const View> arrays) { evaluate(pending_versions(arrays)); }

void evaluate(std::vector<Node*> versions) {
    Capture::abandon();
    std::erase_if(versions, [](const Node* node) { return !node->is_pending(); });
    while (!versions.empty()) {
        const std::span<Node*> outputs = gather_one_device(versions);
        execute(outputs);
        versions.resize(versions.size() - outputs.size());
    }
}

void evaluate(const Storage& storage) {
    Capture::abandon();
    Node* const version = storage.version().get();
    if (version->is_pending()) execute({&version, 1});
}

void settle(Storage& storage) {
    Capture::abandon();
    Node* const version = storage.version().get();
    if (version->references() == 1 && !version->is_pending()) return version->facts.reset();
    if (version->references() > 1) {
        const Node* const read = version;
        std::vector<Node*> outputs = named_readers({&read, 1});
        outputs.push_back(version);
        evaluate(std::move(outputs));
    }
    evaluate(storage);
    version->facts.reset();
    if (version->references() == 1 || storage.is_shared() || storage.bytes() == 0) return;

    // Something outside the record, such as a tape, holds this version, so the storage moves on to a copy.
    const View bytes{Ref<Storage>(&storage), dense_layout({storage.bytes()}, 1), DType::UInt8};
    storage.set_version(record_write(bytes, bytes));
    evaluate(storage);
}

void evaluate_record() {
    Capture::abandon();
    // Arrays that are made of nothing stay pending, until they are so many that walking past them takes longer.
    constexpr int kCrowded = 1 << 15;
    constexpr std::int64_t kSmall = 1 << 20;
    std::vector<Node*> named;
    for (Node* node = record.newest; node != nullptr; node = node->older()) {
        const bool stays = node->is_generated() && (record.size < kCrowded || node->bytes > kSmall);
        if (node->names() > 0 && !stays) named.push_back(node);
    }
    if (try_to_evaluate(named)) return;
    // One array that is too large must not stop the others. It raises when it is asked for.
    std::ranges::reverse(named);
    for (Node* node : named) try_to_evaluate({node});
}

std::vector<std::vector<Node*>> pending_by_device(std::span<const View> arrays) {
    std::vector<std::vector<Node*>> lists;
    for (std::vector<Node*> versions = pending_versions(arrays); !versions.empty();) {
        const std::span<Node*> outputs = gather_one_device(versions);
        lists.emplace_back(outputs.begin(), outputs.end());
        versions.resize(versions.size() - outputs.size());
    }
    return lists;
}

}  // namespace numfuse
