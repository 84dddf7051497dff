#include "grad/rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/compose.h"
#include "array/reduction.h"
#include "array/views.h"
#include "core/error.h"
#include "grad/compose.h"
#include "grad/cotangents.h"
#include "grad/derivatives.h"

namespace numfuse::grad {
namespace {

/// A count of elements that is exact beyond float16's 2,048.
View as_count(const View& mask, DType dtype) {
    return np::as_dtype(mask, dtype == DType::Float16 ? DType::Float32 : dtype);
}

/// Elements that tie share the cotangent equally.
View share_among_extremes(const View& cotangent, const View& array, const View& extreme, AxisMask axes) {
    const View wins = apply(Op::logical_or, {apply(Op::equal, {array, extreme}), apply(Op::isnan, {array})});
    const View share = apply(Op::divide, {cotangent, np::fold(Op::add, as_count(wins, array.dtype), axes)});
    return apply(Op::where, {wins, np::as_dtype(share, array.dtype), kZero});
}

}  // namespace

void pass_on(Flow& flow) { flow.give(0, flow.cotangent()); }

Rule refusal(std::string step) {
    return [step = std::move(step)](Flow& /*flow*/) {
        fail(ErrorKind::Type, "there is no gradient through ", step,
             "; to treat it as a constant, pass its inputs through stop_gradient");
    };
}

View product_of_others(const View& factors, const GroupFold& fold) {
    const View is_zero = apply(Op::equal, {factors, kZero});
    const auto of_others = [&](const View& terms) { return apply(Op::subtract, {fold(Op::add, terms), terms}); };
    const View nonzero = apply(Op::where, {is_zero, kOne, factors});
    const View zeros = of_others(as_count(is_zero, factors.dtype));
    // A lone zero among the others stays a factor, as the second derivative depends on it.
    const View lone_zero = of_others(apply(Op::where, {is_zero, factors, kZero}));
    const View with_zeros = apply(Op::where, {apply(Op::equal, {zeros, kOne}), lone_zero, kZero});
    return apply(Op::multiply, {apply(Op::divide, {fold(Op::multiply, nonzero), nonzero}),
                                apply(Op::where, {apply(Op::equal, {zeros, kZero}), kOne, with_zeros})});
}

Rule rule_for(const primitive::Map& map, const View& result, const Sources& sources) {
    const int count = static_cast<int>(map.operands.size());
    const bool has_number = std::ranges::count(map.operands, nullptr, &Operand::array) > 0;
    const Derivative* derivative = derivative_of(map.op, map.dtype, has_number);
    if (derivative == nullptr) return refusal(std::string(info(map.op).name));

    const auto is_needed = [&](int variable) {
        for (int i = 0; i < count; ++i) {
            if (sources[i].is_traced() && derivative->of[i].uses(variable)) return true;
        }
        return false;
    };
    Formula::Values numbers;
    std::array<View, Formula::kCotangent> saved;
    for (int i = 0; i < count; ++i) {
        const auto& [array, number, dtype] = map.operands[i];
        numbers[i] = {number, dtype};
        if (array != nullptr && is_needed(i)) saved[i] = save(*array);
    }
    if (is_needed(Formula::kResult)) saved[Formula::kResult] = save(result);

    return [derivative, count, numbers, saved = std::move(saved)](Flow& flow) {
        Formula::Values values = numbers;
        for (std::size_t i = 0; i < saved.size(); ++i) {
            if (saved[i].storage) values[i] = saved[i];
        }
        values[Formula::kCotangent] = flow.cotangent();
        for (int i = 0; i < count; ++i) {
            if (!flow.wants(i) || derivative->of[i].is_zero()) continue;
            flow.give(i, np::as_dtype(derivative->pull_back(i, values), flow.source(i).dtype));
        }
    };
}

Rule rule_for(const primitive::Reduce& reduce, const View& result, const Sources& /*sources*/) {
    const AxisMask axes = reduce.axes;
    if (reduce.op == Op::add) {
        return [](Flow& flow) { flow.give(0, np::broadcast_to({flow.cotangent()}, flow.source(0).layout->shape)); };
    }
    if (reduce.op == Op::multiply) {
        return [array = save(*reduce.array), axes](Flow& flow) {
            const View others =
                product_of_others(array, [axes](Op op, const View& terms) { return np::fold(op, terms, axes); });
            flow.give(0, apply(Op::multiply, {flow.cotangent(), apply(Op::conjugate, {others})}));
        };
    }
    return [array = save(*reduce.array), extreme = save(result), axes](Flow& flow) {
        flow.give(0, share_among_extremes(flow.cotangent(), array, extreme, axes));
    };
}

Rule rule_for(const primitive::Join& join, const View& /*result*/, const Sources& sources) {
    return [axis = join.axis, count = static_cast<int>(sources.size())](Flow& flow) {
        std::int64_t start = 0;
        for (int piece = 0; piece < count; ++piece) {
            const std::int64_t extent = flow.source(piece).layout->shape[axis];
            flow.give(piece, along(flow.cotangent(), axis, start, extent));
            start += extent;
        }
    };
}

Rule rule_for(const primitive::Gather& gather, const View& /*result*/, const Sources& /*sources*/) {
    const LayoutRef reach = gather.reach != nullptr ? LayoutRef::make(*gather.reach) : LayoutRef();
    return [offsets = save(*gather.offsets), reach](Flow& flow) {
        flow.give_gathered(flow.source(0), offsets, reach.get(), flow.cotangent());
    };
}

}  // namespace numfuse::grad
