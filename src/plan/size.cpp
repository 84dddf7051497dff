#include "plan/size.h"

#include <algorithm>

namespace numfuse {

inline std::int64_t Formulas::apply(Kind kind, std::int64_t left, std::int64_t right) {
    // Sizes that a later comparison rejects may overflow on the way there.
    const auto a = static_cast<std::uint64_t>(left);
    const auto b = static_cast<std::uint64_t>(right);
    switch (kind) {
        case Kind::Add: return static_cast<std::int64_t>(a + b);
        case Kind::Subtract: return static_cast<std::int64_t>(a - b);
        case Kind::Multiply: return static_cast<std::int64_t>(a * b);
        case Kind::Divide: return right > 0 ? left / right : 0;
        case Kind::Remainder: return right > 0 ? left % right : 0;
        case Kind::Min: return std::min(left, right);
        case Kind::Equal: return std::int64_t{left == right};
        case Kind::Less: return std::int64_t{left < right};
        case Kind::Input:
        case Kind::Constant: break;
    }
    return 0;
}

bool Formulas::evaluate(std::span<const std::int64_t> sizes, std::vector<std::int64_t>& values) const {
    if (values.size() < steps_.size()) values.resize(steps_.size());
    std::int64_t* next = values.data();
    for (const auto& [kind, left, right, number] : steps_) {
        if (kind <= Kind::Constant) {
            *next++ = kind == Kind::Input ? sizes[number] : number;
            continue;
        }
        *next = apply(kind, values[left], values[right]);
        if (kind >= Kind::Equal && *next != number) return false;
        ++next;
    }
    return true;
}

std::int64_t Size::fix() const {
    combine(Kind::Equal, *this, value_);
    return value_;
}

Size Size::combine(Kind kind, Size a, Size b) {
    const std::int64_t value = Formulas::apply(kind, a.value_, b.value_);
    Tracer* tracer = a.tracer_ != nullptr ? a.tracer_ : b.tracer_;
    if (tracer == nullptr) return value;

    const int left = tracer->position_of(a);
    const int right = tracer->position_of(b);
    const std::uint64_t key = static_cast<std::uint64_t>(kind) << 60 | static_cast<std::uint64_t>(left) << 30 | right;
    const auto [step, is_new] = tracer->operations_.try_emplace(key);
    if (is_new) step->second = tracer->add({kind, left, right, value});
    return {tracer, step->second, value};
}

Size Tracer::input(int position) {
    return {this, add({.kind = Formulas::Kind::Input, .number = position}), sizes_[position]};
}

int Tracer::position_of(Size size) {
    if (size.tracer_ != nullptr) return size.step_;
    const auto [step, is_new] = constants_.try_emplace(size.value_);
    if (is_new) step->second = add({.kind = Formulas::Kind::Constant, .number = size.value_});
    return step->second;
}

int Tracer::add(const Formulas::Step& step) {
    formulas_.steps_.push_back(step);
    return static_cast<int>(formulas_.steps_.size()) - 1;
}

}  // namespace numfuse
