#pragma once

#include <map>
#include <span>
#include <string>

#include "cuda/parameters.h"
#include "ir/print.h"
#include "ir/stages.h"

namespace numfuse::cuda {

/// The points that a thread handles together. In the source, the first has the indices x0, x1 ...
struct Group {
    int size = 1;
    int axis = 0;
    int pitch = 1;
    std::string count = "1";      ///< How many of them exist.
    std::string is_own = "true";  ///< False where the thread only repeats another's points, to keep in step.
};

/// Prints the loads, arithmetic and stores of a group. Each value is an array, with an element for each point.
class ValuePrinter {
  public:
    ValuePrinter(const Nest& nest, const Schedule& schedule, const Stages& order, Source& source)
        : nest_(nest), schedule_(schedule), order_(order), parameters_(nest), source_(source) {}

    /// Prints the function's head, and the uniform values.
    void open_kernel(int words);
    /// Declares the indices of these axes, from a number that counts their slots.
    void unravel(const std::string& number, int first, int end);
    void compute(std::span<const int> values, const Group& group);
    void store(std::span<const Store> stores, const Group& group);
    /// For stores within a row. Every thread must get there, as it may store for its neighbours.
    void store_if_own(std::span<const Store> stores, const Group& group);

    /// The value at point `j` of the current group.
    [[nodiscard]] std::string element(int value) const;
    /// The address of a place at the indices x0, x1 ...
    [[nodiscard]] std::string address(int place) const;
    [[nodiscard]] std::string stride(int place, int axis, const char* type = "Index") const;
    [[nodiscard]] const Parameters& parameters() const { return parameters_; }

  private:
    void load(int value, const Group& group);
    void load_pack(const std::string& name, const Reach& reach, const Group& group);
    [[nodiscard]] std::string gather(const Instruction& instruction, const Group& group) const;
    [[nodiscard]] std::string array(int value) const;
    [[nodiscard]] std::string offset(int place, const char* type) const;
    [[nodiscard]] std::string transfer(const char* function, int place, const std::string& values,
                                       const Group& group) const;

    const Nest& nest_;
    const Schedule& schedule_;
    const Stages& order_;
    Parameters parameters_;
    Source& source_;
    int board_bytes_ = 0;
    std::map<int, std::string> packs_;  ///< What the values being computed have loaded together, by first place.
};

std::string reach_name(const Reach& reach);

/// A word of the parameter, as a value of this type.
inline std::string word(int position, const char* type = "Index") { return text(type, "(a.word[", position, "])"); }

}  // namespace numfuse::cuda
