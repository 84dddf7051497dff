#pragma once

#include <bit>
#include <optional>

#include "array/array.h"
#include "cpu/single.h"
#include "runtime/capture.h"

/// Arithmetic on single numbers, as loops over elements do by the million. It makes no array.
namespace numfuse::np {

struct Number {
    Value value;
    DType dtype;
};

/// Never during a capture, which must record what is done with the value.
inline bool is_computed_on_cpu(const View& array) {
    return array.device().is_cpu() && !array.storage->version()->is_pending() && Capture::active() == nullptr;
}

/// What `call_ufunc` would give on the CPU for inputs that are all numbers, to the bit. It declines the rarer cases.
std::optional<Number> calculate(Op op, Inputs numbers);

/// A number in the first bytes of a word, if it fits. A weak one is an int64 or a float64.
struct Word {
    std::uint64_t bits;
    DType dtype;
    Weak weak = Weak::No;
};

/// Gives a weak number the dtype of the other, if that is plainly what NumPy does. False if they then still differ.
inline bool follow(Word& number, DType dtype) {
    static_assert(std::endian::native == std::endian::little, "A narrow integer is the first bytes of a wide one.");
    if (number.weak == Weak::No) return number.dtype == dtype;
    if (is_integer(dtype)) {
        const int width = std::min(8 * itemsize(dtype) - int{kind(dtype) == Kind::Signed}, 63);
        const auto above = static_cast<std::int64_t>(number.bits) >> width;
        return number.weak == Weak::Int && (above == 0 || (above == -1 && kind(dtype) == Kind::Signed));
    }
    const double value = number.weak == Weak::Int ? static_cast<double>(static_cast<std::int64_t>(number.bits))
                                                  : std::bit_cast<double>(number.bits);
    number.bits = dtype == DType::Float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                          : std::bit_cast<std::uint64_t>(value);
    return kind(dtype) == Kind::Float;
}

/// The commonest cases of the other `calculate`: the result replaces `a`. False for the rest.
inline bool calculate(Op op, Word& a, Word b) {
    const DType dtype = a.weak == Weak::No ? a.dtype : b.dtype;
    const cpu::SingleFunction function =
        cpu::kSingleFunctions[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)];
    if (function == nullptr || Tape::any_listening() || !follow(a, dtype) || !follow(b, dtype)) return false;
    a = {function(a.bits, b.bits), result_dtype(op, dtype)};
    return true;
}

}  // namespace numfuse::np
