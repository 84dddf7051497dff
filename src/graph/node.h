#pragma once

#include <cstdint>
#include <memory>

#include "core/buffer.h"
#include "core/device.h"
#include "core/layout.h"
#include "core/value.h"
#include "ir/nest.h"
#include "ir/routine.h"
#include "ops/op.h"

namespace numfuse {

enum class NodeKind : std::uint8_t {
    Data,    ///< Computed: it has a buffer and no inputs.
    Iota,    ///< 0, 1, 2 ...
    Map,     ///< `op` of its inputs, which broadcast to its shape.
    Reduce,  ///< Its input has its own axes, then those to fold with `op`.
    Join,    ///< Its inputs, end to end along `axis`.
    Write,   ///< The bytes of input 0, but for the elements that this input views, which hold input 1. With an input 2
             ///< it is a scatter with `op`, and those are its indices.
    Gather,  ///< Input 0, each element moved by the bytes that input 1 gives.
    Call,    ///< A routine of its inputs, as `recipe` says.
};

class Node;

/// What a node reads: elements of another node, or else a number.
struct Input {
    Ref<Node> node;
    LayoutRef layout;
    Value number;
    DType dtype = DType::Bool;
};

/// One version of a storage. Its value never changes, but a pending node turns into `Data` when it is computed.
/// Except for a `Write` or `Call`, the elements lie in C order: the axes of a result are permuted when it is recorded.
class Node : public Counted<Node> {
  public:
    /// A pending node, which joins the record. The caller adds its inputs.
    Node(NodeKind pending, Device on, DType type, LayoutRef dense, std::int64_t size_in_bytes);
    /// A computed one. The buffer may have room for more than `size_in_bytes`, if that is given.
    Node(Device on, Buffer computed, std::int64_t size_in_bytes = -1);
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    ~Node();

    [[nodiscard]] bool is_pending() const { return kind != NodeKind::Data; }
    /// Whether it is made of nothing, as `zeros` and `arange` are.
    [[nodiscard]] bool is_generated() const;
    /// How many storages have it as their current version.
    [[nodiscard]] int names() const { return names_; }
    void add_names(int count);
    void become_data(Buffer computed);
    IndexFacts& index_facts();

    /// Its neighbours in the record.
    [[nodiscard]] Node* older() const { return older_; }
    [[nodiscard]] Node* newer() const { return newer_; }

    NodeKind kind;
    Op op = Op::cast;
    DType dtype = DType::Bool;
    Device device;
    std::uint8_t axis = 0;
    Direction direction = Direction::Along;
    bool plain = false;     ///< A reduce whose input is a matrix in memory, with the kept axes as rows or as columns.
    bool pinned = false;    ///< A write to memory that the outside can see, which must happen in place.
    bool in_order = false;  ///< Of a scatter.
    bool needed_before = false;  ///< Already computed once inside a kernel, without being stored.
    int mark = 0;                ///< Scratch for whoever is numbering nodes.
    std::uint64_t serial;        ///< Grows in program order.
    std::int64_t bytes;
    LayoutRef layout;
    SmallVector<Input, 2> inputs;
    Buffer buffer;
    std::unique_ptr<const Recipe> recipe;
    std::unique_ptr<IndexFacts> facts;  ///< Whoever changes the buffer in place must drop them.

  private:
    void count_bytes(int sign) const;
    void leave_record();

    int names_ = 0;
    Node* older_ = nullptr;
    Node* newer_ = nullptr;
    Node* next_dying_ = nullptr;
};

/// All pending nodes, in program order, and what they hold.
struct Record {
    Node* newest = nullptr;
    int size = 0;
    std::uint64_t next_serial = 1;
    std::int64_t kept_bytes = 0;     ///< Of buffers that no array names: only the record keeps them alive.
    std::int64_t awaited_bytes = 0;  ///< Of pending nodes that arrays name.
};

inline Record record;

}  // namespace numfuse
