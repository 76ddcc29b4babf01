#include "fuzz/generate/data.h"

#include <algorithm>

namespace tensorsift {
namespace {

// The magnitudes at which a float format, or a function of it, changes its ways.
std::vector<Wide> edges_of_float(const DTypeInfo& format) {
  const Wide first_gap_of_one = 1 / format.epsilon;
  return {format.highest,
          format.highest / 2,
          format.smallest_normal,
          format.smallest_normal * format.epsilon,
          format.smallest_normal / 4,
          1 + format.epsilon,
          1 - format.epsilon / 2,
          0.5L - format.epsilon / 4,
          format.epsilon,
          first_gap_of_one + 1,
          2 * first_gap_of_one,
          std::sqrt(format.highest) * 2,
          std::sqrt(format.smallest_normal) / 2,
          std::log(format.highest),
          std::log(format.highest) + 0.5L,
          0.1L,
          0.2L,
          0.3L,
          1.5L,
          2.5L,
          3,
          6,
          7,
          20,
          100,
          127,
          255,
          1e-4L,
          1e-10L,
          3.14159265358979323846L,
          1e5L,
          0x1p31L,
          0x1p63L,
          1e30L};
}

std::vector<Wide> edges_of_integer(const DTypeInfo& format) {
  return {0,
          1,
          -1,
          -1,
          2,
          -2,
          3,
          7,
          8,
          31,
          32,
          63,
          64,
          100,
          127,
          -128,
          format.lowest,
          format.lowest,
          format.lowest + 1,
          format.highest,
          format.highest - 1,
          std::ceil(format.highest / 2),
          std::ceil(std::sqrt(format.highest)),
          0x1p24L + 1,
          0x1p53L + 1};
}

Wide draw_edge(Choices& choices, DType dtype) {
  static const auto edges = [] {
    std::vector<std::vector<Wide>> by_dtype;
    by_dtype.reserve(kAllDTypes.size());
    for (DType each : kAllDTypes)
      by_dtype.push_back((is_integral(each) ? edges_of_integer : edges_of_float)(info(each)));
    return by_dtype;
  }();
  return choices.pick(edges[static_cast<int>(dtype)]);
}

Wide special_float(Choices& choices, DType dtype) {
  static constexpr std::array<Wide, 9> kCommon = {0, 0, 1, 1, 2, 0.5, kInfinity, kInfinity, kNaN};
  const Wide size = choices.percent(45) ? choices.pick(kCommon) : draw_edge(choices, dtype);
  return choices.percent(40) ? -size : size;
}

Wide draw_float(Choices& choices, DType dtype, ValueClass value_class) {
  switch (value_class) {
    case ValueClass::kSmallWhole:
      return choices.between(-4, 6);
    case ValueClass::kPositive:
      return 0.1L + 4 * choices.fraction();
    case ValueClass::kUnit:
      return 2 * choices.fraction() - 1;
    case ValueClass::kWide: {
      const int range = choices.percent(50) ? 12 : std::ilogb(info(dtype).highest);
      return std::ldexp(2 * choices.fraction() - 1, choices.between(-range, range));
    }
    case ValueClass::kSpecial:
    case ValueClass::kSpecialNonzero:
      return special_float(choices, dtype);
    default:
      return 8 * choices.fraction() - 4;
  }
}

Wide draw_integer(Choices& choices, DType dtype, ValueClass value_class) {
  switch (value_class) {
    case ValueClass::kSmallWhole:
      return choices.between(0, 4);
    case ValueClass::kPositive:
      return choices.between(1, 7);
    case ValueClass::kUnit:
      return choices.between(-1, 1);
    case ValueClass::kWide:
      return static_cast<int64_t>(choices.below(UINT64_MAX)) >> choices.below(64);
    case ValueClass::kSpecial:
    case ValueClass::kSpecialNonzero:
      return draw_edge(choices, dtype);
    default:
      return choices.between(-20, 20);
  }
}

Interval draw_number(Choices& choices, DType dtype, ValueClass value_class) {
  if (value_class == ValueClass::kSprinkled && choices.percent(15))
    value_class = ValueClass::kSpecial;
  if (dtype == DType::kBool) return Interval::exactly(choices.below(2));
  const Wide x =
      is_integral(dtype)
          ? wrap_to(static_cast<int64_t>(draw_integer(choices, dtype, value_class)), dtype)
          : round_to(draw_float(choices, dtype, value_class), dtype);
  return Interval::exactly(x == 0 && value_class == ValueClass::kSpecialNonzero ? 1 : x);
}

}  // namespace

ValueClass draw_value_class(Choices& choices) {
  return static_cast<ValueClass>(choices.weighted({22, 18, 14, 6, 8, 14, 6, 12}));
}

ValueClass draw_smooth_class(Choices& choices) {
  return static_cast<ValueClass>(choices.weighted({45, 15, 25, 15}));
}

DType draw_dtype(Choices& choices, DTypeSet allowed) {
  while (true) {
    const DType dtype = kAllDTypes[choices.weighted({7, 5, 5, 3, 8, 10, 8, 7, 28, 11, 5, 3})];
    if (allowed.contains(dtype)) return dtype;
  }
}

int64_t draw_extent(Choices& choices) {
  switch (choices.weighted({2, 12, 56, 30})) {
    case 0:
      return 0;
    case 1:
      return 1;
    case 2:
      return choices.between(2, 5);
    default:
      return choices.pick({7, 8, 9, 16, 17, 17, 32, 33, 33, 65});
  }
}

Shape draw_shape(Choices& choices, int64_t most_elements) {
  Shape shape(choices.weighted({8, 34, 34, 16, 8}));
  int64_t size = 1;
  for (int64_t& extent : shape) {
    extent = draw_extent(choices);
    if (size * extent > most_elements) extent = std::clamp<int64_t>(most_elements / size, 1, 2);
    size *= std::max<int64_t>(extent, 1);
  }
  choices.shuffle(shape);
  return shape;
}

Shape draw_broadcastable(Choices& choices, const Shape& shape) {
  if (choices.percent(65)) return shape;
  Shape other(shape.begin() + choices.below(shape.size() + 1), shape.end());
  for (int64_t& extent : other) {
    if (choices.percent(30)) extent = extent == 1 ? choices.between(2, 3) : 1;
  }
  if (other.size() == shape.size() && shape.size() < 4 && choices.percent(15))
    other.insert(other.begin(), 2);
  return other;
}

Array draw_array(Choices& choices, DType dtype, const Shape& shape, ValueClass value_class) {
  Array array = Array::zeros(dtype, shape);
  for (Element& element : array.storage->elements) {
    element.real = draw_number(choices, component_of(dtype), value_class);
    if (is_complex(dtype)) element.imag = draw_number(choices, component_of(dtype), value_class);
  }
  return array;
}

Array draw_indices(Choices& choices, const Shape& shape, int64_t extent) {
  Array array = Array::zeros(DType::kInt64, shape);
  for (Element& element : array.storage->elements) {
    element.real = Interval::exactly(choices.below(std::max<int64_t>(extent, 1)));
  }
  return array;
}

Value draw_scalar(Choices& choices, Container container, DType dtype, ValueClass value_class) {
  // A Python float's special values are those of the tensors that it meets.
  const bool as_narrow = dtype == DType::kFloat64 && choices.percent(70);
  const DType drawn = as_narrow                                       ? DType::kFloat32
                      : dtype == DType::kInt64 && choices.percent(80) ? DType::kInt8
                                                                      : dtype;
  return Value::scalar(container, dtype, draw_array(choices, drawn, {}, value_class)[0]);
}

}  // namespace tensorsift
