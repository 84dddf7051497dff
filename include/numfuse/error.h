#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)

/// An error is thrown by the call that causes it, which has then changed nothing.
namespace numfuse::v1 {

class Error : public std::runtime_error {
  public:
    using std::runtime_error::runtime_error;
};

/// Shapes that do not fit, a write to a read-only array, arrays on two devices.
class ValueError : public Error {
  public:
    using Error::Error;
};

/// A dtype that the function does not take.
class TypeError : public Error {
  public:
    using Error::Error;
};

class IndexError : public Error {
  public:
    using Error::Error;
};

/// An axis that the array lacks.
class AxisError : public IndexError {
  public:
    using IndexError::IndexError;
};

/// A number that the array's dtype cannot hold.
class OverflowError : public Error {
  public:
    using Error::Error;
};

/// No room for an array. It comes when the array is computed.
class MemoryError : public Error {
  public:
    using Error::Error;
};

/// A GPU, or a library that is loaded at run time, is missing or has failed.
class DeviceError : public Error {
  public:
    using Error::Error;
};

}  // namespace numfuse::v1

#pragma GCC visibility pop
