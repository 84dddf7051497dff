#include "array/numbers.h"

#include <array>
#include <cstddef>
#include <cstring>

#include "array/loop.h"
#include "array/special_cases.h"
#include "cpu/copy.h"
#include "cpu/loops.h"

namespace numfuse::np {
namespace {

/// Only the first element is ever used, but loops go a chunk at a time.
struct alignas(64) Register {
    std::array<std::byte, cpu::kChunk * sizeof(Value)> bytes;
};

}  // namespace

std::optional<Number> calculate(Op op, Inputs numbers) {
    static std::array<Register, 2> operands;
    static Register result;
    static const cpu::Loops& loops = cpu::loops();

    const DType loop = choose_loop(Ufunc::of(op), numbers);
    if (loop == DType::Float16 || is_special(op, loop, numbers) || Tape::any_listening()) return std::nullopt;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const Value element = element_of(numbers[i], operand_dtype(op, loop, static_cast<int>(i)));
        std::memcpy(operands[i].bytes.data(), element.bytes.data(), sizeof(Value));
    }
    Number number{{}, result_dtype(op, loop)};
    loops.map(op, loop, number.dtype)(1, result.bytes.data(), operands[0].bytes.data(), operands[1].bytes.data(),
                                      nullptr, 0);
    cpu::copy_element(number.value.bytes.data(), result.bytes.data(), itemsize(number.dtype));
    return number;
}

}  // namespace numfuse::np
