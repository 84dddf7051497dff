#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ops/op.h"

/// Elementwise ops that users define in C++. They work in any real dtype, and give that dtype.
namespace numfuse {

inline constexpr int kMostCustomOperands = 3;

/// `code` is an expression, or statements that return. Equal definitions give the same op.
Op define_op(const std::string& name, std::span<const std::string> parameters, std::string_view code);

/// Its function in generated source. That is called like those of ops/scalar.
std::string_view custom_function(Op op);

/// The definitions of these ops, to follow `scalar_source()`.
std::string custom_source(std::span<const Op> ops);

}  // namespace numfuse
