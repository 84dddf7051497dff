#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "cpu/loops.h"

namespace numfuse::cpu {

using Bytes = std::vector<std::byte>;

inline Bytes random_bytes(std::int64_t count, std::mt19937& random) {
    Bytes bytes(count);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    return bytes;
}

template <class T>
std::byte* bytes_of(std::vector<T>& elements) {
    return reinterpret_cast<std::byte*>(elements.data());
}

inline std::vector<DType> all_dtypes() {
    std::vector<DType> all(kDTypeCount);
    for (int i = 0; i < kDTypeCount; ++i) all[i] = static_cast<DType>(i);
    return all;
}

/// Runs a test on each instruction set that the processor has.
class EachIsa : public testing::TestWithParam<const char*> {
  protected:
    void SetUp() override {
        if (loops.isa != GetParam()) GTEST_SKIP() << "this processor lacks " << GetParam();
    }

    const Loops& loops = loops_up_to(GetParam());
    std::mt19937 random{1};
};

#define NUMFUSE_FOR_EACH_ISA(Suite)                                                  \
    struct Suite : EachIsa {};                                                       \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("baseline", "avx2", "avx512"), \
                             [](const auto& test) { return std::string(test.param); })

}  // namespace numfuse::cpu
