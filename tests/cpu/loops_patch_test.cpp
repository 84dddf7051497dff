#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "core/text.h"
#include "each_isa.h"

namespace numfuse::cpu {
namespace {

NUMFUSE_FOR_EACH_ISA(PatchLoops);

/// Memory between two pages that may not be touched.
class Fenced {
  public:
    Fenced() : pages_(static_cast<std::byte*>(mmap(nullptr, kAll, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
        mprotect(pages_ + kFence, kAll - 2 * kFence, PROT_READ | PROT_WRITE);
    }
    Fenced(const Fenced&) = delete;
    Fenced& operator=(const Fenced&) = delete;
    ~Fenced() { munmap(pages_, kAll); }

    /// A copy of the bytes that touches one of the fences.
    [[nodiscard]] std::span<std::byte> place(const Bytes& bytes, bool at_end) const {
        std::byte* const first = at_end ? pages_ + kAll - kFence - bytes.size() : pages_ + kFence;
        std::ranges::copy(bytes, first);
        return {first, bytes.size()};
    }

  private:
    static constexpr std::size_t kFence = 1 << 16;
    static constexpr std::size_t kAll = 1 << 24;
    std::byte* pages_;
};

/// Patches that reach each fast path and its edges.
std::vector<Patch> patches(std::int64_t size) {
    std::vector<Patch> all{{3, 9000, 18001 * size, 2 * size}, {90, 100, size, 600 * size}};
    for (const std::int64_t rows : {1, 2, 3, 4, 17, 40}) {
        for (const std::int64_t columns : {1, 2, 3, 4, 5, 8, 16, 37, 64}) {
            for (const std::int64_t step : {0 * size, size, -size, 2 * size, 3 * size, 4 * size, -7 * size, size + 1}) {
                const std::int64_t row = columns * std::abs(step);
                for (const std::int64_t pitch : {0 * size, row, row + size, -row - size - 1}) {
                    all.push_back({rows, columns, pitch, step});
                }
            }
            for (const std::int64_t step : {rows * size, (rows + 3) * size + 1, -rows * size}) {
                all.push_back({rows, columns, size, step});
            }
        }
    }
    return all;
}

/// Where a patch's elements lie in the bytes that it spans.
struct Places {
    Places(const Patch& patch, int size) {
        for (std::int64_t row = 0; row < patch.rows; ++row) {
            for (std::int64_t column = 0; column < patch.columns; ++column) {
                offsets.push_back(row * patch.row_stride + column * patch.column_stride);
            }
        }
        const auto [lowest, highest] = std::ranges::minmax(offsets);
        for (std::int64_t& offset : offsets) offset -= lowest;
        bytes = highest - lowest + size;
    }

    std::vector<std::int64_t> offsets;
    std::int64_t bytes;
};

/// Random elements of any dtype, but for float16's NaNs, whose payloads may change.
Bytes random_memory(std::int64_t count, std::mt19937& random) {
    Bytes bytes = random_bytes(count, random);
    for (std::byte& byte : bytes) byte &= std::byte{0xfb};
    return bytes;
}

Bytes in_register(const Bytes& memory, const Places& places, DType dtype) {
    Bytes elements;
    for (const std::int64_t offset : places.offsets) {
        Value value;
        std::memcpy(value.bytes.data(), &memory[offset], itemsize(dtype));
        if (dtype == DType::Float16) value = cast(value, dtype, DType::Float32);
        elements.insert(elements.end(), value.bytes.begin(), value.bytes.begin() + register_size(dtype));
    }
    return elements;
}

std::string describe(const Patch& patch, DType dtype) {
    return text(info(dtype).name, " ", patch.rows, " x ", patch.columns, " by ", patch.row_stride, ", ",
                patch.column_stride);
}

constexpr DType kOneOfEachSize[] = {DType::UInt8,   DType::Int16,   DType::Float16,
                                    DType::Float32, DType::Float64, DType::Complex128};

TEST_P(PatchLoops, GatherReadsExactlyThePatch) {
    const Fenced source;
    const Fenced target;
    for (const DType dtype : kOneOfEachSize) {
        for (const Patch& patch : patches(itemsize(dtype))) {
            const Places places(patch, itemsize(dtype));
            const Bytes memory = random_memory(places.bytes, random);
            const Bytes expected = in_register(memory, places, dtype);
            for (const bool at_end : {false, true}) {
                const std::span<std::byte> to = target.place(Bytes(expected.size()), at_end);
                loops.gather(dtype)(to.data(), &source.place(memory, at_end)[places.offsets[0]], patch);
                ASSERT_TRUE(std::ranges::equal(to, expected)) << describe(patch, dtype);
            }
        }
    }
}

TEST_P(PatchLoops, ScatterWritesExactlyThePatch) {
    const Fenced source;
    const Fenced target;
    for (const DType dtype : kOneOfEachSize) {
        for (const Patch& patch : patches(itemsize(dtype))) {
            const Places places(patch, itemsize(dtype));
            const Bytes memory = random_memory(places.bytes, random);
            const Bytes before(memory.size(), std::byte{0xff});
            Bytes expected = before;
            for (const std::int64_t at : places.offsets) std::memcpy(&expected[at], &memory[at], itemsize(dtype));
            for (const bool at_end : {false, true}) {
                const std::span<std::byte> to = target.place(before, at_end);
                const std::span<std::byte> from = source.place(in_register(memory, places, dtype), at_end);
                loops.scatter(dtype)(&to[places.offsets[0]], patch, from.data());
                ASSERT_TRUE(std::ranges::equal(to, expected)) << describe(patch, dtype);
            }
        }
    }
}

TEST_P(PatchLoops, StreamCopiesAtAnyAlignment) {
    const Bytes from = random_bytes(400, random);
    for (int offset = 0; offset < 70; ++offset) {
        for (const int count : {0, 1, 63, 64, 65, 128, 300}) {
            Bytes to(from.size());
            Bytes expected = to;
            std::copy_n(&from[1], count, &expected[offset]);
            loops.stream(&to[offset], &from[1], count);
            loops.fence();
            ASSERT_TRUE(to == expected) << offset << " " << count;
        }
    }
}

}  // namespace
}  // namespace numfuse::cpu
