#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "core/error.h"
#include "core/layout.h"
#include "core/pool.h"

namespace numfuse {
namespace {

/// Has room for `capacity` bytes. Its blocks are tokens, not memory.
class LimitedPool final : public Pool {
  public:
    explicit LimitedPool(std::int64_t capacity) : Pool("test"), room_(capacity) {}
    ~LimitedPool() override { trim(); }

    int obtained = 0;

  private:
    std::byte* obtain(std::int64_t bytes) override {
        if (bytes > room_) return nullptr;
        room_ -= bytes;
        ++obtained;
        return static_cast<std::byte*>(std::malloc(1));
    }
    void give_back(std::byte* data, std::int64_t bytes) override {
        room_ += bytes;
        std::free(data);
    }

    std::int64_t room_;
};

TEST(Pool, ReusesABlockForASimilarSize) {
    LimitedPool pool(1 << 20);
    const std::byte* first = Buffer(pool, 1000).data();
    EXPECT_EQ(Buffer(pool, 1010).data(), first);
    EXPECT_EQ(pool.obtained, 1);
}

TEST(Pool, WastesAtMostAnEighth) {
    for (std::int64_t bytes = 64; bytes < std::int64_t{1} << 40; bytes += bytes / 3 + 1) {
        LimitedPool roomy(bytes + bytes / 8);
        EXPECT_NO_THROW(Buffer(roomy, bytes)) << bytes;
        LimitedPool tight(bytes - 1);
        EXPECT_THROW(Buffer(tight, bytes), Error) << bytes;
    }
}

TEST(Pool, GivesIdleBlocksBackBeforeItFails) {
    LimitedPool pool(4096);
    EXPECT_NO_THROW(Buffer(pool, 3072));
    const Buffer held(pool, 2048);
    EXPECT_THROW(Buffer(pool, 3072), Error);
    EXPECT_NO_THROW(Buffer(pool, 2048));
}

TEST(SmallVector, KeepsItsItemsWhenItOutgrowsItsInlineRoom) {
    SmallVector<int, 2> numbers{1, 3};
    numbers.insert(1, 2);
    numbers.push_back(4);
    numbers.erase(0);
    const SmallVector<int, 2> moved = std::move(numbers);
    EXPECT_EQ(std::vector(moved.begin(), moved.end()), (std::vector{2, 3, 4}));
}

TEST(Layout, SpansTheBytesOfNegativeStrides) {
    EXPECT_EQ(byte_span(Layout(40, {3, 2}, {-16, 4}), 4), (std::pair<std::int64_t, std::int64_t>(8, 48)));
}

TEST(Layout, RefusesMoreBytesThanThereAreAddresses) {
    EXPECT_THROW(dense_layout({std::int64_t{1} << 40, std::int64_t{1} << 22}, 4), Error);
}

}  // namespace
}  // namespace numfuse
