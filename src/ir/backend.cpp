#include "ir/backend.h"

namespace numfuse {

void Executable::run_after(Backend& backend, const RoutineCall& routine, const Arguments& arguments) {
    backend.call(routine);
    run(arguments);
}

std::shared_ptr<Executable> Backend::executable(const Nest& nest) {
    std::string key = nest.key();
    if (const auto found = executables_.find(key); found != executables_.end()) return found->second;

    // Plans own the executables that they use, so forgetting them here only ends the sharing.
    constexpr std::size_t kMostExecutables = 4096;
    if (executables_.size() == kMostExecutables) executables_.clear();
    return executables_.emplace(std::move(key), make_executable(nest)).first->second;
}

}  // namespace numfuse
