#pragma once

#include "api.h"
#include "runtime/origins.h"

namespace numfuse::np::python {

/// Lets the engine ask which line of the user's Python is running. Files whose names begin with one of `hidden` never
/// count. Those of installed packages, and those that begin with one of `libraries`, count only if no other does.
void find_lines_in_python(const nb::list& hidden, const nb::list& libraries);

/// The file's name, as Python has it.
nb::str file_of(const SourceLine& line);

}  // namespace numfuse::np::python
