#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "graph/view.h"

/// Turns an array function into C++ that stands alone. python/numfuse/_export makes a project of it.
namespace numfuse::aot {

/// A place in an exported program's memory.
struct Address {
    enum class Space : std::uint8_t { Input, Output, Weights, Arena };

    Space space = Space::Arena;
    int index = 0;  ///< Of the input or output.
    std::int64_t offset = 0;
};

/// A C++ function over the headers in export/support and ops/scalar. Its parameters are pointers.
struct Function {
    struct Parameter {
        std::string name;
        std::string type;  ///< That it points to.
        bool is_written = false;
        bool is_apart = true;  ///< No other parameter reaches what it writes, or writes what it reaches.
    };

    std::string name;  ///< It says what the function does, and others may have it too.
    std::string comment;
    std::string header;  ///< Of the routine that it calls; empty for a loop nest.
    std::vector<Parameter> parameters;
    std::string body;
};

struct Program {
    struct Call {
        int function;
        std::vector<Address> arguments;
    };
    /// The int64 extremes of some indices, which are to be tested after the last call.
    struct IndexCheck {
        Address least;
        Address greatest;
        int axis;
        std::int64_t extent;
        std::vector<int> inputs;  ///< That the indices depend on.
    };
    /// A product's right operand among the weights, which lies in panels. See export/support/panels.h.
    struct Panels {
        std::int64_t offset;
        DType dtype;
        std::int64_t depth;
        std::int64_t columns;
    };
    struct Output {
        DType dtype;
        Dims shape;
    };

    std::vector<Function> functions;  ///< No two are equal.
    std::vector<Call> calls;
    std::vector<IndexCheck> checks;
    std::vector<Panels> panels;
    std::vector<Output> outputs;
    std::vector<std::byte> weights;
    std::int64_t arena_bytes = 0;
};

using ArrayFunction = std::function<std::vector<View>(std::vector<View>)>;

/// The program of `function` for arrays with the examples' shapes and dtypes. Its inputs and outputs are in C order.
Program compile(const ArrayFunction& function, std::span<const View> examples);

}  // namespace numfuse::aot
