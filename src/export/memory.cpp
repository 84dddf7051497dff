#include "export/memory.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "core/text.h"
#include "runtime/devices.h"

namespace numfuse::aot {
namespace {

constexpr std::int64_t kAlignment = 64;

}  // namespace

int Memory::add_block(std::int64_t bytes) {
    blocks_.push_back({.bytes = round_up(bytes, kAlignment)});
    return static_cast<int>(blocks_.size()) - 1;
}

int Memory::add_constant(const Node& node) {
    blocks_.push_back({.address = {Address::Space::Weights}, .constant = &node});
    return static_cast<int>(blocks_.size()) - 1;
}

int Memory::add_weights(std::span<const std::byte> bytes, const std::string& form) {
    blocks_.push_back({.address = {Address::Space::Weights, 0, append(bytes, form)}});
    return static_cast<int>(blocks_.size()) - 1;
}

void Memory::assign(int block, Address::Space space, int index) { blocks_[block].address = {space, index}; }

std::vector<std::byte> Memory::constant(int block) const {
    const Node* const node = blocks_[block].constant;
    if (node == nullptr) return {};
    std::vector<std::byte> bytes(node->bytes);
    backend(node->device).download(bytes.data(), node->buffer.data(), node->bytes);
    return bytes;
}

std::int64_t Memory::append(std::span<const std::byte> bytes, const std::string& form) {
    const std::string_view content(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const std::string key = text(form, ' ', bytes.size(), ' ', std::hash<std::string_view>()(content));
    for (auto [same, end] = offsets_.equal_range(key); same != end; ++same) {
        if (std::memcmp(weights.data() + same->second, bytes.data(), bytes.size()) == 0) return same->second;
    }
    const std::int64_t offset = std::ssize(weights);
    weights.insert(weights.end(), bytes.begin(), bytes.end());
    weights.resize(round_up(std::ssize(weights), kAlignment));
    offsets_.emplace(key, offset);
    return offset;
}

void Memory::use(int block, int step) {
    Block& used = blocks_[block];
    if (used.first_step < 0) {
        used.first_step = step;
        if (used.constant != nullptr) used.address.offset = append(constant(block), "plain");
    }
    used.last_step = step;
}

/// The largest blocks choose first, and each takes the lowest gap that fits it.
std::int64_t Memory::plan_arena() {
    std::vector<Block*> waiting;
    for (Block& block : blocks_) {
        if (block.address.space == Address::Space::Arena && block.first_step >= 0) waiting.push_back(&block);
    }
    std::ranges::stable_sort(waiting, std::greater(), &Block::bytes);

    const auto offset_of = [](const Block* block) { return block->address.offset; };
    std::vector<const Block*> placed;  // By their offsets.
    std::int64_t size = 0;
    for (Block* block : waiting) {
        std::int64_t offset = 0;
        for (const Block* other : placed) {
            if (other->last_step < block->first_step || other->first_step > block->last_step) continue;
            if (offset + block->bytes <= offset_of(other)) break;
            offset = std::max(offset, offset_of(other) + other->bytes);
        }
        block->address.offset = offset;
        placed.insert(std::ranges::upper_bound(placed, offset, {}, offset_of), block);
        size = std::max(size, offset + block->bytes);
    }
    return size;
}

Address Memory::address(Location location) const {
    Address address = blocks_[location.block].address;
    address.offset += location.offset;
    return address;
}

}  // namespace numfuse::aot
