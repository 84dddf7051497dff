#include "core/library.h"

#include <dlfcn.h>

#include "core/error.h"

namespace numfuse {

Library::Library(const std::string& path) : path_(path) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) handle_.reset(handle, dlclose);
}

void* Library::symbol(const char* name) const {
    void* address = dlsym(handle_.get(), name);
    if (address == nullptr) fail(ErrorKind::Device, path_, " has no function ", name, "; it may be too old");
    return address;
}

}  // namespace numfuse
