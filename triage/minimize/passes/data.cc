// Passes that shrink the arguments: their layout, their shapes and their values.
#include <algorithm>

#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

// Up to this size, elements are simplified one at a time.
constexpr int64_t kFewElements = 4;

bool attempt_edit(Minimizer& minimizer, const std::function<Array(const Array&)>& edit) {
  Case candidate = minimizer.best();
  edit_arguments(candidate, [&](const Value& value) {
    return value.is_scalar() ? value : Value::of(edit(*value.array));
  });
  return minimizer.attempt(std::move(candidate));
}

Shape failing_coordinates(const Minimizer& minimizer) {
  return minimizer.divergence().details.value("index", Shape{});
}

// Cuts every axis of this extent, in all arguments alike, so that they still fit each other.
bool attempt_window(Minimizer& minimizer, int64_t extent, int64_t start, int64_t count) {
  return attempt_edit(minimizer, [&](Array array) {
    for (int axis = 0; axis < array.rank(); ++axis) {
      if (array.shape[axis] != extent) continue;
      array.offset += start * array.strides[axis];
      array.shape[axis] = count;
    }
    return array.copy();
  });
}

void shrink_extent(Minimizer& minimizer, int64_t extent) {
  for (int64_t count = 1; count < extent; count *= 2) {
    if (attempt_window(minimizer, extent, 0, count)) return;
    if (attempt_window(minimizer, extent, extent - count, count)) return;
  }
}

// Counted from the last, as broadcasting does.
void drop_axis(Minimizer& minimizer, int from_last) {
  attempt_edit(minimizer, [from_last](Array array) {
    if (array.rank() > from_last && array.size() > 0) array.shape[array.rank() - 1 - from_last] = 1;
    return array.copy();
  });
}

Array without_unit_axes(Array array) {
  if (array.rank() > 1)
    array.shape.erase(std::ranges::remove(array.shape, 1).begin(), array.shape.end());
  if (array.shape.empty()) array.shape = {1};
  array.strides = contiguous_strides(array.shape);
  return array;
}

// Edits the literal that is, or is at the base of, the `position`th array of the arguments.
bool attempt_on_one(Minimizer& minimizer, int position,
                    const std::function<Array(const Array&)>& edit) {
  Case candidate = minimizer.best();
  edit_argument(candidate, position,
                [&edit](const Value& value) { return Value::of(edit(*value.array)); });
  return minimizer.attempt(std::move(candidate));
}

std::vector<Array> argument_arrays(Case test_case) {
  std::vector<Array> arrays;
  edit_arguments(test_case, [&](const Value& value) {
    arrays.push_back(*value.array);
    return value;
  });
  return arrays;
}

}  // namespace

void plain_arguments(Minimizer& minimizer) {
  Case candidate = minimizer.best();
  candidate.dynamic = false;
  minimizer.attempt(candidate);
  for (size_t i = 0; !minimizer.oracle().measures() && i < minimizer.best().parameters.size();
       ++i) {
    candidate = with_literal_argument(minimizer.best(), i, minimizer.dialect());
    if (minimizer.attempt(without_unused_parameters(candidate))) return plain_arguments(minimizer);
  }
  attempt_edit(minimizer, [](Array array) {
    array.requires_grad = false;
    return array;
  });
}

void shrink_shapes(Minimizer& minimizer) {
  // Most faults are in one element, whose operands can then fill the arrays.
  const Shape failing = failing_coordinates(minimizer);
  if (!minimizer.attempt(with_one_element(minimizer.best(), failing))) {
    attempt_edit(minimizer, [&failing](const Array& array) {
      return array.size() > 0 ? filled(array, element_at(array, failing)) : array;
    });
  }

  std::set<int64_t, std::greater<>> extents;
  for (const Array& array : argument_arrays(minimizer.best()))
    extents.insert(array.shape.begin(), array.shape.end());
  for (int64_t extent : extents) shrink_extent(minimizer, extent);
  int rank = 0;
  for (const Array& array : argument_arrays(minimizer.best())) rank = std::max(rank, array.rank());
  for (int axis = rank - 1; rank > 1 && axis >= 0; --axis) drop_axis(minimizer, axis);
  attempt_edit(minimizer, without_unit_axes);
  attempt_edit(minimizer, [](Array array) {
    if (array.size() > 0) return array;
    std::ranges::replace(array.shape, 0, 1);
    Array ones =
        filled(Array::zeros(array.dtype, array.shape, array.container), {Interval::exactly(1)});
    ones.requires_grad = array.requires_grad;
    return ones;
  });
}

void ordinary_values(Minimizer& minimizer) {
  for (const UnusualValue kind : unusual_values_in(minimizer.best())) {
    if (is_extreme(kind)) minimizer.attempt(without_values(minimizer.best(), kind));
  }
}

void plain_values(Minimizer& minimizer) {
  // The fault may need them to be equal.
  minimizer.attempt(with_ones(minimizer.best()));
  const std::vector<Array> arrays = argument_arrays(minimizer.best());
  for (int position = 0; position < arrays.size(); ++position) {
    const int64_t size = arrays[position].size();
    const auto fill_with = [&](Wide plain) {
      if (plain > info(arrays[position].dtype).highest) return false;
      return attempt_on_one(minimizer, position, [&](const Array& array) {
        return filled(array, {Interval::exactly(plain)});
      });
    };
    if (fill_with(1) || fill_with(2) || size == 1) continue;
    // Halves of a long array, or single elements of a short one.
    const int64_t step = size <= kFewElements ? 1 : (size + 1) / 2;
    for (int64_t start = 0; start < size; start += step) {
      attempt_on_one(minimizer, position, [&](const Array& array) {
        Array edited = array.copy();
        for (int64_t i = start; i < std::min(start + step, size); ++i)
          edited[i] = {Interval::exactly(1)};
        return edited;
      });
    }
  }
}

}  // namespace tensorsift
