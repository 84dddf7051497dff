#pragma once

#include <cstddef>
#include <memory>

#include "core/value.h"
#include "graph/view.h"

/// Moves values between arrays and the host's memory. Host layouts count bytes from the pointer beside them.
namespace numfuse {

/// A new array with the dense `layout`, holding a copy of the host's elements.
View upload(Device device, DType dtype, const LayoutRef& layout, const std::byte* host, const Layout& host_layout);

/// Computes the array and copies it to host memory of the same shape, laid out densely in any axis order.
void download(const View& array, std::byte* host, const Layout& host_layout);

/// A copy on another device, with the dense `layout`.
View transfer(const View& array, Device device, const LayoutRef& layout);

/// The element that starts `offset` bytes into the array's storage, which is computed if need be.
Value read_element(const View& array, std::int64_t offset);

/// Writes that element. This is `Assign` without the cost of making views.
void write_element(const View& array, std::int64_t offset, const Value& value);

/// A CPU array over memory that others can reach. `owner` is dropped when the memory is no longer needed.
View borrow(DType dtype, std::byte* host, const Layout& host_layout, std::shared_ptr<void> owner);

/// Lends a CPU array's memory to the outside. Meanwhile it stays in place, and work on it runs at the call.
class Loan {
  public:
    explicit Loan(const View& array);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();

    /// The element whose indices are all 0.
    [[nodiscard]] std::byte* data() const { return data_; }

  private:
    Ref<Storage> storage_;
    std::byte* data_ = nullptr;
};

}  // namespace numfuse
