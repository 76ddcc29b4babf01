// Which operators run on the device, and which do not.
#include <algorithm>

#include "cuda/ops/families.h"

namespace tensorsift::cuda {
namespace {

using Kind = Placement::Kind;

// The kernels in the rows of these touch elements only through the functions that `DeviceBackend`
// takes over, so they serve as they are.
// clang-format off
constexpr std::string_view kViews[] = {
    "detach", "transpose", "transpose_", "squeeze", "squeeze_", "unsqueeze", "unsqueeze_", "permute",
    "movedim", "diagonal", "unfold", "expand", "narrow", "select", "getitem", "share_data",
};
constexpr std::string_view kProducts[] = {"matmul", "dot", "outer", "linear"};
constexpr std::string_view kCompositions[] = {
    "reshape", "flatten", "contiguous", "setitem", "flip", "roll", "tile", "pad", "diag_embed",
    "cat", "stack", "pixel_unshuffle", "zeros_like", "ones_like", "full_like", "full", "eye",
    "fill_", "copy_", "assign_", "conv1d", "conv2d",
};
// clang-format on

struct Fallback {
  std::string_view name;
  std::string_view note;
};

constexpr Fallback kFallbacks[] = {
    {"dpsgd", "its kernel is CPU-only, as in Paddle"},
    {"unique_all", "it compares whole slices"},
    {"logcumsumexp_grad", "it is a serial recurrence"},
    {"imag_grad", "no device kernel builds a complex number from its parts"},
    // These are otherwise on the device.
    {"unique", "with is_sorted=False it is unique_raw, which runs on the CPU"},
    {"random_seed", "with force_cpu=True it runs on the CPU"},
    {"selected_rows", "in a program it gives SelectedRows, which stay on the CPU"},
    {"add_n", "on SelectedRows it runs on the CPU"},
};

std::string_view fallback_note(std::string_view name) {
  const auto* found = std::ranges::find(kFallbacks, name, &Fallback::name);
  return found == std::end(kFallbacks) ? "" : found->note;
}

void add_row_kernels(Kernels& kernels, std::span<const std::string_view> names, Kind kind) {
  for (const std::string_view name : names) {
    kernels[std::string(name)] = {engine::find_operator(name).kernel.function, kind};
  }
}

// A gradient is a formula over other operators, and an in-place variant ends with a copy.
void add_derived(Kernels& kernels) {
  for (const engine::Operator& op : engine::operators()) {
    if (kernels.contains(op.name) || !fallback_note(op.name).empty()) continue;
    if (op.name.ends_with("_grad")) kernels[op.name] = {op.kernel.function, Kind::kComposed};
    if (op.mutation != engine::Mutation::kData) continue;
    const auto plain = kernels.find(op.name.substr(0, op.name.size() - 1));
    if (plain == kernels.end()) continue;
    const auto& [function, kind] = plain->second;
    kernels[op.name] = {in_place_kernel(engine::find_operator(plain->first), function), kind};
  }
}

}  // namespace

const Kernels& device_kernels() {
  static const Kernels table = [] {
    Kernels kernels;
    for (const auto add :
         {add_elementwise, add_rows, add_sorting, add_indexing, add_generated, add_composed}) {
      add(kernels);
    }
    add_row_kernels(kernels, kViews, Kind::kView);
    add_row_kernels(kernels, kProducts, Kind::kKernel);
    add_row_kernels(kernels, kCompositions, Kind::kComposed);
    add_derived(kernels);
    return kernels;
  }();
  return table;
}

Placement placement_of(std::string_view operator_name) {
  const Kernels& kernels = device_kernels();
  auto found = kernels.find(operator_name);
  // `fill` and `copy` exist only in place.
  if (found == kernels.end()) found = kernels.find(std::string(operator_name) + "_");
  return {found == kernels.end() ? Kind::kCpu : found->second.kind, fallback_note(operator_name)};
}

}  // namespace tensorsift::cuda
