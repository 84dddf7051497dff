#include "grad/formula.h"

#include <algorithm>
#include <span>

#include "array/compose.h"
#include "array/promotion.h"
#include "grad/compose.h"

namespace numfuse::grad {
namespace {

/// An array, or else a number.
struct Term {
    View array;
    Input number;

    [[nodiscard]] Input input() const { return array.storage ? Input(array) : number; }
    [[nodiscard]] double real() const { return cast(number.number, number.dtype, DType::Float64).as<double>(); }
};

Term combine(Op op, std::span<Term> terms, Device device) {
    if (std::ranges::none_of(terms, [](const Term& term) { return bool(term.array.storage); })) {
        // An exponent that stays a number gets the special cases of `power`.
        if (op == Op::subtract && kind(terms[0].number.dtype) == Kind::Float) {
            return {{}, Input::weak_float(terms[0].real() - terms[1].real())};
        }
        terms[0].array = np::convert(terms[0].number, terms[0].number.dtype, device, scalar_layout());
    }
    if (terms.size() == 1) return {apply(op, {terms[0].input()})};
    if (terms.size() == 2) return {apply(op, {terms[0].input(), terms[1].input()})};
    return {apply(op, {terms[0].input(), terms[1].input(), terms[2].input()})};
}

}  // namespace

Formula::Formula(Op op, std::initializer_list<Formula> operands) {
    for (const Formula& operand : operands)
        tokens_.insert(tokens_.end(), operand.tokens_.begin(), operand.tokens_.end());
    tokens_.push_back({.op = op});
}

bool Formula::uses(int variable) const {
    return std::ranges::any_of(
        tokens_, [variable](const Token& token) { return token.kind == Kind::Variable && token.variable == variable; });
}

View Formula::operator()(const Values& values) const {
    const Device device = values[kCotangent].array->device();
    std::vector<Term> stack;
    for (const Token& token : tokens_) {
        if (token.kind == Kind::Op) {
            const std::size_t arity = info(token.op).arity;
            Term result = combine(token.op, std::span(stack).last(arity), device);
            stack.resize(stack.size() - arity);
            stack.push_back(std::move(result));
        } else {
            const Input input = token.kind == Kind::Number ? Input::weak_float(token.number) : values[token.variable];
            stack.push_back(input.array != nullptr ? Term{*input.array} : Term{{}, input});
        }
    }
    return std::move(stack.back().array);
}

}  // namespace numfuse::grad
