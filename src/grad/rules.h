#pragma once

#include <string>

#include "grad/step.h"

/// The rule of each primitive. They are made right after it has been dispatched, and save what they will need.
/// The sources are its operands, pieces or arrays, in order.
namespace numfuse::grad {

/// For a copy.
void pass_on(Flow& flow);

/// For a step that has no gradient. That is an error only if a backward pass gets there.
Rule refusal(std::string step);

Rule rule_for(const primitive::Map& map, const View& result, const Sources& sources);
Rule rule_for(const primitive::Reduce& reduce, const View& result, const Sources& sources);
Rule rule_for(const primitive::Join& join, const View& result, const Sources& sources);
Rule rule_for(const primitive::Gather& gather, const View& result, const Sources& sources);
Rule rule_for(const primitive::Call& call, const View& result, const Sources& sources);

/// The sources of a write are the value, and then the whole of the old version. A scatter whose op `reads_target`
/// needs both as they were before it.
Rule rule_for(const primitive::Assign& assign);
Rule rule_for(const primitive::Scatter& scatter, const View& old, const View& values);

constexpr bool reads_target(Op op) { return op != Op::cast && op != Op::add && op != Op::subtract; }

/// Folds each element's group with an op, and gives an array that broadcasts to the elements.
using GroupFold = std::function<View(Op, const View&)>;

/// For each element, the product of the others in its group. Zeros are allowed.
View product_of_others(const View& factors, const GroupFold& fold);

}  // namespace numfuse::grad
