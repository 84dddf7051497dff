#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <sstream>
#include <utility>

#include "expect.h"

namespace {

using nf::Array;
using nf::Shape;
using nf::Slice;

template <class Target, class Value>
concept Assignable = requires(Value value) { std::declval<Target>() = value; };

// A write that would be lost, or that could be taken for a change of handle, does not compile.
static_assert(Assignable<decltype(Array()[0]), int> && !Assignable<decltype(Array()[Array()]), int>);
static_assert(!Assignable<decltype(Array()[{0, Array()}]), Array> && !Assignable<Array&, int>);
static_assert(nf::dtype_of<long long>() == nf::int64 && nf::dtype_of<unsigned short>() == nf::uint16);

Array grid() { return nf::arange(6).reshape({2, 3}); }

TEST(Handles, AssigningToAVariableLeavesItsOldElements) {
    const Array x = nf::zeros({2, 2});
    Array row = x[0];
    row = nf::ones({2});
    EXPECT_TRUE(holds(x, {0, 0, 0, 0}));
    x[0] = row;
    x[1] = x[0] * 2;
    EXPECT_TRUE(holds(x, {1, 1, 2, 2}));
}

TEST(Handles, CopiesShareElementsAndContainersMoveOnlyHandles) {
    const Array x = nf::zeros({2});
    nf::Arrays list{x.copy(), x, nf::ones({2})};
    list[1] += 5;
    std::swap(list[1], list[2]);
    list.erase(list.begin());
    EXPECT_TRUE(holds(nf::concatenate(list), {1, 1, 5, 5}));
    EXPECT_TRUE(holds(x, {5, 5}));
}

TEST(Handles, LazinessDoesNotShow) {
    const Array x = nf::arange(kMany);
    const Array doubled = x * 2;
    x[Slice{1}] += x[Slice{.stop = -1}];
    EXPECT_EQ(doubled[-1].item<int>(), 2 * (kMany - 1));
    EXPECT_EQ(x[-1].item<int>(), 2 * kMany - 3);
}

TEST(Numbers, AreWeak) {
    const Array bytes = nf::ones({2}, nf::int8);
    EXPECT_EQ((nf::ones({2}, nf::float16) * 0.1).dtype(), nf::float16);
    EXPECT_EQ((std::size_t{2} + bytes).dtype(), nf::int8);
    EXPECT_EQ((bytes * true).dtype(), nf::int8);
    EXPECT_EQ((bytes * 0.5F).dtype(), nf::float64);
    EXPECT_EQ((bytes + nf::array(1)).dtype(), nf::int32);
    EXPECT_EQ((nf::ones({}, nf::float32) * std::complex(0.0, 2.0)).item<std::complex<float>>(), std::complex(0.F, 2.F));
    EXPECT_EQ((nf::zeros({}, nf::uint64) + ~std::uint64_t{0}).item<std::uint64_t>(), ~std::uint64_t{0});
    EXPECT_TRUE(throws<nf::OverflowError>([&] { return bytes + 300; }));
}

TEST(Operators, MeanWhatPythonsDo) {
    const Array x = nf::array({-7, 6});
    EXPECT_TRUE(holds(nf::concatenate({x + 1, 1 - x, x * x, x / 2, x % 4}), {-6, 7, 8, -5, 49, 36, -3.5, 3, 1, 2}));
    EXPECT_TRUE(holds(nf::concatenate({x & 3, x | 1, x ^ 1, x << 1, x >> 1}), {1, 2, -7, 7, -8, 7, -14, 12, -4, 3}));
    EXPECT_TRUE(
        holds(nf::concatenate({x == 6, 6 != x, x < 6, x <= 6, x > 6, x >= 6}), {0, 1, 1, 0, 1, 0, 1, 1, 0, 0, 0, 1}));
    EXPECT_TRUE(holds(nf::concatenate({+x, -x, ~x, !x}), {-7, 6, 7, -6, 6, -7, 0, 0}));
    Array y = x.copy();
    ((((((((y += 9) -= 1) *= 3) %= 32) <<= 2) >>= 1) |= 1) &= 29) ^= 4;
    EXPECT_TRUE(holds(y, {1, 17}));
    EXPECT_TRUE(holds(y.astype(nf::float32) /= 2, {0.5, 8.5}));
    EXPECT_TRUE(throws<nf::TypeError>([&] { y /= 2; }));
}

TEST(Elementwise, HasTheTablesFunctionsAndTheOthers) {
    const Array x = nf::array({-2.0, 0.5, 3.0});
    EXPECT_NEAR(nf::arctan2(x, 2)[2].item<double>(), std::atan2(3, 2), 1e-15);
    EXPECT_TRUE(holds(nf::power(nf::abs(x), 2), {4, 0.25, 9}));
    EXPECT_TRUE(holds(nf::where(x > 0, x, 9), {9, 0.5, 3}));
    EXPECT_TRUE(holds(nf::clip(x, 0, 1), {0, 0.5, 1}));
    const Array z = nf::array({std::complex(1.0, 2.0)});
    nf::imag(z) = nf::real(z) * 5;
    EXPECT_EQ(z.item<std::complex<double>>(), std::complex(1.0, 5.0));
}

TEST(Creation, GivesNumPysDtypesAndValues) {
    EXPECT_TRUE(same(nf::arange(5, -1, -2), nf::array<std::int64_t>({5, 3, 1})));
    EXPECT_TRUE(same(nf::arange(1, 2, 0.25), nf::array({1.0, 1.25, 1.5, 1.75})));
    EXPECT_EQ(nf::arange(1, 1.3, 0.1).size(), 4);
    EXPECT_EQ(nf::arange(3, 0).shape(), Shape{0});
    EXPECT_TRUE(same(nf::full({2}, 7), nf::array<std::int64_t>({7, 7})));
    EXPECT_TRUE(same(nf::full({2, 3}, grid()[0], nf::int8)[1], nf::arange(3, nf::int8)));
    EXPECT_EQ(nf::empty({2, 3}, nf::float32).strides(), (Shape{12, 4}));
    EXPECT_EQ(nf::empty_like(grid().T(), nf::int8).strides(), (Shape{1, 3}));
    EXPECT_TRUE(same(nf::zeros_like(grid()) + nf::ones_like(grid()), nf::full_like(grid(), 1)));
    EXPECT_EQ(nf::array(std::array{true, false}).to_vector<bool>(), (std::vector{true, false}));
    EXPECT_EQ(nf::array(std::vector<float>()).to_vector<int>().size(), 0);
    EXPECT_TRUE(holds(nf::array<std::uint16_t>({0x3c00}).view(nf::float16), {1}));
    EXPECT_EQ(nf::itemsize(nf::complex64), 8);
}

TEST(Indexing, BasicKeysGiveViews) {
    const Array x = grid();
    EXPECT_TRUE(holds(x[{-1, Slice{.step = -1}}], {5, 4, 3}));
    EXPECT_TRUE(holds(x[{Slice{}, Slice{1, 0, -1}}], {1, 4}));
    EXPECT_TRUE(holds(x[{0, Slice{.step = std::numeric_limits<std::int64_t>::min()}}], {2}));
    EXPECT_EQ((x[{nf::newaxis, nf::ellipsis, 1}].shape()), (Shape{1, 2}));
    x[std::vector<nf::Subscript>{1, 2}] = 9;
    x.T()[0] = -1;
    EXPECT_TRUE(holds(x, {-1, 1, 2, -1, 4, 9}));
}

TEST(Indexing, ArraysPickElements) {
    const Array x = grid();
    const Array columns = nf::array({2, 0, 2});
    EXPECT_TRUE(holds(x[{1, columns}], {5, 3, 5}));
    EXPECT_TRUE(holds(x[x > 3], {4, 5}));
    EXPECT_TRUE(holds(x[std::vector<nf::Index>{1}], {3, 4, 5}));
    EXPECT_TRUE(holds(nf::take(x, columns, -1), {2, 0, 2, 5, 3, 5}));
    EXPECT_TRUE(holds(nf::take(x, columns + 3), {5, 3, 5}));
    EXPECT_TRUE(holds(nf::take_along_axis(x, nf::array({2, 0}).reshape({2, 1})), {2, 3}));
    EXPECT_TRUE(holds(nf::flatnonzero(x % 2), {1, 3, 5}));
}

TEST(Indexing, ScattersCountRepeats) {
    const Array x = grid();
    const Array columns = nf::array({2, 0, 2});
    nf::add_at(x, {Slice{}, columns}, 10);
    EXPECT_TRUE(holds(x, {10, 1, 22, 13, 4, 25}));
    nf::multiply_at(x, {0, columns}, 2);
    nf::minimum_at(x[1], columns, nf::array({7, 20, 9}));
    nf::maximum_at(x, {1, 1}, 6);
    EXPECT_TRUE(holds(x, {20, 1, 88, 13, 6, 7}));
    nf::setitem(x, x > 10, 0);
    nf::setitem(x, {0}, 3);
    EXPECT_TRUE(holds(x, {3, 3, 3, 0, 6, 7}));
}

TEST(Shapes, SplitsAreViewsAndJoinsUndoThem) {
    const Array x = grid();
    EXPECT_TRUE(same(nf::concatenate(nf::split(x, 3, -1), 1), x));
    EXPECT_TRUE(same(nf::stack(nf::unstack(x, 1), -1), x));
    EXPECT_TRUE(same(nf::swapaxes(x, 0, -1), nf::transpose(x, {1, 0})));
    EXPECT_EQ(nf::squeeze(nf::expand_dims(x, -1), 2).shape(), x.shape());
    EXPECT_EQ(nf::broadcast_to(x, {4, 2, 3}).shape(-3), 4);
    nf::split(x, {2}, 1)[1][nf::ellipsis] = 0;
    EXPECT_TRUE(holds(x, {0, 1, 0, 3, 4, 0}));
}

TEST(Reductions, TakeOneAxisSeveralOrAll) {
    const Array x = grid();
    EXPECT_TRUE(same(nf::sum(x), nf::array(std::int64_t{15})));
    EXPECT_TRUE(same(nf::sum(x, {0, -1}, true, nf::float32), nf::full({1, 1}, 15, nf::float32)));
    EXPECT_TRUE(holds(nf::concatenate({nf::prod(x, 1), nf::mean(x, 1), nf::min(x, 1), nf::max(x, 1)}),
                      {0, 60, 1, 4, 0, 3, 2, 5}));
    EXPECT_TRUE(holds(nf::concatenate({nf::any(x, 1), nf::all(x, 1), nf::argmax(x, 1)}), {1, 1, 0, 1, 2, 2}));
    EXPECT_EQ(nf::argmin(-x).item<int>(), 5);
    EXPECT_TRUE(holds(nf::cumsum(x.T()), {0, 3, 4, 8, 10, 15}));
    EXPECT_TRUE(holds(nf::cumprod(x, 1), {0, 0, 0, 3, 12, 60}));
    EXPECT_TRUE(holds(nf::concatenate({nf::sort(-x[1]), nf::argsort(-x[1])}), {-5, -4, -3, 2, 1, 0}));
}

TEST(Products, AreTheSumsOfTheirTerms) {
    for (const nf::DType dtype : {nf::float32, nf::float64, nf::complex64, nf::complex128}) {
        const Array a = (nf::arange(1200) % 7).reshape({30, 40}).astype(dtype);
        const Array terms = nf::sum(a[{Slice{}, nf::newaxis}] * a, -1);
        EXPECT_TRUE(nf::all(nf::matmul(a, a.T().copy()) == terms));
        EXPECT_TRUE(nf::all(nf::dot(a, a.T()) == terms));
    }
}

TEST(Layers, SlideTheirWindowsAsTheOptionsSay) {
    const Array x = nf::arange(1, 6, 1, nf::float32).reshape({1, 1, 5});
    const Array w = nf::array({1.F, 10.F}).reshape({1, 1, 2});
    const nf::nn::ConvOptions options{.stride = 2, .padding = 1, .padding_after = 0};
    const Array y = nf::nn::conv(x, w, options);
    EXPECT_TRUE(holds(y, {10, 32, 54}));
    EXPECT_TRUE(holds(nf::nn::conv(x, w, {.dilation = 3}), {41, 52}));
    EXPECT_TRUE(holds(nf::nn::conv_input_grad(nf::ones_like(y), w, x.shape(), options), {10, 1, 10, 1, 10}));
    EXPECT_TRUE(holds(nf::nn::conv_weight_grad(x, nf::ones_like(y), w.shape(), options), {6, 9}));
    EXPECT_TRUE(holds(nf::nn::max_pool(x, 2, {.ceil_mode = true}), {2, 4, 5}));
    EXPECT_TRUE(holds(nf::nn::max_pool(grid().reshape({1, 1, 2, 3}), {2, 1}), {3, 4, 5}));
    EXPECT_TRUE(holds(nf::nn::avg_pool(x, 2, {.padding = 1}), {0.5, 2.5, 4.5}));
    EXPECT_TRUE(holds(nf::nn::avg_pool(x, 2, {.padding = 1}, false), {1, 2.5, 4.5}));
    EXPECT_TRUE(same(nf::nn::softmax(x + 1000), nf::exp(x) / nf::sum(nf::exp(x)), 1e-6));
    EXPECT_TRUE(same(nf::nn::log_softmax(x, {1, 2}), nf::log(nf::nn::softmax(x)), 1e-6));
}

TEST(Borrowing, SharesTheMemoryBetweenCalls) {
    std::vector<float> numbers(kMany, 1);
    Array x = nf::borrow(std::span(numbers)).reshape({-1, 3});
    const Array copied = nf::array(numbers);
    const Array earlier = x + 1;
    numbers[4] = 5;
    x *= 2;
    EXPECT_EQ(numbers[4], 10);
    EXPECT_EQ(nf::max(earlier).item<float>(), 2);
    EXPECT_EQ(nf::max(copied).item<float>(), 1);
    EXPECT_TRUE(throws<nf::ValueError>([&] { nf::borrow(std::span(std::as_const(numbers)))[0] = 0; }));
}

TEST(Errors, HaveTypesAndChangeNothing) {
    Array x = grid();
    EXPECT_TRUE(throws<nf::ValueError>([&] { x += x.T(); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return x + Array(); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return x.item<int>(); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return bool(x); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return x[Slice{.step = 0}]; }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::split(x, 2, 1); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::stack({x, x.T()}); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::arange(0, 1, 0); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::zeros({-1}); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::nn::max_pool(x, 2); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::nn::max_pool(x[nf::newaxis], {2, 2}); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { return nf::Device("tpu"); }));
    EXPECT_TRUE(throws<nf::ValueError>([&] { nf::config::set_threads(0); }));
    EXPECT_TRUE(throws<nf::TypeError>([&] { return ~(x * 0.5); }));
    EXPECT_TRUE(throws<nf::IndexError>([&] { nf::add_at(x, nf::array({0, 2}), 1); }));
    EXPECT_TRUE(throws<nf::IndexError>([&] { return x[nf::array({0.0})]; }));
    EXPECT_TRUE(throws<nf::IndexError>([&] { return x[{0, 3}]; }));
    EXPECT_TRUE(throws<nf::AxisError>([&] { return nf::sum(x, 2); }));
    EXPECT_TRUE(throws<nf::MemoryError>([&] { nf::eval(nf::ones({std::int64_t{1} << 56})); }));
    EXPECT_TRUE(throws<nf::DeviceError>([&] { return nf::Device("cuda:100"); }));
    EXPECT_TRUE(throws<nf::Error>([&] { return x.shape(2); }));
    EXPECT_TRUE(same(x, grid()));
}

TEST(Devices, EachComputes) {
    EXPECT_EQ(nf::devices().front(), nf::Device());
    const nf::Device usual = nf::config::device();
    for (const nf::Device device : nf::devices()) {
        nf::config::set_device(device.name());
        const Array x = grid() + grid().to_device("cpu").to_device(device);
        nf::synchronize();
        EXPECT_EQ(x.device(), device);
        EXPECT_TRUE(holds(x, {0, 2, 4, 6, 8, 10}));
    }
    nf::config::set_device(usual);
}

TEST(Evaluation, FusesUnlessLazinessIsOff) {
    const Array x = nf::arange(kMany, nf::float32);
    nf::eval(x);
    const Array y = nf::sum(nf::sqrt(x) * 2 + x);
    ASSERT_EQ(nf::explain(y).size(), 1);
    EXPECT_EQ(nf::explain(y)[0].kind, "reduce");
    nf::eval({x, y});
    EXPECT_TRUE(nf::explain({x, y}).empty());
    nf::config::set_lazy(false);
    EXPECT_TRUE(nf::explain(x + 1).empty());
    nf::config::set_lazy(true);
}

TEST(Evaluation, SettingsKeepWhatTheyAreGiven) {
    namespace config = nf::config;
    const int threads = config::threads();
    for (const bool is_usual : {false, true}) {
        config::set_threads(is_usual ? threads : 3);
        config::set_deterministic(is_usual);
        config::set_fast_math(!is_usual);
        EXPECT_EQ(std::tuple(config::threads(), config::deterministic(), config::fast_math(), config::lazy()),
                  std::tuple(is_usual ? threads : 3, is_usual, !is_usual, true));
    }
}

TEST(Printing, NestsAndAbridges) {
    std::ostringstream text;
    text << grid() << nf::arange(kMany) << (grid()[0] > 1) << nf::array(0.5) << nf::zeros({0, 2});
    EXPECT_EQ(text.str(), "[[0 1 2]\n [3 4 5]][0 1 2 ... 2997 2998 2999][false false true]0.5[]");
}

}  // namespace
