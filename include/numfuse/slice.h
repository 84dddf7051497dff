#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#pragma GCC visibility push(default)

namespace numfuse::v1 {

namespace detail {
struct Access;
}

/// Python's `start:stop:step`: `Slice{}` is `:`, `Slice{2}` is `2:`, and `Slice{.stop = -1}` is `:-1`.
struct Slice {
    std::optional<std::int64_t> start = std::nullopt;
    std::optional<std::int64_t> stop = std::nullopt;
    std::int64_t step = 1;
};

struct NewAxis {};
inline constexpr NewAxis newaxis;

struct Ellipsis {};
inline constexpr Ellipsis ellipsis;

/// One item of a key that gives a view. A negative position counts from the end.
class Subscript {
  public:
    template <std::integral Integer>
        requires(!std::same_as<Integer, bool>)
    Subscript(Integer position) : kind_(Kind::Position), slice_{static_cast<std::int64_t>(position)} {}
    Subscript(const Slice& slice) : kind_(Kind::Slice), slice_(slice) {}
    Subscript(NewAxis) : kind_(Kind::NewAxis) {}
    Subscript(Ellipsis) : kind_(Kind::Ellipsis) {}

  private:
    friend detail::Access;

    enum class Kind : std::uint8_t { Position, Slice, NewAxis, Ellipsis };

    Kind kind_;
    Slice slice_;
};

}  // namespace numfuse::v1

#pragma GCC visibility pop
