#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "array/array.h"

namespace numfuse::grad {

/// An elementwise expression of a step's values. Being data, it also says which of them a tape must save.
class Formula {
  public:
    enum Variable : std::uint8_t { kFirst, kSecond, kThird, kResult, kCotangent, kVariableCount };
    using Values = std::array<np::Input, kVariableCount>;

    /// No formula: the derivative is 0.
    Formula() = default;
    explicit Formula(Variable variable) : tokens_{{.kind = Kind::Variable, .variable = variable}} {}
    Formula(double number)
        : tokens_{{.kind = Kind::Number, .number = number}} {}  // NOLINT(google-explicit-constructor)
    Formula(Op op, std::initializer_list<Formula> operands);

    [[nodiscard]] bool is_zero() const { return tokens_.empty(); }
    [[nodiscard]] bool uses(int variable) const;

    /// Dispatches it. The cotangent must be an array.
    [[nodiscard]] View operator()(const Values& values) const;

    friend Formula operator-(const Formula& a) { return {Op::negative, {a}}; }
    friend Formula operator+(const Formula& a, const Formula& b) { return {Op::add, {a, b}}; }
    friend Formula operator-(const Formula& a, const Formula& b) { return {Op::subtract, {a, b}}; }
    friend Formula operator*(const Formula& a, const Formula& b) { return {Op::multiply, {a, b}}; }
    friend Formula operator/(const Formula& a, const Formula& b) { return {Op::divide, {a, b}}; }

  private:
    enum class Kind : std::uint8_t { Variable, Number, Op };
    struct Token {
        Kind kind = Kind::Op;
        Variable variable = kCotangent;
        Op op = Op::cast;
        double number = 0;
    };

    std::vector<Token> tokens_;  ///< Operands before their op.
};

}  // namespace numfuse::grad
