#include <utility>

#include "array/assign.h"
#include "array/compose.h"
#include "array/creation.h"
#include "array/reshape.h"
#include "array/views.h"
#include "core/text.h"
#include "grad/compose.h"
#include "grad/cotangents.h"
#include "grad/rules.h"

/// The rules of writes. Each edits the cotangent of the new version into that of the old one.
namespace numfuse::grad {
namespace {

constexpr int kValue = 0;
constexpr int kOld = 1;

/// The rows that a scatter hits, in any storage that is laid out like its target's.
class Rows {
  public:
    Rows(View indices, LayoutRef table, DType dtype)
        : indices_(std::move(indices)), table_(std::move(table)), dtype_(dtype) {}

    [[nodiscard]] View table_in(const View& whole) const { return {whole.storage, table_, dtype_}; }

    [[nodiscard]] View read(const View& whole) const {
        const View given = np::reshape({np::as_dtype(indices_, DType::Int64)}, {indices_.size(), 1});
        const View from_end = apply(Op::add, {given, Input::weak_int(table_->shape[0])});
        const View rows = apply(Op::where, {apply(Op::less, {given, Input::weak_int(0)}), from_end, given});
        const View offsets = apply(Op::multiply, {rows, Input::weak_int(table_->strides[0])});
        const View first_row{whole.storage, make_layout(table_->offset, shape(), {0, table_->strides[1]}), dtype_};
        const LayoutRef reach = make_layout(0, {table_->shape[0]}, {table_->strides[0]});
        return dispatch(primitive::Gather{&first_row, &offsets, dense_layout(shape(), itemsize(dtype_)), reach.get()});
    }

    void write(Op op, const View& whole, const Input& values) const {
        const View table = table_in(whole);
        const View given = values.array != nullptr ? np::as_dtype(*values.array, dtype_)
                                                   : np::convert(values, dtype_, whole.device(), scalar_layout());
        const View spread = np::broadcast_to({given}, shape());
        dispatch(primitive::Scatter{op, &table, &indices_, &spread, false});
    }

    /// Each element of a storage like `whole`, folded with the values that go to it.
    [[nodiscard]] View folded(Op op, const View& whole, const View& values) const {
        const Input start(identity(op, dtype_), dtype_);
        const LayoutRef layout = dense_layout({ceil_div(whole.storage->bytes(), itemsize(dtype_))}, itemsize(dtype_));
        View totals = np::convert(start, dtype_, whole.device(), layout);
        write(op, totals, values);
        return totals;
    }

    /// For each update, whether no later one goes to its row.
    [[nodiscard]] View are_last() const {
        constexpr int kSize = itemsize(DType::Int64);
        const Rows marks(indices_, dense_layout({table_->shape[0], 1}, kSize), DType::Int64);
        const View last = np::convert(Input::weak_int(0), DType::Int64, indices_.device(), marks.table_);
        const View turns = np::reshape({dispatch(primitive::Iota{indices_.device(), indices_.size()})}, marks.shape());
        marks.write(Op::maximum, last, turns);
        return apply(Op::equal, {marks.read(last), turns});
    }

  private:
    [[nodiscard]] Dims shape() const { return {indices_.size(), table_->shape[1]}; }

    View indices_;
    LayoutRef table_;
    DType dtype_;
};

void give_values(Flow& flow, const View& cotangent) {
    flow.give(kValue, np::as_dtype(cotangent, flow.source(kValue).dtype));
}

Rule assignment_rule(Rows rows) {
    return [rows = std::move(rows)](Flow& flow) {
        const View& whole = flow.editable_cotangent();
        if (flow.wants(kValue)) give_values(flow, apply(Op::where, {rows.are_last(), rows.read(whole), kZero}));
        if (!flow.wants(kOld)) return;
        rows.write(Op::cast, whole, kZero);
        flow.hand_over(kOld);
    };
}

Rule sum_rule(Rows rows, bool subtracts) {
    return [rows = std::move(rows), subtracts](Flow& flow) {
        const View picked = flow.wants(kValue) ? rows.read(flow.editable_cotangent()) : View();
        flow.hand_over(kOld);
        if (picked.storage) give_values(flow, subtracts ? apply(Op::negative, {picked}) : picked);
    };
}

/// The old element and the values that tie for the result share its cotangent equally.
Rule extreme_rule(Rows rows, View old, View values, View result) {
    return [rows = std::move(rows), old = std::move(old), values = std::move(values),
            result = std::move(result)](Flow& flow) {
        const View& whole = flow.editable_cotangent();
        const View extremes = rows.read(result);
        const View wins = apply(Op::equal, {np::as_dtype(values, extremes.dtype), extremes});
        const View stays = apply(Op::equal, {rows.read(old), extremes});
        const View count = apply(Op::add, {rows.read(rows.folded(Op::add, whole, wins)), stays});
        const View share = apply(Op::divide, {rows.read(whole), count});
        rows.write(Op::cast, whole, apply(Op::where, {stays, share, kZero}));
        flow.hand_over(kOld);
        give_values(flow, apply(Op::where, {wins, share, kZero}));
    };
}

Rule product_rule(Rows rows, View old, View values) {
    return [rows = std::move(rows), old = std::move(old), values = std::move(values)](Flow& flow) {
        const View& whole = flow.editable_cotangent();
        const auto fold = [&](Op op, const View& terms) { return rows.read(rows.folded(op, whole, terms)); };
        const auto scaled = [picked = rows.read(whole)](const View& factors) {
            return apply(Op::multiply, {picked, apply(Op::conjugate, {factors})});
        };
        const View of_values = scaled(apply(Op::multiply, {rows.read(old), product_of_others(values, fold)}));
        rows.write(Op::cast, whole, scaled(fold(Op::multiply, values)));
        flow.hand_over(kOld);
        give_values(flow, of_values);
    };
}

}  // namespace

Rule rule_for(const primitive::Assign& assign) {
    const View& target = *assign.target;
    if (may_overlap(*target.layout, itemsize(target.dtype))) return refusal("a write to a view that overlaps itself");
    return [place = target.layout, dtype = target.dtype](Flow& flow) {
        const View part{flow.editable_cotangent().storage, place, dtype};
        const View written = flow.wants(kValue) ? np::copy(part, dtype) : View();
        if (flow.wants(kOld)) {
            np::assign(np::Array{part}, kZero);
            flow.hand_over(kOld);
        }
        if (written.storage) flow.give(kValue, written);
    };
}

Rule rule_for(const primitive::Scatter& scatter, const View& old, const View& values) {
    const View& target = *scatter.target;
    Rows rows(save(*scatter.indices), target.layout, target.dtype);
    switch (scatter.op) {
        case Op::cast: return assignment_rule(std::move(rows));
        case Op::add:
        case Op::subtract: return sum_rule(std::move(rows), scatter.op == Op::subtract);
        case Op::multiply: return product_rule(std::move(rows), old, values);
        case Op::maximum:
        case Op::minimum:
        case Op::fmax:
        case Op::fmin: return extreme_rule(std::move(rows), old, values, save(whole_of(target)));
        default: return refusal(text(info(scatter.op).name, ".at"));
    }
}

}  // namespace numfuse::grad
