#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

#include "core/library.h"

namespace numfuse::cpu {

/// Gets a library of fused loops from the disk cache, or else from the system's compiler in a child process.
class Compilation {
  public:
    /// Null if too many others are under way, unless it is `urgent`.
    static std::shared_ptr<Compilation> start(const std::string& loops_source, bool fast_math, bool urgent);

    Compilation(const std::string& loops_source, bool fast_math);
    Compilation(const Compilation&) = delete;
    Compilation& operator=(const Compilation&) = delete;
    ~Compilation();

    /// Never blocks, unless asked to `wait`.
    bool is_over(bool wait = false);
    /// False if there is no compiler, or it failed or hung.
    [[nodiscard]] const Library& library() const { return library_; }
    /// Why there is none.
    [[nodiscard]] const std::string& complaint() const { return complaint_; }
    /// Stops the compiler if it is running, and removes its files.
    void abandon();

  private:
    void hire_janitor();

    std::string key_;
    std::filesystem::path folder_;
    pid_t owner_;  ///< After a fork, the compiler and the folder still belong to the parent.
    pid_t compiler_ = 0;
    pid_t janitor_ = 0;  ///< Stops the compiler and removes the folder when the lifeline closes.
    int lifeline_ = -1;
    std::chrono::steady_clock::time_point deadline_;
    Library library_;
    std::string complaint_;
};

}  // namespace numfuse::cpu
