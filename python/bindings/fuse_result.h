#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fuse_guards.h"
#include "fuse_signature.h"

namespace numfuse::np::python {

/// How to make a body's result again, from the arguments and the storages of another call.
class ResultRecipe {
  public:
    /// The storages that a result needs.
    struct Needs {
        std::vector<Storage*> made;   ///< Those that are not in a slot, in the order of the slots that they get.
        std::vector<Storage*> named;  ///< That of each new array.
    };

    /// The counts of references to the call's arrays, to be taken before the body runs.
    static std::vector<Py_ssize_t> count_references(const CallSignature& signature);

    /// Nothing if the result holds an object that cannot be made again, or if the body has kept a part of it or an
    /// argument. The caller must hold one reference to the result.
    static std::optional<ResultRecipe> of(nb::handle result, const CallSignature& signature, const Guards& guards,
                                          const std::vector<Py_ssize_t>& references, Needs& needs);

    [[nodiscard]] nb::object make(const CallSignature& signature) const;

    int traverse(visitproc visit, void* arg) const;

  private:
    class Reader;

    /// Makes one object, of those that earlier steps have made.
    struct Step {
        enum class Kind : std::uint8_t { Constant, Argument, Root, Array, Tuple, List, Dict };
        Kind kind;
        nb::object object;       ///< The constant, or the type of an array or tuple.
        int position = 0;        ///< Of the argument, or of the array's slot.
        Array form;              ///< The array, without a storage.
        std::vector<int> parts;  ///< The items; keys and values; or the array's base, if it has one.
    };

    std::vector<Step> steps_;
};

}  // namespace numfuse::np::python
