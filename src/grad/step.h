#pragma once

#include <functional>
#include <vector>

#include "array/array.h"

/// What a tape keeps. A step makes one version of a storage, and a cotangent belongs to that version as a whole: views
/// are only the layouts through which later steps read it.
namespace numfuse::grad {

class Flow;

/// Elements that a step reads.
struct Source {
    static constexpr int kConstant = -1;

    int step = kConstant;  ///< That made them.
    LayoutRef layout;
    DType dtype = DType::Bool;

    [[nodiscard]] bool is_traced() const { return step != kConstant; }
};
using Sources = std::vector<Source>;

/// Passes a step's cotangent on to its sources. It owns the values that it needs for that.
using Rule = std::function<void(Flow&)>;

struct Step {
    Device device;
    DType dtype;
    LayoutRef layout;  ///< Of its cotangent, which lies as the storage does and covers it.
    Sources sources;
    Rule rule;
};

}  // namespace numfuse::grad
