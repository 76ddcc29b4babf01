#include "catalogue/input.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "base/user_error.h"
#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

using Values = Input::Values;

constexpr const char* kInputType = "input";
constexpr int64_t kLargestLiteralInput = 24;

// Of the tensor of which the input is a view.
Shape base_shape(const Input& input) {
  Shape shape = input.shape;
  switch (input.layout) {
    case Layout::kTransposed:
      std::swap(shape.back(), shape[shape.size() - 2]);
      break;
    case Layout::kChannelsLast:
      std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
      break;
    case Layout::kStrided:
      shape.back() *= 2;
      break;
    case Layout::kPadded:
      shape.back() += 3;
      break;
    case Layout::kOffset:
      ++shape[0];
      break;
    case Layout::kExpanded:
      shape[input.seed % shape.size()] = 1;
      break;
    case Layout::kContiguous:
      break;
  }
  return shape;
}

// With values that its dtype can hold.
Input fitted(Input input) {
  if (!is_integral(input.dtype) || input.selects) return input;
  if (input.values == Values::kReal) input.values = Values::kWhole;
  input.low = std::ceil(input.low);
  input.high = std::max(input.low + 1, std::ceil(input.high));
  if (input.dtype == DType::kUInt8 && input.low < 0) {
    input.high = std::max(input.high, -input.low);
    input.low = 0;
  }
  if (input.dtype == DType::kBool) input.low = 0, input.high = 1;
  return input;
}

std::string nested(std::span<const std::string> items, std::span<const int64_t> shape) {
  if (shape.empty()) return items[0];
  std::vector<std::string> rows;
  for (size_t at = 0, step = items.size() / shape[0]; at < items.size(); at += step)
    rows.push_back(nested(items.subspan(at, step), shape.subspan(1)));
  return "[" + absl::StrJoin(rows, ", ") + "]";
}

// Real numbers are distinct, as a tie would leave a result open.
std::string literal_data(const Input& input, const Shape& shape) {
  std::mt19937 random(input.seed);
  const int64_t count = size_of(shape);
  const double range = input.high - input.low;
  const double scale =
      range > 0 && range < 0.1 ? std::pow(10, 2 - std::floor(std::log10(range))) : 100;
  std::vector<std::string> items;
  for (int64_t i = 0; i < count; ++i) {
    const double place = (i + (20 + random() % 60) / 100.0) / count;
    const double number = input.values == Values::kWhole
                              ? input.low + random() % static_cast<uint64_t>(range + 1)
                              : std::round(scale * (input.low + range * place)) / scale;
    items.push_back(absl::StrCat(number + 0.0));
    std::swap(items.back(), items[random() % items.size()]);
  }
  return nested(items, shape);
}

std::string drawn_data(const Input& input, const Shape& shape, int seed) {
  const std::string random = absl::StrCat("np.random.RandomState(", seed, ")");
  const auto low = static_cast<int64_t>(input.low);
  const auto end = static_cast<int64_t>(input.high) + 1;
  if (input.values == Values::kUnique && !shape.empty() && shape.back() <= end) {
    Shape wider = shape;
    wider.back() = end;
    return absl::StrCat(random, ".random_sample(", shape_text(wider),
                        ").argsort()[..., :", shape.back(), "]");
  }
  if (input.values == Values::kWhole || input.values == Values::kUnique)
    return absl::StrCat(random, ".randint(", low, ", ", end, ", ", shape_text(shape), ")");
  const std::string uniform =
      absl::StrCat(random, ".uniform(", input.low, ", ", input.high, ", ", shape_text(shape), ")");
  if (input.values == Values::kSorted && !shape.empty()) return "np.sort(" + uniform + ")";
  if (input.values != Values::kDefinite || shape.size() < 2) return uniform;
  return absl::StrCat("(lambda a: a @ a.swapaxes(-1, -2) + ", shape.back(), " * np.eye(",
                      shape[shape.size() - 2], "))(", uniform, ")");
}

std::string data_of(const Input& input, const Shape& shape) {
  if (is_complex(input.dtype))
    return drawn_data(input, shape, input.seed) + " + 1j * " +
           drawn_data(input, shape, input.seed + 1);
  const int64_t count = Input{.shape = shape}.size();
  const bool is_literal =
      input.values <= Values::kReal && count > 0 && count <= kLargestLiteralInput;
  return is_literal ? literal_data(input, shape) : drawn_data(input, shape, input.seed);
}

std::string spelling_of(const Input& input, const Dialect& dialect) {
  const Shape shape = base_shape(input);
  const std::string name(name_of(input.dtype));
  const auto own = dialect.literals.find("tensor_" + name);
  std::string text = absl::StrReplaceAll(
      own != dialect.literals.end() ? own->second : dialect.literals.at("tensor"),
      {{"{data}", data_of(fitted(input), shape)},
       {"{dtype}", dialect.spell(input.dtype)},
       {"{name}", name},
       {"{shape}", shape_text(shape)}});
  const auto wrap = [&](const std::string& key) {
    if (const auto form = dialect.literals.find(key); form != dialect.literals.end()) {
      text = absl::StrReplaceAll(form->second,
                                 {{"{tensor}", text}, {"{shape}", shape_text(input.shape)}});
    }
  };
  wrap("layout_" + name_of(input.layout));
  if (input.requires_grad) wrap("with_gradient");
  return text;
}

}  // namespace

bool Input::can_have(Layout other, const Dialect& dialect) const {
  const size_t least_rank = other == Layout::kChannelsLast ? 3
                            : other == Layout::kTransposed ? 2
                                                           : 1;
  // A view would undo the order of the others.
  const bool is_free = values <= Values::kReal;
  return other == Layout::kContiguous || (is_free && shape.size() >= least_rank &&
                                          dialect.literals.contains("layout_" + name_of(other)));
}

Node input_node(const Input& given, const Dialect& dialect) {
  Input input = given;
  if (!input.can_have(input.layout, dialect)) input.layout = Layout::kContiguous;
  input.requires_grad &= is_float(input.dtype);
  const nlohmann::json recipe = {std::string(name_of(input.dtype)),
                                 std::vector(input.shape.begin(), input.shape.end()),
                                 input.values,
                                 input.low,
                                 input.high,
                                 input.seed,
                                 input.layout,
                                 input.requires_grad,
                                 input.selects};
  Node node{Node::Kind::kOpaque, spelling_of(input, dialect)};
  node.construct = std::make_shared<Construct>(Construct{kInputType, recipe.dump()});
  return node;
}

std::optional<Input> input_of(const Node& argument) try {
  if (!argument.construct || argument.construct->type != kInputType) return std::nullopt;
  const nlohmann::json recipe = nlohmann::json::parse(argument.construct->label);
  const std::vector<int64_t> shape = recipe.at(1);
  const std::optional<DType> dtype = dtype_named(recipe.at(0).get<std::string>());
  if (!dtype) throw UserError("an input has the unknown dtype " + recipe[0].dump());
  return Input{*dtype,       {shape.begin(), shape.end()},
               recipe.at(2), recipe.at(3),
               recipe.at(4), recipe.at(5),
               recipe.at(6), recipe.at(7),
               recipe.at(8)};
} catch (const nlohmann::json::exception& error) {
  throw UserError(std::string("an input's recipe is damaged: ") + error.what());
}

Input input_like(const Array& array) {
  Wide low = kInfinity;
  Wide high = -kInfinity;
  bool is_whole = true;
  for (int64_t i = 0, count = number_count(array); i < count; ++i) {
    const Wide x = std::clamp<Wide>(number_at(array, i), -1e6, 1e6);
    low = std::min(low, x);
    high = std::max(high, x);
    is_whole &= x == std::round(x);
  }
  if (!(low <= high)) low = high = 0;
  return {.dtype = array.dtype,
          .shape = array.shape,
          .values = is_whole ? Values::kWhole : Values::kReal,
          .low = static_cast<double>(std::ceil(100 * low) / 100),
          .high = static_cast<double>(std::max(std::ceil(100 * low), std::floor(100 * high)) / 100),
          .requires_grad = array.requires_grad};
}

}  // namespace tensorsift
