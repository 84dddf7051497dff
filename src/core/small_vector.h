#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <utility>

namespace numfuse {

/// A vector that holds its first `N` items inline. Sizes and positions are `int`, as axes are.
template <class T, int N>
class SmallVector {
  public:
    using value_type = T;

    SmallVector() = default;
    explicit SmallVector(int count, const T& item = T()) { resize(count, item); }
    SmallVector(std::initializer_list<T> items) : SmallVector(items.begin(), items.end()) {}
    template <std::input_iterator Iterator>
    SmallVector(Iterator first, Iterator last) {
        for (; first != last; ++first) push_back(*first);
    }
    SmallVector(const SmallVector& other) { *this = other; }
    SmallVector(SmallVector&& other) noexcept { *this = std::move(other); }
    ~SmallVector() = default;

    SmallVector& operator=(const SmallVector& other) {
        if (this == &other) return *this;
        clear();
        reserve(other.size_);
        for (const T& item : other) data()[size_++] = item;
        return *this;
    }
    SmallVector& operator=(SmallVector&& other) noexcept {
        inline_ = std::move(other.inline_);
        heap_ = std::move(other.heap_);
        size_ = std::exchange(other.size_, 0);
        capacity_ = std::exchange(other.capacity_, N);
        return *this;
    }

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    T* data() { return heap_ ? heap_.get() : inline_.data(); }
    [[nodiscard]] const T* data() const { return heap_ ? heap_.get() : inline_.data(); }
    T* begin() { return data(); }
    T* end() { return data() + size_; }
    [[nodiscard]] const T* begin() const { return data(); }
    [[nodiscard]] const T* end() const { return data() + size_; }
    T& operator[](int position) { return data()[position]; }
    const T& operator[](int position) const { return data()[position]; }
    T& back() { return data()[size_ - 1]; }
    [[nodiscard]] const T& back() const { return data()[size_ - 1]; }

    /// Appends an item for the caller to fill in. If the vector is new, it is a `T()`.
    T& grow() {
        if (size_ == capacity_) reserve(2 * capacity_);
        return data()[size_++];
    }
    void push_back(T item) { grow() = std::move(item); }
    void pop_back() { data()[--size_] = T(); }
    void insert(int position, T item) {
        push_back(std::move(item));
        std::rotate(begin() + position, end() - 1, end());
    }
    void erase(int position) {
        std::move(begin() + position + 1, end(), begin() + position);
        pop_back();
    }
    void clear() {
        while (size_ > 0) pop_back();
    }
    void resize(int count, const T& item = T()) {
        reserve(count);
        while (size_ > std::max(count, 0)) pop_back();
        while (size_ < count) data()[size_++] = item;
    }
    void reserve(int count) {
        if (count <= capacity_) return;
        auto grown = std::make_unique<T[]>(count);
        std::move(begin(), end(), grown.get());
        heap_ = std::move(grown);
        capacity_ = count;
    }

    bool operator==(const SmallVector& other) const {
        if (size_ != other.size_) return false;
        for (int i = 0; i < size_; ++i) {
            if (!((*this)[i] == other[i])) return false;
        }
        return true;
    }

  private:
    std::array<T, N> inline_{};
    std::unique_ptr<T[]> heap_;
    int size_ = 0;
    int capacity_ = N;
};

}  // namespace numfuse
