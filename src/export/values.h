#pragma once

#include <span>
#include <string>
#include <vector>

#include "export/memory.h"
#include "plan/plan.h"

namespace numfuse::aot {

/// The type that holds a dtype's elements in memory.
std::string stored_type(DType dtype);

/// An expression of the dtype's scalar type that has exactly this value.
std::string literal(const Value& value, DType dtype);

/// The expressions and statements of a launch whose sizes are all known, without the loops around them.
class Values {
  public:
    /// `blocks` has the block of each of the launch's buffers. The step gets its parameters and arguments.
    Values(const Launch& launch, std::span<const int> blocks, Step& step);

    [[nodiscard]] std::int64_t extent(int axis) const { return arguments_.extent(axis); }
    /// The variable of an axis's loop.
    [[nodiscard]] std::string counter(int axis) const;
    [[nodiscard]] bool varies_along(int value, int axis) const { return has_axis(axes_[value], axis); }
    /// Whether some array's elements are far apart along the axis, and neighbours along another.
    [[nodiscard]] bool is_transposed(int axis) const;

    /// The name of the variable that a value has, if it is not a number.
    [[nodiscard]] const std::string& variable(int value) const { return variables_[value]; }
    /// What stands for a value in expressions: its variable or its number, until it is given something else.
    [[nodiscard]] const std::string& operator[](int value) const { return names_[value]; }
    void rename(int value, std::string name) { names_[value] = std::move(name); }

    /// Of anything but a number or a fold.
    [[nodiscard]] std::string expression(int value) const;
    [[nodiscard]] std::string statement(const Store& one) const;
    /// Those that update a scatter's table.
    [[nodiscard]] std::vector<std::string> update(const Scatter& scatter) const;

  private:
    /// Elements that a parameter leads to. The offset and the strides count bytes.
    struct Reach {
        int block;
        DType dtype;
        std::int64_t offset;
        std::vector<std::pair<std::string, std::int64_t>> strides;  ///< By their variables.
        bool is_written = false;
        int parameter = -1;

        /// Whether they all lie a whole number of elements from the pointer.
        [[nodiscard]] bool is_whole() const;
    };

    void find_reaches(std::span<const int> blocks);
    void assign_parameters(Step& step);
    void name_values();

    [[nodiscard]] std::string load(const Reach& reach, const std::string& moved = "") const;
    [[nodiscard]] std::string store(const Reach& reach, const std::string& value) const;

    const Nest& nest_;
    Arguments arguments_;
    std::vector<Reach> reaches_;  ///< Of the places, and then of a scatter's table and indices.
    std::int64_t rows_ = 0;       ///< Of that table.
    std::int64_t width_ = 0;
    std::vector<std::string> parameters_;
    std::vector<std::string> variables_;
    std::vector<std::string> names_;
    std::vector<AxisMask> axes_;  ///< That each value varies along.
};

}  // namespace numfuse::aot
