#include "ir/stages.h"

#include <gtest/gtest.h>

namespace numfuse {
namespace {

constexpr DType kFloat = DType::Float32;

/// e = exp(x); store e / sum(e), row by row.
Nest normalised_exponentials() {
    const Place matrix{kFloat, {StrideClass::Any, StrideClass::Unit}};
    return {.inner_rank = 1,
            .places = {matrix, matrix},
            .instructions = {{.code = Code::Load, .dtype = kFloat, .source = 0},
                             {Code::Compute, kFloat, Op::exp, -1, {0, -1, -1}},
                             {Code::Fold, kFloat, Op::add, -1, {1, -1, -1}},
                             {Code::Compute, kFloat, Op::divide, -1, {1, 2, -1}}},
            .stores = {{1, 3}}};
}

TEST(Stages, AUseOfAFoldStartsAStage) {
    const Stages order(normalised_exponentials(), Keep::Nothing);
    ASSERT_EQ(order.stages.size(), 2);
    EXPECT_EQ(order.levels[2], Level::Outer);
    EXPECT_EQ(order.stages[0].folds, std::vector{2});
    EXPECT_EQ(order.stages[1].inner, (std::vector{0, 1, 3}));
}

TEST(Stages, AKeptValueIsComputedOnce) {
    const Stages order(normalised_exponentials(), Keep::Computed);
    EXPECT_EQ(order.stages[1].inner, std::vector{3});
    EXPECT_EQ(order.kept, (std::vector{false, true, false, false}));
}

TEST(Stages, StoresWaitForTheLastStage) {
    Nest nest = normalised_exponentials();
    nest.places.push_back(nest.places[0]);
    nest.stores.push_back({2, 1});
    const Stages order(nest, Keep::Nothing);
    EXPECT_TRUE(order.stages[0].stores.empty());
    EXPECT_EQ(order.stages[1].stores.size(), 2);
}

}  // namespace
}  // namespace numfuse
