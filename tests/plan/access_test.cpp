#include "plan/access.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "plan/part.h"

namespace numfuse {
namespace {

/// The offsets of an access whose sizes are constants, in C order.
std::vector<std::int64_t> offsets(const Access& access, const Sizes& extents) {
    std::vector<std::int64_t> all{access.offset.fix()};
    for (int axis = 0; axis < extents.size(); ++axis) {
        std::vector<std::int64_t> more;
        for (const std::int64_t offset : all) {
            for (std::int64_t i = 0; i < extents[axis].fix(); ++i)
                more.push_back(offset + i * access.strides[axis].fix());
        }
        all = std::move(more);
    }
    return all;
}

TEST(Formulas, HoldForOtherSizesWithTheSameOutcomes) {
    const std::vector<std::int64_t> traced{10, 3};
    Tracer tracer(traced);
    const Size length = tracer.input(0);
    const Size width = tracer.input(1);
    ASSERT_TRUE(length > width);
    const int area = tracer.position_of(length * width + 1);
    const Formulas formulas = std::move(tracer).finish();

    std::vector<std::int64_t> values;
    ASSERT_TRUE(formulas.evaluate(std::vector<std::int64_t>{700, 20}, values));
    EXPECT_EQ(values[area], 14001);
    EXPECT_FALSE(formulas.evaluate(std::vector<std::int64_t>{20, 20}, values));
}

TEST(Access, SeesThatColumnsAreDisjoint) {
    const Sizes column{100};
    EXPECT_TRUE(are_disjoint({{0, {80}}, column, 8}, {{8, {80}}, column, 8}));
    EXPECT_FALSE(are_disjoint({{0, {80}}, column, 8}, {{84, {80}}, column, 8}));
}

TEST(Access, NeverCallsOverlappingRegionsDisjoint) {
    std::mt19937 random(1);
    const auto pick = [&](std::int64_t least, std::int64_t most) {
        return std::uniform_int_distribution(least, most)(random);
    };
    int disjoint = 0;
    for (int trial = 0; trial < 20000; ++trial) {
        const Access a{pick(0, 40), {pick(-3, 3) * 12, pick(-4, 4)}};
        const Access b{pick(0, 40), {pick(-3, 3) * 12, pick(-4, 4)}};
        const Sizes extents{pick(1, 4), pick(1, 3)};
        if (!are_disjoint({a, extents, 2}, {b, extents, 1})) continue;
        ++disjoint;
        std::set<std::int64_t> bytes;
        for (const std::int64_t offset : offsets(a, extents)) bytes.insert({offset, offset + 1});
        for (const std::int64_t offset : offsets(b, extents)) ASSERT_FALSE(bytes.contains(offset)) << trial;
    }
    EXPECT_GT(disjoint, 5000);
}

TEST(Access, CoalescingKeepsTheOrderOfThePoints) {
    Sizes extents{2, 1, 3, 4};
    Access access{5, {100, 7, 8, 2}};
    const std::vector<std::int64_t> before = offsets(access, extents);
    coalesce(extents, std::array{&access}, 0);
    EXPECT_EQ(extents, (Sizes{2, 12}));
    EXPECT_EQ(offsets(access, extents), before);
}

TEST(Unravel, SplitsAnAxisThatRunsOverSeveral) {
    Part part{.extents = {12}};
    const std::vector<Access> index = part.unravel({0, {4}}, {3, 4}, 4).value_or(std::vector<Access>());
    EXPECT_EQ(part.extents, (Sizes{3, 4}));
    EXPECT_EQ(index, (std::vector<Access>{{0, {1, 0}}, {0, {0, 1}}}));
}

TEST(Unravel, RefusesAStretchThatCrossesTheEndOfARow) {
    Part part{.extents = {3}};
    EXPECT_FALSE(part.unravel({8, {4}}, {3, 4}, 4));
}

}  // namespace
}  // namespace numfuse
