#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "each_isa.h"

namespace numfuse::cpu {
namespace {

NUMFUSE_FOR_EACH_ISA(FoldLoops);

constexpr int kRows = 19;
constexpr int kCounts[] = {1, 2, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33, 63, 64, 100, 511, 512};

Bytes converted(const Loops& loops, std::vector<double> values, DType dtype) {
    const std::size_t count = values.size();
    values.resize(count + kChunk);
    Bytes out(values.size() * register_size(dtype));
    loops.map(Op::cast, DType::Float64, dtype)(count, out.data(), bytes_of(values), nullptr, nullptr, 0);
    out.resize(count * register_size(dtype));
    return out;
}

Bytes folded(const Loops& loops, Op op, DType dtype, int count, const Bytes& values) {
    Bytes out(values.size() / count);
    loops.fold(op, dtype)(out.size() / register_size(dtype), count, out.data(), values.data());
    return out;
}

/// `((identity op x0) op x1) ...` for each row, by the elementwise loop.
Bytes folded_in_sequence(const Loops& loops, Op op, DType dtype, int count, const Bytes& values) {
    const std::int64_t size = register_size(dtype);
    Bytes totals(kChunk * size);
    Bytes column(kChunk * size);
    loops.gather(dtype)(totals.data(), identity(op, dtype).bytes.data(), {1, kRows, 0, 0});
    for (int i = 0; i < count; ++i) {
        for (std::int64_t row = 0; row < kRows; ++row) {
            std::memcpy(&column[row * size], &values[(row * count + i) * size], size);
        }
        loops.map(op, dtype, dtype)(kRows, totals.data(), totals.data(), column.data(), nullptr, 0);
    }
    totals.resize(kRows * size);
    return totals;
}

std::vector<double> normal_values(int count, std::mt19937& random) {
    std::vector<double> values(static_cast<std::size_t>(kRows) * count);
    std::ranges::generate(values, [&] { return std::normal_distribution<double>(3, 2)(random); });
    return values;
}

TEST_P(FoldLoops, ShortRowsAreFoldedInSequence) {
    for (const Op op : {Op::add, Op::multiply, Op::minimum, Op::maximum, Op::logical_and, Op::logical_or}) {
        for (const DType dtype : all_dtypes()) {
            for (int count = 1; takes(op, dtype) && count <= kSequentialFold; ++count) {
                std::vector<double> numbers = normal_values(count, random);
                std::fill_n(numbers.begin(), count, -0.0);
                const Bytes values = converted(loops, numbers, dtype);
                EXPECT_TRUE(folded(loops, op, dtype, count, values) ==
                            folded_in_sequence(loops, op, dtype, count, values))
                    << info(op).name << " " << info(dtype).name << " " << count;
            }
        }
    }
}

TEST_P(FoldLoops, EveryElementCountsOnce) {
    for (const DType dtype : all_dtypes()) {
        for (const int count : kCounts) {
            // Row `i` is all ones but for element `i`.
            std::vector<double> numbers(static_cast<std::size_t>(count) * count, 1);
            for (std::size_t i = 0; i < numbers.size(); i += count + 1) numbers[i] = 0;
            const Bytes values = converted(loops, numbers, dtype);
            const auto in_each_row = [&](double total) { return converted(loops, std::vector(count, total), dtype); };
            SCOPED_TRACE(testing::Message() << info(dtype).name << " " << count);
            EXPECT_TRUE(folded(loops, Op::add, dtype, count, values) == in_each_row(count - 1));
            EXPECT_TRUE(folded(loops, Op::multiply, dtype, count, values) == in_each_row(0));
            EXPECT_TRUE(folded(loops, Op::minimum, dtype, count, values) == in_each_row(0));
            EXPECT_TRUE(folded(loops, Op::maximum, dtype, count, values) == in_each_row(count > 1 ? 1 : 0));
        }
    }
}

TEST_P(FoldLoops, SumsDoNotDependOnTheInstructionSet) {
    for (const DType dtype : {DType::Float32, DType::Float64, DType::Complex64}) {
        for (const int count : kCounts) {
            const Bytes values = converted(loops, normal_values(count, random), dtype);
            EXPECT_TRUE(folded(loops, Op::add, dtype, count, values) ==
                        folded(loops_up_to("baseline"), Op::add, dtype, count, values));
        }
    }
}

TEST_P(FoldLoops, ANaNAnywhereIsTheMinimumAndTheMaximum) {
    for (const int count : kCounts) {
        std::vector<float> values(static_cast<std::size_t>(count) * count);
        std::iota(values.begin(), values.end(), 0);
        for (std::size_t i = 0; i < values.size(); i += count + 1) values[i] = NAN;
        for (const Op op : {Op::minimum, Op::maximum}) {
            std::vector<float> out(count);
            loops.fold(op, DType::Float32)(count, count, bytes_of(out), bytes_of(values));
            EXPECT_TRUE(std::ranges::all_of(out, [](float x) { return std::isnan(x); })) << count;
        }
    }
}

}  // namespace
}  // namespace numfuse::cpu
