#include "cuda/routines/launcher.h"
#include "ir/print.h"

namespace numfuse::cuda {
namespace {

constexpr std::string_view kSource =
#include "routines_scan.inc"
    ;
constexpr KernelFamily kScan{kSource, "ScanParameters", device::kScanThreads, 4};

// These decide the order of a fold, so they are not read from the GPU at hand.
constexpr std::int64_t kThreadSegment = 64;
constexpr std::int64_t kShortLine = 128;
constexpr std::int64_t kWarpLine = 1024;
constexpr std::int64_t kBlockSegment = 4096;
constexpr std::int64_t kEnoughThreads = std::int64_t{1} << 16;

/// No `Total` in device/scan.h is larger.
constexpr std::int64_t kTotalBytes = 16;

/// Whether any bracketing gives the same, but for rounding. A complex product's parts could overflow on the way.
bool is_associative(Op op, DType dtype) {
    switch (op) {
        case Op::multiply: return kind(dtype) != Kind::Complex;
        case Op::fmax:
        case Op::fmin:
        case Op::gcd:
        case Op::bitwise_and:
        case Op::bitwise_or:
        case Op::bitwise_xor:
        case Op::logical_xor:
        case Op::logaddexp:
        case Op::logaddexp2: return true;
        default: return has_identity(op);
    }
}

struct Division {
    int lanes;  ///< Of one worker.
    std::int64_t segment;
};

/// Lines are cut into segments only if there are too few to fill the GPU, as that reads them twice.
Division divide(const device::Lines& lines) {
    const auto fills_gpu = [&](int lanes) { return lines.outer * lines.inner * lanes >= kEnoughThreads; };
    if (lines.inner > 1 || lines.length <= kThreadSegment) return {1, fills_gpu(1) ? lines.length : kThreadSegment};
    if (lines.length <= kWarpLine || fills_gpu(32)) return {32, lines.length};
    return {device::kScanThreads, fills_gpu(device::kScanThreads) ? lines.length : kBlockSegment};
}

std::string kernel_call(const std::string& fold, const device::Lines& lines, int lanes, std::string_view only_total) {
    if (lines.inner > 1) return text("scan_columns<", fold, ", ", only_total, ">(p)");
    if (lanes == 1) return text("scan_rows_in_order<", fold, ">(p)");
    return text("scan_rows<", fold, ", ", lanes, ", ", only_total, ">(p)");
}

/// A fold of device/scan.h, and the one of its totals.
struct Folds {
    std::string of_elements;
    std::string of_totals;
};

Folds plain_folds(Op op, DType dtype) {
    const std::string plain = text("Plain<", type_name(dtype), ", op::", info(op).name, '>');
    return {plain, plain};
}

Folds parallel_folds(Op op, DType dtype) {
    if (!dtypes::kInexact.has(dtype) || (op != Op::add && op != Op::multiply)) return plain_folds(op, dtype);
    const std::string fold = text(op == Op::add ? "WideSum<" : "ScaledProduct<", type_name(dtype), '>');
    return {fold, text("Carries<", fold, '>')};
}

/// Folds each segment, scans those totals in the same way, and then scans each segment from the total before it.
void scan_segments(Launcher launcher, const Folds& folds, const device::Lines& lines, Division division,
                   const std::byte* input, std::byte* result) {
    const std::int64_t segments = ceil_div(lines.length, division.segment);
    const std::int64_t count = lines.outer * lines.inner;
    const Buffer carries = segments > 1 ? launcher.allocate(count * (segments - 1) * kTotalBytes) : Buffer();
    device::ScanParameters parameters{input, result, carries.data(), lines, division.segment, segments};
    const auto launch = [&](std::string_view only_total, std::int64_t workers) {
        launcher.launch(kScan, kernel_call(folds.of_elements, lines, division.lanes, only_total),
                        ceil_div(workers * division.lanes, device::kScanThreads), &parameters);
    };
    if (segments > 1) {
        launch("true", count * (segments - 1));
        const device::Lines totals{lines.outer, segments - 1, lines.inner};
        scan_segments(launcher, {folds.of_totals, folds.of_totals}, totals, divide(totals), carries.data(),
                      carries.data());
    }
    launch("false", count * segments);
}

void scan_short_rows(Launcher launcher, Op op, DType dtype, const device::Lines& lines, const std::byte* input,
                     std::byte* result) {
    device::ScanParameters parameters{input, result, nullptr, lines, lines.length, 1};
    const std::int64_t lines_each = device::short_scan_capacity(itemsize(dtype)) / lines.length;
    launcher.launch(kScan, text("scan_short_rows<", plain_folds(op, dtype).of_elements, ">(p)"),
                    ceil_div(lines.outer, lines_each), &parameters);
}

}  // namespace

void scan(Launcher launcher, Op op, DType dtype, const device::Lines& lines, const std::byte* input,
          std::byte* result) {
    if (lines.inner == 1 && lines.length <= kShortLine)
        return scan_short_rows(launcher, op, dtype, lines, input, result);
    const Division division = is_associative(op, dtype) ? divide(lines) : Division{1, lines.length};
    const bool is_sequential = division.lanes == 1 && division.segment >= lines.length;
    scan_segments(launcher, is_sequential ? plain_folds(op, dtype) : parallel_folds(op, dtype), lines, division, input,
                  result);
}

}  // namespace numfuse::cuda
