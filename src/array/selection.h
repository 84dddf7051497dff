#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "array/index.h"

/// Advanced indexing: which elements a key with integer arrays or masks stands for.
namespace numfuse::np {

/// A basic subscript, or an array of integers or bools if that has a storage.
struct KeyItem {
    Subscript subscript;
    View array;
    std::optional<std::int64_t> true_count;  ///< Of a mask, if it is known without a wait.
};

/// An array that picks positions, counted in C order, among some of another's axes.
struct Pick {
    enum class Range : std::uint8_t { Unchecked, MayCountFromEnd, CountsFromStart };

    View indices;  ///< Or a mask with the shape of `among`.
    LayoutRef among;
    int axis = 0;  ///< The first of those axes, for errors.
    Range range = Range::Unchecked;
    std::optional<std::int64_t> true_count;

    [[nodiscard]] bool is_mask() const { return indices.dtype == DType::Bool; }
};

/// The result has the axes of `rest`, and before its axis `position` those that the picks broadcast to.
struct Selection {
    Array rest;
    std::vector<Pick> picks;
    int position = 0;
    bool is_full_mask =
        false;  ///< The key is a mask of all the axes and nothing else, for which NumPy has other rules.
};

/// Checks all but the values of the arrays, and that they broadcast.
Selection select(const Array& array, std::span<const KeyItem> key);

/// `array[:, :, indices]`, with `axis` colons.
Selection select_on_axis(const Array& array, const View& indices, int axis);

/// `array.flat[indices]`.
Selection select_flat(const Array& array, const View& indices);

/// The elements that `take_along_axis` reads. The indices have the array's rank.
Selection select_along_axis(const Array& array, const View& indices, int axis);

/// Replaces each mask by its true positions, and gives the shape that the picks broadcast to.
Dims resolve_masks(Selection& selection);

/// `around`, with `inner` put in before its item `position`.
Dims spliced(const Dims& around, int position, const Dims& inner);

/// What becomes of an index that is out of range. `Clip` takes no negative one to count from the end.
enum class IndexMode : std::uint8_t { Raise, Wrap, Clip };

/// Brings the indices into range, or throws NumPy's IndexError for the first that is not.
void confine(Selection& selection, IndexMode mode = IndexMode::Raise);

/// For confined picks: how many `unit`s of bytes each picked element lies from the first of `rest`, as int64.
View picked_offsets(std::span<const Pick> picks, std::int64_t unit = 1);

/// A pick of every position of an axis. Its indices vary along axis `place` of `rank`.
Pick pick_all(Device device, std::int64_t extent, std::int64_t stride, int place, int rank);

}  // namespace numfuse::np
