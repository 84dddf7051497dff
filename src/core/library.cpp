#include "core/library.h"

#include <dlfcn.h>

#include "core/error.h"
#include "core/settings.h"

namespace numfuse {

Library::Library(const std::string& path) : path_(path) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) handle_.reset(handle, dlclose);
}

void* Library::symbol(const char* name) const {
    void* address = dlsym(handle_.get(), name);
    if (address == nullptr) fail(ErrorKind::Device, path_, " has no function ", name, "; it may be too old");
    return address;
}

Library find_library(const std::string& file) {
    for (const std::string& folder : settings().library_dirs) {
        if (Library library(text(folder, '/', file)); library) return library;
    }
    const Library library(file);
    return library ? library : Library("/usr/local/cuda/lib64/" + file);
}

}  // namespace numfuse
