#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/buffer.h"

namespace numfuse {

/// An allocator that keeps freed blocks for reuse, because a fresh block costs page faults on the CPU and a wait on a
/// GPU. Sizes are rounded up to one of eight classes per power of two.
class Pool : public Allocator {
  public:
    explicit Pool(std::string device_name);

    std::byte* allocate(std::int64_t bytes) override;
    void release(std::byte* data, std::int64_t bytes) override;

    /// Gives every idle block back to the system.
    void trim();

  protected:
    /// Null if the system has no room.
    virtual std::byte* obtain(std::int64_t bytes) = 0;
    virtual void give_back(std::byte* data, std::int64_t bytes) = 0;

  private:
    struct SizeClass {
        std::vector<std::byte*> idle;
        std::uint64_t last_used = 0;
    };

    std::byte* grow(int size_class, std::int64_t bytes);
    void trim_to(std::int64_t idle_bytes);

    std::string device_name_;
    std::vector<SizeClass> classes_;
    std::uint64_t clock_ = 0;
    std::int64_t held_ = 0;  ///< In use or idle.
    std::int64_t idle_ = 0;
    std::int64_t most_in_use_ = 0;
};

}  // namespace numfuse
