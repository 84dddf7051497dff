#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace numfuse {

class Allocator {
  public:
    Allocator() = default;
    Allocator(const Allocator&) = delete;
    Allocator& operator=(const Allocator&) = delete;
    virtual ~Allocator() = default;

    /// Throws a `Memory` error if there is no room.
    virtual std::byte* allocate(std::int64_t bytes) = 0;
    virtual void release(std::byte* data, std::int64_t bytes) = 0;
};

/// A block of a device's memory: the engine's own, or one that an outside owner keeps alive.
class Buffer {
  public:
    Buffer() = default;
    Buffer(Allocator& allocator, std::int64_t bytes)
        : data_(allocator.allocate(bytes)), bytes_(bytes), allocator_(&allocator) {}
    Buffer(std::byte* data, std::int64_t bytes, std::shared_ptr<void> owner)
        : data_(data), bytes_(bytes), owner_(std::make_unique<std::shared_ptr<void>>(std::move(owner))) {}
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer&& other) noexcept {
        Buffer(std::move(other)).swap(*this);
        return *this;
    }
    ~Buffer() {
        if (allocator_ != nullptr) allocator_->release(data_, bytes_);
    }

    [[nodiscard]] std::byte* data() const { return data_; }
    [[nodiscard]] std::int64_t bytes() const { return bytes_; }
    [[nodiscard]] bool is_borrowed() const { return owner_ != nullptr; }

  private:
    void swap(Buffer& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(bytes_, other.bytes_);
        std::swap(allocator_, other.allocator_);
        std::swap(owner_, other.owner_);
    }

    std::byte* data_ = nullptr;
    std::int64_t bytes_ = 0;
    Allocator* allocator_ = nullptr;
    std::unique_ptr<std::shared_ptr<void>> owner_;  // Behind a pointer, as it is rare and nodes must stay small.
};

}  // namespace numfuse
