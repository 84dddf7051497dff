#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace numfuse {

/// Why a value goes to memory, instead of being computed where it is used.
enum class Cut : std::uint8_t {
    None,
    Requested,
    Named,
    NeededAgain,
    Written,
    Overwritten,
    Overlap,
    Reinterpreted,
    Reshaped,
    Opaque,
    Routine,
    Pieces,
    Reduction,
    Recomputation,
    Full,
    Waiting,
};

constexpr std::string_view describe(Cut cut) {
    constexpr std::array<std::string_view, 16> kReasons{
        "",
        "the result was asked for",
        "the program keeps the result, and leaving it pending would cost more",
        "the result is needed for the second time",
        "it writes part of an array",
        "part of the result is overwritten afterwards",
        "it reads elements that a later write replaces",
        "the result is read as another dtype",
        "the result is read through a view that cannot be pushed into its operands",
        "the result is read through indices, or by a routine",
        "it is the result of a routine",
        "the result is read across its pieces",
        "the reduction does not fit the rows of the kernel that uses it",
        "recomputing the result at each use would cost more than storing it",
        "the next kernel is at its limit of ops or operands",
        "a routine runs before the reduction is used, and its input need not wait for that",
    };
    return kReasons[static_cast<std::size_t>(cut)];
}

}  // namespace numfuse
