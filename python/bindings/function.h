#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "call.h"
#include "object.h"

/// Functions and methods that NumPy has too. A call that they cannot serve, or even parse, goes to NumPy's.
namespace numfuse::np::python {

/// A call's arguments in the order of the parameters, with null for those that were left out.
struct Arguments {
    static constexpr int kMost = 10;

    template <int Count>
    [[nodiscard]] std::array<PyObject*, Count> first() const {
        std::array<PyObject*, Count> head{};
        std::copy_n(all.begin(), Count, head.begin());
        return head;
    }

    std::array<PyObject*, kMost> all{};
    nb::object packed;  ///< Keeps the tuple that a `*parameter` got.
};

class Signature {
  public:
    /// Reads parameters as Python writes them: "a, /, axis=None, *, keepdims=False". A `*parameter` gets its one
    /// argument itself, and several as a tuple.
    explicit Signature(std::string_view text);

    /// Throws `NotNative` if the call does not fit.
    [[nodiscard]] Arguments bind(const Call& call) const;

  private:
    [[nodiscard]] std::size_t position_of(PyObject* keyword) const;

    std::vector<PyObject*> names_;
    std::size_t required_ = 0;
    std::size_t positional_ = Arguments::kMost;
    bool packs_ = false;
};

struct Function {
    enum Trait : std::uint8_t { kPlain = 0, kIsAlsoMethod = 1, kChecksFloats = 2 };

    const char* path;  ///< In NumPy's namespace, and so in ours: "sum", "ndarray.astype".
    const char* signature;
    nb::object (*body)(const Arguments&);
    int traits = kPlain;
};

void add_function(Module& module, const Function& function);

/// The array of an argument that must be one of ours.
inline const Array& own_array(PyObject* argument) {
    if (!is_array(argument)) throw NotNative();
    return array_of(argument);
}

}  // namespace numfuse::np::python
