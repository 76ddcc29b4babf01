// Gradients of matrix products, convolution, pooling and losses.
#include "engine/autodiff/rule.h"
#include "engine/ops/family.h"

namespace tensorsift::engine::autodiff {
namespace {

using enum Kind;

Term matmul(In a, In b) { return op("matmul", {a, b}); }
Term transposed(In x) { return op("transpose", {x, -2, -1}); }
Term as_rows(In x, int64_t columns) { return reshape(x, {x.numel() / columns, columns}); }

Term matrix_product(S s) {
  Term a = s[0];
  Term b = s[1];
  Term dy = s.dy;
  if (b.rank() == 1) {
    b = op("unsqueeze", {b, -1});
    dy = op("unsqueeze", {dy, -1});
  }
  if (a.rank() == 1) {
    a = op("unsqueeze", {a, 0});
    dy = op("unsqueeze", {dy, -2});
  }
  return reshape(s.wrt == 0 ? sum_to(matmul(dy, transposed(b)), a.shape())
                            : sum_to(matmul(transposed(a), dy), b.shape()),
                 s.input.shape());
}

Term outer(S s) { return s.wrt == 0 ? matmul(s.dy, s[1]) : matmul(s[0], s.dy); }

Term linear(S s) {
  if (s.wrt == 0) return matmul(s.dy, s[1]);
  return matmul(transposed(as_rows(s.dy, s.input.shape()[0])), as_rows(s[0], s.input.shape()[1]));
}

// Slides a window over the last axes of `x`, and appends an axis for each of the window's.
Term windows(Term x, const Shape& window, int64_t stride) {
  int64_t dim = x.rank() - window.size();
  for (const int64_t extent : window) x = op("unfold", {x, dim++, extent, stride});
  return x;
}

// A convolution is the product of a matrix with a row for each window, and the weights.
Term convolution(S s) {
  const Term weight = s[1];
  const Shape window(weight.shape().begin() + 2, weight.shape().end());
  const int64_t row_length = weight.numel() / weight.shape()[0];
  const auto window_rows = [&](In x) {
    const Term padded = op("pad", {x, Shape(2 * window.size(), int_at(s.arguments, 3))});
    const Term slid = windows(padded, window, int_at(s.arguments, 2));
    return as_rows(op("movedim", {slid, 1, std::ssize(window) + 1}), row_length);
  };
  const Term dy = as_rows(op("movedim", {s.dy, 1, -1}), weight.shape()[0]);
  const Shape& shape = s.input.shape();
  if (s.wrt == 1) return reshape(matmul(transposed(dy), window_rows(s[0])), shape);
  return send_back(matmul(dy, as_rows(weight, row_length)), window_rows(numbered(shape)), shape);
}

// A row for each element of the result.
Term pooled_rows(S s, In x) {
  const Shape window(s.forward.name.ends_with("1d") ? 1 : 2, int_at(s.arguments, 1));
  return as_rows(windows(x, window, int_at(s.arguments, 2)), element_count(window));
}

Term max_pool(S s) {
  const Term winners = op("argmax", {pooled_rows(s, s.x()), 1, true});
  const Term sources = op("gather", {pooled_rows(s, numbered(s.input.shape())), 1, winners});
  return send_back(s.dy, sources, s.input.shape());
}

Term average_pool(S s) {
  const Term sources = pooled_rows(s, numbered(s.input.shape()));
  const Term shares = as_rows(s.dy, 1) / sources.shape()[1];
  return send_back(shares.broadcast_to(sources.shape()), sources, s.input.shape());
}

// From the derivative of each element's loss.
Term mean_loss(S s, In slopes) { return slopes * (s.dy / slopes.numel()); }

Term logistic_loss(S s) { return mean_loss(s, s.wrt == 0 ? op("sigmoid", s[0]) - s[1] : -s[0]); }

Term cross_entropy(S s) {
  const Shape& shape = s.input.shape();
  const Term is_label = numbered({shape[1]}) - 1 == as_rows(tensor_at(s.arguments, 1), 1);
  const Term chances = op("softmax", {s.x(), 1});
  return where(is_label, chances - 1, chances) * (s.dy / shape[0]);
}

}  // namespace

void add_product_rules(Rules& rules) {
  add_formulas(
      rules,
      {
          {"matmul", matrix_product, kAnalytic},
          {"dot", [](S s) { return s.dy * s.other(); }, kAnalytic},
          {"outer", outer, kAnalytic},
          {"linear", linear, kAnalytic},
          {"conv1d", convolution},
          {"conv2d", convolution},
          {"max_pool1d", max_pool},
          {"max_pool2d", max_pool},
          {"avg_pool1d", average_pool, kLinear},
          {"avg_pool2d", average_pool, kLinear},
          {"mse_loss", [](S s) { return mean_loss(s, 2 * (s.x() - s.other())); }},
          {"l1_loss", [](S s) { return mean_loss(s, op("sign", s.x() - s.other())); }},
          {"smooth_l1_loss", [](S s) { return mean_loss(s, op("hardtanh", s.x() - s.other())); }},
          {"binary_cross_entropy_with_logits", logistic_loss},
          {"cross_entropy", cross_entropy},
      });
}

}  // namespace tensorsift::engine::autodiff
