// Whole programs on several threads, for ThreadSanitizer to watch.

#include <gtest/gtest.h>

#include <thread>

#include "array/compose.h"
#include "array/creation.h"
#include "array/ordering.h"
#include "array/reduction.h"
#include "array/reshape.h"
#include "core/counters.h"
#include "core/long_work.h"
#include "core/settings.h"
#include "runtime/evaluate.h"
#include "runtime/host.h"

namespace numfuse::np {
namespace {

constexpr std::int64_t kCount = 1 << 19;

View numbers(std::int64_t count) { return dispatch(primitive::Iota{kCpu, count}); }
View times(const View& array, std::int64_t factor) {
    return map(Op::multiply, DType::Int64, {array, Input::weak_int(factor)});
}
std::int64_t total(const View& array) { return read_element(reduce(Op::add, array, {}), 0).as<std::int64_t>(); }

class OnThreads : public testing::Test {
  protected:
    OnThreads() { settings().threads = 4; }
    ~OnThreads() override {
        settings() = before_;
        Host::current = nullptr;
    }

  private:
    Settings before_ = settings();
};

TEST_F(OnThreads, MapsFoldsAndRoutinesShareOneArray) {
    constexpr std::int64_t kTotal = kCount * (kCount - 1) / 2;
    const View negated = times(numbers(kCount), -1);
    evaluate(*negated.storage);
    const Array table = reshape({negated}, {1024, -1});
    EXPECT_EQ(total(negated), -kTotal);
    EXPECT_EQ(total(fold(Op::add, table, axis_bit(0))), -kTotal);
    EXPECT_EQ(total(fold(Op::add, table, axis_bit(1))), -kTotal);
    EXPECT_EQ(read_element(sort(negated, 0), 0).as<std::int64_t>(), 1 - kCount);
    EXPECT_EQ(read_element(find_extreme(Op::minimum, negated, {}), 0).as<std::int64_t>(), kCount - 1);
}

TEST_F(OnThreads, ACompiledLoopIsSwappedInBetweenRuns) {
    settings().cache_dir.clear();
    const std::int64_t compiles = counters.compiles;
    const auto run = [] { EXPECT_EQ(total(times(times(numbers(kCount), 3), 2)), 3 * kCount * (kCount - 1)); };
    settings().cpu_tier = CpuTier::Auto;
    for (int i = 0; i < 1000 && counters.compiles == compiles; ++i) run();
    run();
    settings().cpu_tier = CpuTier::Compiled;
    run();
    EXPECT_GT(counters.compiles, compiles);
}

TEST_F(OnThreads, BlocksAreSweptWhileOthersAreReused) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(3300);
    evaluate(*times(numbers(kCount), 2).storage);
    while (std::chrono::steady_clock::now() < end) {
        const View array = times(numbers(kCount / 16), 2);
        evaluate(*array.storage);
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        ASSERT_EQ(total(array), kCount / 16 * (kCount / 16 - 1));
    }
}

TEST_F(OnThreads, AnInterruptStopsThemAll) {
    struct Impatient : Host {
        void leave() override {}
        void come_back() override {}
        bool wants_to_stop() override { return ++questions == 3; }
        int questions = 0;
    } host;
    Host::current = &host;
    const View column = reshape({numbers(kCount)}, {kCount, 1});
    const View endless = fold(Op::add, map(Op::multiply, DType::Int64, {column, numbers(kCount)}), axis_bit(1));
    EXPECT_THROW(evaluate(*endless.storage), Interrupted);
    EXPECT_EQ(total(column), kCount * (kCount - 1) / 2);
}

}  // namespace
}  // namespace numfuse::np
