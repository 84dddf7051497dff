#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "each_isa.h"

namespace numfuse::cpu {
namespace {

NUMFUSE_FOR_EACH_ISA(MapLoops);

constexpr int kCount = 8 * kChunk;

struct Signature {
    Op op;
    DType input;
    DType result;

    [[nodiscard]] int size(int position) const { return register_size(operand_dtype(op, input, position)); }
    [[nodiscard]] std::string name() const {
        return text(info(op).name, " ", info(input).name, " ", info(result).name);
    }
};

std::vector<Signature> all_signatures() {
    std::vector<Signature> all;
    for (const OpInfo& row : all_ops()) {
        for (const DType input : all_dtypes()) {
            for (const DType result : all_dtypes()) {
                const bool exists =
                    row.op == Op::cast || (takes(row.op, input) && result == result_dtype(row.op, input));
                if (exists) all.push_back({row.op, input, result});
            }
        }
    }
    return all;
}

using Operands = std::array<Bytes, 3>;

/// Any bits at all, with ordinary numbers among them.
Bytes random_register(const Loops& loops, DType dtype, std::mt19937& random) {
    const int size = register_size(dtype);
    const Bytes memory = random_bytes(kCount * std::int64_t{size}, random);
    Bytes wild(memory.size());
    loops.gather(dtype)(wild.data(), memory.data(), {1, kCount, 0, itemsize(dtype)});

    std::vector<double> parts(std::size_t{2} * kCount);
    std::ranges::generate(parts, [&] { return std::normal_distribution<double>(0, 2)(random); });
    Bytes mixed(memory.size());
    loops.map(Op::cast, DType::Complex128, dtype)(kCount, mixed.data(), bytes_of(parts), nullptr, nullptr, 0);
    for (std::size_t i = 0; i < mixed.size(); i += size) {
        if (random() % 3 == 0) std::memcpy(&mixed[i], &wild[i], size);
    }
    return mixed;
}

Operands random_operands(const Loops& loops, const Signature& call, std::mt19937& random) {
    Operands operands;
    for (int i = 0; i < 3; ++i) operands[i] = random_register(loops, operand_dtype(call.op, call.input, i), random);
    return operands;
}

template <class T>
void unify_nans(Bytes& bytes) {
    for (std::size_t i = 0; i < bytes.size(); i += sizeof(T)) {
        T part;
        std::memcpy(&part, &bytes[i], sizeof(T));
        if (std::isnan(part)) std::memset(&bytes[i], 0xff, sizeof(T));
    }
}

/// The payload of a NaN is unspecified.
Bytes comparable(Bytes bytes, DType dtype) {
    if (real_dtype(dtype) == DType::Float64) {
        unify_nans<double>(bytes);
    } else if (dtypes::kInexact.has(dtype)) {
        unify_nans<float>(bytes);
    }
    return bytes;
}

Bytes run(const Loops& loops, const Signature& call, const Operands& in, int count = kCount, unsigned uniform = 0) {
    Bytes out(std::size_t{kCount} * register_size(call.result));
    loops.map(call.op, call.input, call.result)(count, out.data(), in[0].data(), in[1].data(), in[2].data(), uniform);
    out.resize(static_cast<std::size_t>(count) * register_size(call.result));
    return comparable(out, call.result);
}

TEST_P(MapLoops, AnElementDependsOnNeitherItsPlaceNorItsNeighboursNorTheCount) {
    for (const Signature& call : all_signatures()) {
        const Operands operands = random_operands(loops, call, random);
        const Bytes together = run(loops, call, operands);
        Operands alone = random_operands(loops, call, random);
        Bytes one_by_one;
        for (std::size_t i = 0; i < kCount; ++i) {
            for (int at = 0; at < 3; ++at)
                std::memcpy(alone[at].data(), &operands[at][i * call.size(at)], call.size(at));
            const Bytes element = run(loops, call, alone, 1);
            one_by_one.insert(one_by_one.end(), element.begin(), element.end());
        }
        EXPECT_TRUE(one_by_one == together) << call.name();
    }
}

TEST_P(MapLoops, AUniformChunkStandsForAll) {
    for (const Signature& call : all_signatures()) {
        for (int at = 0; at < info(call.op).arity; ++at) {
            Operands chunk = random_operands(loops, call, random);
            Operands whole = chunk;
            for (std::size_t i = 0; i < whole[at].size(); ++i) whole[at][i] = chunk[at][i % call.size(at)];
            std::copy_n(whole[at].begin(), kChunk * call.size(at), chunk[at].begin());
            EXPECT_TRUE(run(loops, call, chunk, kCount - 5, 1U << at) == run(loops, call, whole, kCount - 5))
                << call.name() << " operand " << at;
        }
    }
}

TEST_P(MapLoops, TheResultMayReplaceAnOperand) {
    for (const Signature& call : all_signatures()) {
        for (int at = 0; at < info(call.op).arity; ++at) {
            if (call.size(at) != register_size(call.result)) continue;
            Operands in = random_operands(loops, call, random);
            const Bytes apart = run(loops, call, in);
            loops.map(call.op, call.input, call.result)(kCount, in[at].data(), in[0].data(), in[1].data(), in[2].data(),
                                                        0);
            EXPECT_TRUE(comparable(in[at], call.result) == apart) << call.name() << " operand " << at;
        }
    }
}

TEST_P(MapLoops, CastsAgreeWithThoseOfSingleValues) {
    for (const Signature& call : all_signatures()) {
        if (call.op != Op::cast) continue;
        const Operands in = random_operands(loops, call, random);
        Bytes expected(std::size_t{kCount} * register_size(call.result));
        for (std::size_t i = 0; i < kCount; ++i) {
            Value value;
            loops.scatter(call.input)(value.bytes.data(), {1, 1, 0, 0}, &in[0][i * call.size(0)]);
            value = cast(value, call.input, call.result);
            loops.gather(call.result)(&expected[i * register_size(call.result)], value.bytes.data(), {1, 1, 0, 0});
        }
        EXPECT_TRUE(run(loops, call, in) == comparable(expected, call.result)) << call.name();
    }
}

TEST_P(MapLoops, LibraryCallsAreNotInlined) {
    EXPECT_TRUE(loops.inlines(Op::exp, DType::Float32, DType::Float32));
    EXPECT_TRUE(loops.inlines(Op::cast, DType::Int64, DType::Float64));
    EXPECT_FALSE(loops.inlines(Op::sin, DType::Float32, DType::Float32));
    EXPECT_FALSE(loops.inlines(Op::exp, DType::Complex64, DType::Complex64));
    EXPECT_FALSE(loops.inlines(Op::floor_divide, DType::Int64, DType::Int64));
    EXPECT_EQ(std::ranges::count(loops.compiler_flags, "-ffp-contract=off"), 1);
}

TEST(LoopChoice, NoLimitGivesTheProcessorsBest) { EXPECT_EQ(&loops_up_to(""), &loops_up_to("avx512")); }

TEST(LoopChoice, AnUnknownNameIsAnErrorThatListsTheKnown) {
    try {
        loops_up_to("avx3");
        FAIL();
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "unknown instruction set 'avx3'; NUMFUSE_CPU_ISA may be baseline, avx2, avx512");
    }
}

}  // namespace
}  // namespace numfuse::cpu
