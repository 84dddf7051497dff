#pragma once

#include <cstdint>

#include "export/support/files.h"

namespace numfuse::support {

/// The start of a file of weights. Its numbers are little-endian.
struct WeightsHeader {
    char magic[8];
    std::uint64_t version;
    std::uint64_t layout;    ///< A hash of the code that the weights belong to.
    std::uint64_t bytes;     ///< That follow; a multiple of 64.
    std::uint64_t checksum;  ///< Word i of those times 2i + 1, all summed.
    std::uint64_t unused[3];
};

/// Some weights are offsets into others, so a file that is not exactly right is refused.
static inline void read_weights(const std::string& path, std::uint64_t layout, void* weights, std::size_t bytes) {
    constexpr std::uint64_t kVersion = 1;
    File file(path, "rb");
    WeightsHeader header{};
    if (!file.try_read(&header, sizeof(header)) || std::memcmp(header.magic, "NFWEIGHT", sizeof(header.magic)) != 0)
        file.fail("it is not a file of weights");
    if (header.version != kVersion) {
        file.fail("its format is version " + std::to_string(header.version) + ", and this code reads version " +
                  std::to_string(kVersion));
    }
    if (header.layout != layout || header.bytes != bytes)
        file.fail("these weights belong to another model, or to another export of this one");
    file.read_rest(weights, bytes);

    std::uint64_t checksum = 0;
    for (std::size_t i = 0; i < bytes / sizeof(checksum); ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(weights) + i * sizeof(word), sizeof(word));
        checksum += word * (2 * i + 1);
    }
    if (checksum != header.checksum) file.fail("it is damaged: its checksum is wrong");
}

}  // namespace numfuse::support
