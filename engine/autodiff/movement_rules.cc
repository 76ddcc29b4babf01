// Gradients of operators that move, repeat, pick or overwrite elements.
#include <algorithm>
#include <unordered_map>

#include "engine/autodiff/rule.h"
#include "engine/faults/gradients.h"
#include "engine/ops/family.h"
#include "engine/program/kernel_registry.h"

namespace tensorsift::engine::autodiff {
namespace {

using enum Kind;

// clang-format off
constexpr std::string_view kMovers[] = {
    "reshape", "flatten", "transpose", "permute", "movedim", "squeeze", "unsqueeze", "expand",
    "narrow", "select", "diagonal", "unfold", "getitem", "flip", "roll", "tile", "tril", "triu",
    "repeat_interleave", "pad", "diag_embed", "cat", "stack", "pixel_unshuffle", "index_select",
    "take", "masked_select", "index_fill", "index_copy", "scatter", "where", "masked_fill", "fill",
    "copy", "assign", "setitem",
};
// clang-format on

// Whether a parameter supplies elements, rather than saying where they go.
bool supplies_elements(const Parameter& parameter) {
  constexpr std::string_view kSteering[] = {"index", "mask", "condition", "repeats"};
  constexpr ParameterKind kHolders[] = {kTensor, kTensors, kOperand, kScalar};
  return std::ranges::count(kHolders, parameter.kind) > 0 &&
         std::ranges::count(kSteering, parameter.name) == 0;
}

// Runs the operator itself on element numbers. So of several writes to one place, the one that
// stayed gets the gradient.
Term sources_of(S s) {
  ArgumentList arguments(s.arguments.begin(), s.arguments.end());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!supplies_elements(s.forward.parameters[i])) continue;
    Tensors marked;
    for (const Tensor& tensor : tensors_in(arguments[i])) {
      const bool is_input = i == s.wrt && marked.size() == s.item;
      marked.push_back(is_input ? numbered(tensor.shape())
                                : Term(Tensor::zeros(DType::kFloat64, tensor.shape())));
    }
    if (s.forward.parameters[i].kind == kTensors) {
      arguments[i] = marked;
    } else {
      arguments[i] = marked.empty() ? Argument(0.0) : Argument(marked[0]);
    }
  }
  return run_eagerly(s.forward, arguments)[0];
}

Term moved(S s) { return send_back(s.dy, sources_of(s), s.input.shape()); }

Term gathered(S s) {
  return send_back(s.dy, sources_of(s), s.input.shape(),
                   !faults::kGatherGradientOverwrites.is_on());
}

// `x` is a view whose storage was written through `source`, a view that may overlap it. Where
// elements of `source` share an address, the last one was written last.
Term overwritten(S s) {
  const Tensor& x = tensor_at(s.arguments, 0);
  const Tensor& source = tensor_at(s.arguments, 1);
  std::unordered_map<int64_t, int64_t> number_at;
  if (x.storage_id() == source.storage_id()) {
    int64_t number = 0;
    for (const int64_t position : source.positions()) number_at[position] = ++number;
  }
  std::vector<int64_t> numbers = x.positions();
  for (int64_t& number : numbers) number = number_at[number];
  const Term sources = make_tensor({DType::kInt64, x.shape()}, numbers);
  return s.wrt == 0 ? where(sources == 0, s.dy, 0) : send_back(s.dy, sources, source.shape());
}

Term picked(S s, const Argument& dim, In index) {
  return send_back(s.dy, op("gather", {numbered(s.input.shape()), dim, index}), s.input.shape());
}

Term sorted(S s) {
  const Argument& dim = s.arguments[1];
  const Term order = op("argsort", {s.input, dim, s.arguments[2]});
  if (faults::kSortGradientNotInverted.is_on()) return op("gather", {s.dy, dim, order});
  return picked(s, dim, order);
}

Term kth_value(S s) {
  if (s.input.rank() == 0) return s.dy;
  const Argument& dim = s.arguments[2];
  const Term order = op("argsort", {s.input, dim});
  return picked(s, dim, op("narrow", {order, dim, int_at(s.arguments, 1) - 1, 1}));
}

Term difference(S s) {
  const Shape& shape = s.input.shape();
  const Argument& dim = s.arguments[1];
  const int64_t length = s.dy.shape()[wrap_dim(int_at(s.arguments, 1), shape.size())];
  const auto from = [&](int64_t start) {
    return send_back(s.dy, op("narrow", {numbered(shape), dim, start, length}), shape);
  };
  return from(1) - from(0);
}

Term trace(S s) {
  const Term diagonal = op("diagonal", numbered(s.input.shape()));
  return send_back(s.dy.broadcast_to(diagonal.shape()), diagonal, s.input.shape());
}

Term added_at(S s, std::string_view reader) {
  return s.wrt == 0 ? s.dy : op(reader, {s.dy, s.arguments[1], s.arguments[2]});
}

}  // namespace

void add_movement_rules(Rules& rules) {
  for (const std::string_view name : kMovers) rules.push_back({name, moved, kLinear});
  add_formulas(rules,
               {
                   {"gather", gathered, kLinear},
                   {"overwrite", overwritten, kLinear},
                   {"diff", difference, kLinear},
                   {"trace", trace, kLinear},
                   {"index_add", [](S s) { return added_at(s, "index_select"); }, kLinear},
                   {"scatter_add", [](S s) { return added_at(s, "gather"); }, kLinear},
                   {"selected_rows",
                    [](S s) { return op("index_select", {s.dy, 0, s.arguments[1]}); }, kLinear},
                   {"sort", sorted},
                   {"topk", [](S s) { return picked(s, s.arguments[2], s.results()[1]); }},
                   {"kthvalue", kth_value},
               });
}

}  // namespace tensorsift::engine::autodiff
