#pragma once

#include <concepts>
#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace numfuse {

/// Base of the small objects that recording makes by the million: counted in place, and recycled through a free list.
/// Neither is thread safe; only the thread that drives the engine touches them.
template <class T>
class Counted {
  public:
    Counted() = default;
    Counted(const Counted& /*other*/) {}
    Counted& operator=(const Counted& /*other*/) { return *this; }  // NOLINT(cert-oop54-cpp): the count stays
    ~Counted() = default;

    [[nodiscard]] int references() const { return references_; }

    static void* operator new(std::size_t size) {
        if (spare_ == nullptr) return ::operator new(size);
        --spare_count_;
        return std::exchange(spare_, *static_cast<void**>(spare_));
    }
    static void operator delete(void* memory) {
        if (spare_count_ == kMostSpare) return ::operator delete(memory);
        ++spare_count_;
        *static_cast<void**>(memory) = std::exchange(spare_, memory);
    }

  private:
    template <class>
    friend class Ref;

#ifdef __SANITIZE_ADDRESS__
    static constexpr int kMostSpare = 0;
#else
    static constexpr int kMostSpare = 4096;
#endif
    static inline void* spare_ = nullptr;
    static inline int spare_count_ = 0;
    mutable int references_ = 0;
};

/// An owning pointer to a `Counted` object.
template <class T>
class Ref {
  public:
    Ref() = default;
    explicit Ref(T* object) : object_(object) {
        if (object_ != nullptr) ++object_->references_;
    }
    Ref(const Ref& other) : Ref(other.object_) {}
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    /// From a pointer to a mutable object, to one to a constant.
    template <std::same_as<std::remove_const_t<T>> Mutable>
    Ref(Ref<Mutable>&& other) noexcept : object_(other.release()) {}  // NOLINT(google-explicit-constructor)
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_ != nullptr && --object_->references_ == 0) delete object_;
    }

    template <class... Arguments>
    static Ref make(Arguments&&... arguments) {
        return Ref(new T(std::forward<Arguments>(arguments)...));
    }

    /// Hand the reference over to a raw pointer, and back.
    [[nodiscard]] T* release() { return std::exchange(object_, nullptr); }
    static Ref adopt(T* object) {
        Ref adopted;
        adopted.object_ = object;
        return adopted;
    }

    [[nodiscard]] T* get() const { return object_; }
    T& operator*() const { return *object_; }
    T* operator->() const { return object_; }
    explicit operator bool() const { return object_ != nullptr; }
    bool operator==(const Ref&) const = default;

  private:
    T* object_ = nullptr;
};

}  // namespace numfuse
