#pragma once

#include <cstdint>
#include <vector>

#include "object.h"

namespace numfuse::np::python {

/// The state of Python that a body can reach other than through its arguments, as it was at one moment.
class Guards {
  public:
    /// Takes the (kind, owner, name) that `_fuse_guards.watch` lists.
    explicit Guards(nb::handle places);

    /// Whether nothing has changed. No code of the user's runs.
    [[nodiscard]] bool hold() const;

    /// Whether the body can be given arrays on the CPU over this memory, and can reach it by no other way.
    [[nodiscard]] bool allow_borrowing(std::span<const Ref<Storage>> storages) const;

    /// Our arrays that the body can reach.
    [[nodiscard]] const std::vector<PyObject*>& arrays() const { return arrays_; }

    int traverse(visitproc visit, void* arg) const;

  private:
    /// In the order of `_fuse_guards.Kind`.
    enum class Kind : std::uint8_t { Item, Attribute, Cell, Size, Contents, Array, Memory };

    struct Guard {
        Kind kind;
        nb::object owner;
        nb::object name;
        nb::object expected;  ///< Null for what is missing.
        Py_ssize_t size = 0;
        Array form;  ///< An array's layout and dtype.

        [[nodiscard]] bool holds() const;
    };

    std::vector<Guard> guards_;
    std::vector<PyObject*> arrays_;
    std::vector<PyObject*> numpy_arrays_;
};

}  // namespace numfuse::np::python
