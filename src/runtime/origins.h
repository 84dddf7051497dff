#pragma once

#include <compare>
#include <string_view>

/// Which line of the user's program recorded each node. Nodes have no field for it: while someone watches, a table
/// beside the record keeps the serial at which each line took over.
namespace numfuse {

class Node;

struct SourceLine {
    std::string_view file;  ///< Lasts as long as the process. Empty if the line is not known.
    int number = 0;

    [[nodiscard]] bool is_known() const { return !file.empty(); }
    auto operator<=>(const SourceLine&) const = default;
};

/// Gives the line that this thread is running. It is called in the midst of the engine's work, which it must not
/// re-enter, and never while a kernel is being launched.
using LineFinder = SourceLine (*)();

/// Without one, as in a C++ program, no line is known.
void set_line_finder(LineFinder finder);

SourceLine current_line();

/// Not known if nobody was watching when the node, which must be pending, was recorded.
SourceLine origin_of(const Node& node);

/// Origins are noted for as long as one of these exists.
class OriginWatch {
  public:
    OriginWatch() { ++count_; }
    OriginWatch(const OriginWatch&) = delete;
    OriginWatch& operator=(const OriginWatch&) = delete;
    ~OriginWatch();

    /// Puts the nodes that are recorded next down to the current line.
    static void note() {
        if (count_ > 0) [[unlikely]]
            note_current_line();
    }

  private:
    static void note_current_line();

    static inline int count_ = 0;
};

}  // namespace numfuse
