#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace numfuse {

/// The arithmetic that a planner did on the sizes of a snapshot, and the outcome of each comparison that it made.
/// Other sizes that give the same outcomes lead to the same plan, and these formulas give that plan's arguments.
class Formulas {
  public:
    /// Computes every formula, or stops with false at the first comparison that comes out differently.
    bool evaluate(std::span<const std::int64_t> sizes, std::vector<std::int64_t>& values) const;

  private:
    friend class Size;
    friend class Tracer;

    enum class Kind : std::uint8_t { Input, Constant, Add, Subtract, Multiply, Divide, Remainder, Min, Equal, Less };
    struct Step {
        Kind kind;
        int left = 0;
        int right = 0;
        std::int64_t number = 0;  ///< An input's position, a constant, or a comparison's outcome.
    };

    static std::int64_t apply(Kind kind, std::int64_t left, std::int64_t right);

    std::vector<Step> steps_;
};

class Tracer;

/// An extent, stride or offset during planning. It acts as an integer, and records what is done with it.
class Size {
  public:
    Size(std::int64_t constant = 0) : value_(constant) {}  // NOLINT(google-explicit-constructor)

    /// Its value, which makes the plan hold for that value alone.
    [[nodiscard]] std::int64_t fix() const;

    friend Size operator+(Size a, Size b) { return a.is(0) ? b : b.is(0) ? a : combine(Kind::Add, a, b); }
    friend Size operator-(Size a, Size b) { return b.is(0) ? a : combine(Kind::Subtract, a, b); }
    friend Size operator*(Size a, Size b) {
        return a.is(0) || b.is(1) ? a : b.is(0) || a.is(1) ? b : combine(Kind::Multiply, a, b);
    }
    friend Size operator/(Size a, Size b) { return a.is(0) || b.is(1) ? a : combine(Kind::Divide, a, b); }
    friend Size operator%(Size a, Size b) { return a.is(0) || b.is(1) ? 0 : combine(Kind::Remainder, a, b); }
    friend Size min(Size a, Size b) { return combine(Kind::Min, a, b); }
    friend Size max(Size a, Size b) { return a + b - min(a, b); }
    friend Size abs(Size a) { return a < 0 ? 0 - a : a; }
    Size& operator+=(Size other) { return *this = *this + other; }
    Size& operator*=(Size other) { return *this = *this * other; }

    friend bool operator==(Size a, Size b) { return a.is(b) || combine(Kind::Equal, a, b).value_ != 0; }
    friend bool operator<(Size a, Size b) { return !a.is(b) && combine(Kind::Less, a, b).value_ != 0; }
    friend bool operator>(Size a, Size b) { return b < a; }
    friend bool operator<=(Size a, Size b) { return !(b < a); }
    friend bool operator>=(Size a, Size b) { return !(a < b); }

  private:
    friend class Tracer;
    using Kind = Formulas::Kind;

    Size(Tracer* tracer, int step, std::int64_t value) : tracer_(tracer), step_(step), value_(value) {}

    /// Whether the two are the same for all sizes.
    [[nodiscard]] bool is(Size other) const { return step_ == other.step_ && value_ == other.value_; }
    static Size combine(Kind kind, Size a, Size b);

    Tracer* tracer_ = nullptr;  ///< Null for a constant.
    int step_ = -1;
    std::int64_t value_;
};

/// Collects the formulas of one planning run.
class Tracer {
  public:
    explicit Tracer(std::span<const std::int64_t> sizes) : sizes_(sizes) {}

    Size input(int position);
    /// Where `Formulas::evaluate` puts this size's value.
    int position_of(Size size);
    Formulas finish() && { return std::move(formulas_); }

  private:
    friend class Size;

    int add(const Formulas::Step& step);

    std::span<const std::int64_t> sizes_;
    Formulas formulas_;
    std::unordered_map<std::int64_t, int> constants_;
    std::unordered_map<std::uint64_t, int> operations_;
};

}  // namespace numfuse
