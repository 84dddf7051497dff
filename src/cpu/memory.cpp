#include "cpu/memory.h"

#include <sys/mman.h>

#include <cstdlib>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) void()
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes) void()
#endif

#include "core/layout.h"
#include "cpu/loops.h"
#include "cpu/sweeper.h"

namespace numfuse::cpu {
namespace {

constexpr std::int64_t kHugePage = 2 << 20;

/// Arrays that all start on a page boundary fight over the same cache sets, so each starts a little later.
constexpr std::int64_t kStagger = 4096 + 5 * kCacheLine;
constexpr std::int64_t kStaggers = 16;

/// A power of two, so that no class of sizes straddles it.
constexpr std::int64_t kLargestUnswept = 64 << 10;

std::byte* mapping_of(std::byte* data) { return data - reinterpret_cast<std::intptr_t>(data) % kHugePage; }
std::int64_t mapped_bytes(std::int64_t bytes) { return round_up(bytes + kStagger * kStaggers, 1 << 16); }

}  // namespace

std::byte* HostPool::allocate(std::int64_t bytes) {
    std::byte* const data = Pool::allocate(bytes);
    if (bytes > kLargestUnswept) sweeper::remove(data);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    return data;
}

void HostPool::release(std::byte* data, std::int64_t bytes) {
    // From the start of a mapping, so that its first huge page is not split.
    if (bytes > kLargestUnswept) sweeper::add(data, {bytes < kHugePage ? data : mapping_of(data), data + bytes});
    ASAN_POISON_MEMORY_REGION(data, bytes);
    Pool::release(data, bytes);
}

std::byte* HostPool::obtain(std::int64_t bytes) {
    std::byte* const data = map_or_allocate(bytes);
    if (data != nullptr) ASAN_POISON_MEMORY_REGION(data, bytes);  // An array gets just the bytes that it asks for.
    return data;
}

std::byte* HostPool::map_or_allocate(std::int64_t bytes) {
    if (bytes < kHugePage) return static_cast<std::byte*>(std::aligned_alloc(kCacheLine, round_up(bytes, kCacheLine)));

    const std::int64_t length = mapped_bytes(bytes);
    void* mapping = mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    const std::int64_t skipped = -reinterpret_cast<std::intptr_t>(mapping) & (kHugePage - 1);
    std::byte* start = static_cast<std::byte*>(mapping) + skipped;
    if (skipped > 0) munmap(mapping, skipped);
    munmap(start + length, kHugePage - skipped);
    madvise(start, length, MADV_HUGEPAGE);
    return start + mappings_++ % kStaggers * kStagger;
}

void HostPool::give_back(std::byte* data, std::int64_t bytes) {
    if (bytes > kLargestUnswept) sweeper::remove(data);
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    if (bytes < kHugePage) return std::free(data);
    munmap(mapping_of(data), mapped_bytes(bytes));
}

}  // namespace numfuse::cpu
