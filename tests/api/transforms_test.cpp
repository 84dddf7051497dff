#include <stdexcept>
#include <thread>
#include <tuple>

#include "expect.h"

namespace {

using nf::Array;
using nf::Arrays;
using nf::Slice;

Array ramp() { return nf::arange(kMany, nf::float64); }

TEST(Fuse, RecordsOnceForEachSignature) {
    int calls = 0;
    const auto f = nf::fuse([&](const Array& a, const Array& b) {
        ++calls;
        return a * 2 + b;
    });
    for (int i = 0; i < 4; ++i) {
        const Array x = ramp() + i;
        EXPECT_TRUE(same(f(x, ramp()), x * 2 + ramp()));
        EXPECT_TRUE(same(f(x, x), x * 3));
        EXPECT_TRUE(same(f(x[Slice{.step = -1}], x), x[Slice{.step = -1}] * 2 + x));
        EXPECT_TRUE(holds(f(nf::array({i}), nf::array({1})), {2.0 * i + 1}));
    }
    EXPECT_EQ(calls, 4);
}

TEST(Fuse, UpdatesArgumentsAndGivesViewsOfThem) {
    int calls = 0;
    const auto f = nf::fuse([&](Arrays state, const Array& step) {
        ++calls;
        for (Array& each : state) each += step;
        const Array total = state[0] + state[1];
        return std::tuple(state[0][Slice{1}], Arrays{total, total[0]});
    });
    const Arrays state{nf::zeros({kMany}), nf::ones({kMany})};
    for (int i = 1; i <= 3; ++i) {
        const auto [tail, totals] = f(state, nf::array(1.0 * i));
        tail[0] = -1;
        totals[1][nf::ellipsis] = -2;
        EXPECT_TRUE(holds(state[0][Slice{0, 2}], {i * (i + 1) / 2.0, -1}));
        EXPECT_TRUE(holds(totals[0][Slice{0, 3, 2}], {-2, i * (i + 1) + 1.0}));
    }
    EXPECT_EQ(calls, 1);
}

TEST(Fuse, KeepsCapturedNumbersAsTheyWere) {
    double scale = 2;
    const auto f = nf::fuse([&](const Array& x) { return x * scale; });
    f(ramp());
    scale = 3;
    EXPECT_TRUE(same(f(ramp()), ramp() * 2));
}

TEST(Fuse, FollowsACapturedArrayEvenIfItWasAlsoTheArgument) {
    Array bias = ramp();
    const auto f = nf::fuse([&](const Array& x) { return x + bias; });
    EXPECT_TRUE(same(f(bias), ramp() * 2));
    EXPECT_TRUE(same(f(ramp() * 2), ramp() * 3));
    bias = nf::ones({kMany});
    EXPECT_TRUE(same(f(ramp()), ramp() + 1));
}

TEST(Fuse, CallsABodyThatLooksAtValuesOrKeepsAnArray) {
    Array kept;
    const auto keeps = nf::fuse([&](const Array& x) { kept = x + 1; });
    const auto looks = nf::fuse([](const Array& x) { return x[0] > 1 ? x * 2 : x * 3; });
    for (int i = 0; i < 5; ++i) {
        keeps(ramp() + i);
        EXPECT_TRUE(same(kept, ramp() + i + 1));
        EXPECT_TRUE(same(looks(ramp() + i), (ramp() + i) * (i > 1 ? 2 : 3)));
    }
}

TEST(Fuse, ChecksIndicesOnEveryCall) {
    const auto f = nf::fuse([](const Array& x, const Array& rows) { nf::add_at(x, rows, 1); });
    const Array x = nf::zeros({3});
    for (int i = 0; i < 3; ++i) f(x, nf::array({0, i, 2}));
    EXPECT_TRUE(throws<nf::IndexError>([&] { f(x, nf::array({0, 3, 2})); }));
    EXPECT_TRUE(holds(x, {4, 1, 4}));
}

TEST(Fuse, ReplaysOnBorrowedMemoryAndFinishesBeforeItReturns) {
    int calls = 0;
    const auto f = nf::fuse([&](Array x, const Array& y) {
        ++calls;
        Array before = x + y;
        x += y * 2;
        return before;
    });
    for (int i = 0; i < 3; ++i) {
        std::vector<double> x(kMany, i);
        const std::vector<double> y(kMany, 1);
        const Array before = f(nf::borrow(std::span(x)), nf::borrow(std::span(y)));
        EXPECT_EQ(std::exchange(x.back(), -1), i + 2);
        EXPECT_EQ(before[-1].item<double>(), i + 1);
    }
    EXPECT_EQ(calls, 1);
}

TEST(Fuse, SeesThatTwoBorrowedArraysOverlap) {
    const auto f = nf::fuse([](Array x, const Array& y) { x += y; });
    std::vector<double> apart(kMany);
    std::vector<double> numbers(kMany + 1, 1);
    const Array tail = nf::borrow(std::span(numbers).last(kMany));
    f(tail, nf::borrow(std::span(apart)));
    f(tail, nf::borrow(std::span(numbers).first(kMany)));
    EXPECT_TRUE(same(tail, nf::full({kMany}, 2.0, nf::float64, "cpu")));
}

TEST(Fuse, NestsAndSurvivesAnException) {
    bool fails = true;
    const auto inner = nf::fuse([](const Array& x) { return x + 1; });
    const auto outer = nf::fuse([&](const Array& x) {
        const Array y = inner(x);
        if (fails) throw std::logic_error("the body's own");
        return inner(y);
    });
    EXPECT_TRUE(throws<std::logic_error>([&] { outer(ramp()); }));
    fails = false;
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(same(outer(ramp() * i), ramp() * i + 2));
}

Array cubes(const Array& x, double scale) { return scale * nf::sum(x * x * x); }

TEST(Gradients, PassOtherArgumentsOnAndNest) {
    const Array x = nf::array({1.0, 2.0});
    const auto [value, gradient] = nf::value_and_grad(cubes)(x, 2);
    EXPECT_TRUE(holds(value, {18}));
    EXPECT_TRUE(holds(gradient, {6, 24}));
    EXPECT_TRUE(holds(nf::grad([](const Array& y) { return nf::sum(nf::grad(cubes)(y, 1)); })(x), {6, 12}));
    EXPECT_TRUE(holds(nf::grad([](const Array& y) { return nf::sum(y * nf::stop_gradient(y)); })(x), {1, 2}));
}

TEST(Gradients, AreReplayed) {
    int calls = 0;
    const auto f = nf::fuse(nf::value_and_grad([&](const Arrays& w, const Array& x) {
        ++calls;
        return nf::sum(nf::nn::max_pool((w[0] * x + w[1]).reshape({1, 1, -1}), 2));
    }));
    for (int i = 1; i < 4; ++i) {
        const auto [value, gradients] = f({nf::array(1.0 * i), nf::zeros({4})}, nf::array({1.0, 2.0, 5.0, 3.0}) * i);
        EXPECT_TRUE(holds(nf::stack({value, gradients[0]}), {7.0 * i * i, 7.0 * i}));
        EXPECT_TRUE(holds(gradients[1], {0, 1, 1, 0}));
    }
    EXPECT_EQ(calls, 1);
}

TEST(Gradients, AVjpPullsBackManyTimes) {
    const nf::Vjp vjp =
        nf::vjp([](const Arrays& x) { return Arrays{x[0] * x[1]}; }, {nf::array({1.0, 2.0}), nf::array(3.0)});
    EXPECT_TRUE(holds(vjp.results[0], {3, 6}));
    EXPECT_TRUE(holds(vjp.pull_back({nf::array({1, 0})})[0], {3, 0}));
    EXPECT_TRUE(holds(vjp.pull_back({nf::array({1, 1})})[1], {3}));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return vjp.pull_back({nf::ones({3})}); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return vjp.pull_back({}); }));
}

TEST(Gradients, NeedFloatsAndOneResult) {
    EXPECT_TRUE(throws<nf::TypeError>([] { return nf::grad(cubes)(nf::arange(2), 1); }));
    EXPECT_TRUE(throws<nf::TypeError>([] { return nf::grad([](const Array& x) { return x * 2; })(ramp()); }));
}

TEST(Threads, ShareArraysAndFunctions) {
    constexpr int kThreads = 4;
    constexpr int kRounds = 200;
    const Array x = ramp();
    const Array counts = nf::zeros({kMany});
    const auto twice = nf::fuse([](const Array& y) { return y + y; });
    const auto work = [&] {
        for (int i = 0; i < kRounds; ++i) {
            const Arrays copies(50, x);
            counts[nf::ellipsis] += 1;
            EXPECT_EQ(twice(copies.back() + i)[1].item<int>(), 2 * (1 + i));
            EXPECT_EQ(nf::grad(cubes)(x, i)[2].item<int>(), 12 * i);
        }
    };
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = std::jthread(work);
    threads.clear();
    EXPECT_TRUE(nf::all(counts == kThreads * kRounds));
}

TEST(Threads, ABodyMayWaitForAnother) {
    const auto f = [](const Array& x) {
        Array squares;
        std::thread([&] { squares = x * x; }).join();
        return nf::sum(squares);
    };
    const auto fused = nf::fuse(f);
    for (int i = 1; i < 3; ++i) EXPECT_TRUE(holds(fused(nf::full({kMany}, i)), {1.0 * kMany * i * i}));
    EXPECT_TRUE(same(nf::grad(f)(ramp()), ramp() * 2));
}

}  // namespace
