// Vector and Frobenius norms, computed in float64.
#include <limits>

#include "engine/ops/eigen.h"
#include "engine/ops/paddle/families.h"
#include "engine/ops/rows.h"

namespace tensorsift::engine {
namespace {

struct Norm {
  double order;
  std::vector<bool> reduced;
  bool keeps_dims;
};

std::vector<bool> reduced_dims(const Tensor& x, const Ints& dims, bool all) {
  return all ? std::vector<bool>(x.rank(), true) : dim_mask(dims, x.rank());
}

Norm p_norm(Arguments arguments) {
  attribute_at(arguments, 3);  // Only the gradient uses epsilon.
  return {attribute_at(arguments, 1),
          reduced_dims(tensor_at(arguments, 0), {int_at(arguments, 2)}, bool_at(arguments, 5)),
          bool_at(arguments, 4)};
}

Norm frobenius_norm(Arguments arguments) {
  return {2, reduced_dims(tensor_at(arguments, 0), ints_at(arguments, 1), bool_at(arguments, 3)),
          bool_at(arguments, 2)};
}

Metas infer_norm(const Tensor& x, const Norm& norm) {
  kFloats.check(x.dtype());
  Shape shape;
  for (size_t dim = 0; dim < x.rank(); ++dim) {
    if (!norm.reduced[dim] || norm.keeps_dims)
      shape.push_back(norm.reduced[dim] ? 1 : x.shape()[dim]);
  }
  return {{x.dtype(), shape}};
}

// Overwrites `row`.
double norm_of(std::span<double> row, double order) {
  if (order == 0) return (as_array(row) != 0).count();
  if (order == 2) return std::sqrt(as_array(row).square().sum());
  if (std::isinf(order)) {
    double extreme = order > 0 ? 0 : std::numeric_limits<double>::infinity();
    for (const double x : row) {
      extreme = order > 0 ? maximum(extreme, std::abs(x)) : minimum(extreme, std::abs(x));
    }
    return extreme;
  }
  for (double& x : row) x = std::pow(std::abs(x), order);
  return std::pow(as_array(row).sum(), 1 / order);
}

Tensors compute_norm(const Tensor& x, const Norm& norm, const Meta& result) {
  const Rows rows(x, norm.reduced);
  std::vector<double> values = load<double>(rows.view);
  std::vector<double> norms(rows.count);
  for (int64_t i = 0; i < rows.count; ++i) norms[i] = norm_of(rows.row(values, i), norm.order);
  return {make_tensor(result, norms)};
}

Operator norm_row(std::string name, std::vector<Parameter> parameters, Norm (*read)(Arguments)) {
  return {.name = std::move(name),
          .parameters = std::move(parameters),
          .infer = [read](Arguments all) { return infer_norm(tensor_at(all, 0), read(all)); },
          .kernel = {[read](Arguments all, const Metas& results) {
            return compute_norm(tensor_at(all, 0), read(all), results[0]);
          }},
          .infers_unknown_extents = true};
}

}  // namespace

void add_p_norms(Table& table) {
  table.push_back(norm_row("p_norm",
                           {{"x", kTensor},
                            {"porder", kScalar, 2.0},
                            {"axis", kInt, int64_t{-1}},
                            {"epsilon", kScalar, 1e-12},
                            {"keepdim", kBool, false},
                            {"asvector", kBool, false}},
                           p_norm));
  table.push_back(norm_row(
      "frobenius_norm",
      {{"x", kTensor}, {"dim", kInts}, {"keepdim", kBool, false}, {"reduce_all", kBool, false}},
      frobenius_norm));
}

}  // namespace tensorsift::engine
