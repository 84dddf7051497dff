#include "runtime/packing.h"

#include <gtest/gtest.h>

#include <random>

namespace numfuse {
namespace {

TEST(Packing, TemporariesUseAResultUntilItIsWritten) {
    const std::vector<Tenancy> results{{1024, 2, 9}};
    const Packing early = pack(results, std::vector<Tenancy>{{512, 0, 1}, {512, 1, 1}});
    EXPECT_EQ(early.block_bytes, std::vector<std::int64_t>{1024});
    const Packing late = pack(results, std::vector<Tenancy>{{512, 0, 2}, {256, 3, 4}, {256, 3, 3}});
    EXPECT_EQ(late.block_bytes, (std::vector<std::int64_t>{1024, 512}));
}

TEST(Packing, WhatIsAliveAtOnceLiesApart) {
    std::mt19937 random(0);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const std::vector<Tenancy> results{{300000, 40, 99}, {1000, 10, 99}};
    std::vector<Tenancy> all(200);
    for (Tenancy& each : all) {
        const int first = below(50);
        each = {1 + below(1 << below(19)), first, first + below(10)};
    }
    const Packing packing = pack(results, all);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto [block, offset] = packing.places[i];
        EXPECT_EQ(offset % 256, 0);
        EXPECT_LE(offset + all[i].bytes, block < 2 ? results[block].bytes : packing.block_bytes[block]);
        EXPECT_TRUE(block == 2 || all[i].last < results[block].first);
        for (std::size_t j = 0; j < i; ++j) {
            const auto [other_block, other_offset] = packing.places[j];
            EXPECT_TRUE(block != other_block || all[i].last < all[j].first || all[j].last < all[i].first ||
                        offset + all[i].bytes <= other_offset || other_offset + all[j].bytes <= offset);
        }
    }
}

}  // namespace
}  // namespace numfuse
