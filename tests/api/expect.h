#pragma once

#include <gtest/gtest.h>
#include <numfuse/numfuse.h>

#include <vector>

namespace nf = numfuse;

/// More elements than the CPU computes at the call, so that work on them is recorded.
inline constexpr int kMany = 3000;

inline ::testing::AssertionResult holds(const nf::Array& array, const std::vector<double>& wanted) {
    if (array.to_vector<double>() == wanted) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "it holds " << array;
}

inline ::testing::AssertionResult same(const nf::Array& got, const nf::Array& wanted, double tolerance = 0) {
    if (got.shape() == wanted.shape() && got.dtype() == wanted.dtype() &&
        nf::all(nf::abs(got.astype(nf::float64) - wanted) <= tolerance)) {
        return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << got << " of " << nf::name(got.dtype()) << " is not " << wanted << " of "
                                         << nf::name(wanted.dtype());
}

template <class Error, class Work>
bool throws(Work work) {
    try {
        work();
    } catch (const Error&) {
        return true;
    }
    return false;
}
