#pragma once

#include "core/pool.h"

namespace numfuse::cpu {

/// Host memory, aligned to cache lines. Large blocks are mapped, and ask for huge pages. Idle ones are swept.
class HostPool final : public Pool {
  public:
    HostPool() : Pool("cpu") {}

    std::byte* allocate(std::int64_t bytes) override;
    void release(std::byte* data, std::int64_t bytes) override;

  private:
    std::byte* obtain(std::int64_t bytes) override;
    void give_back(std::byte* data, std::int64_t bytes) override;
    std::byte* map_or_allocate(std::int64_t bytes);

    std::int64_t mappings_ = 0;
};

}  // namespace numfuse::cpu
