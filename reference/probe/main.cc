// Shows the reference's enclosures to the Python tests beside this file.
// With --operators it lists the operator table. Otherwise it answers each line of input,
// {"dialect": NAME, "case": CASE}, with one line of JSON.
#include <iostream>
#include <nlohmann/json.hpp>

#include "reference/interpreter/evaluation.h"
#include "reference/language/case_json.h"
#include "reference/language/errors.h"
#include "reference/numbers/number_text.h"

namespace tensorsift {
namespace {

// "LOW HIGH MAY_BE_NAN " for each element, with "nan" for the ends if there are no numbers.
std::string enclosures(const Array& array, Interval Element::* part) {
  const DType format = is_integral(array.dtype) ? array.dtype : DType::kFloat64;
  std::string text;
  for (int64_t position : array.positions()) {
    const Interval x = as_stored(array.storage->elements[position].*part, array.dtype);
    text +=
        x.has_numbers ? number_text(x.low, format) + " " + number_text(x.high, format) : "nan nan";
    text += x.may_be_nan ? " 1 " : " 0 ";
  }
  return text;
}

Json describe(const Value& value) {
  if (value.is_sequence()) {
    Json items = Json::array();
    for (const Value& item : value.items()) items.push_back(describe(item));
    return items;
  }
  if (!value.array) return nullptr;
  const Array& array = *value.array;
  Json json = {{"dtype", name_of(array.dtype)},
               {"shape", array.shape},
               {"real", enclosures(array, &Element::real)}};
  if (is_complex(array.dtype)) json["imag"] = enclosures(array, &Element::imag);
  return json;
}

// Describes the first call.
Json answer(const Json& request) try {
  const Case test_case = case_from_json(request.at("case"));
  const CallRecord call = evaluate(test_case, builtin_dialect(request.at("dialect"))).calls[0];
  if (call.status == CallRecord::Status::kRaised) return {{"raises", call.error.message}};
  if (call.status == CallRecord::Status::kUndecided) return {{"undecided", call.error.message}};
  return {{"result", describe(call.result)},
          {"arguments", describe(Value::tuple(call.arguments))},
          {"gradients", describe(Value::tuple(call.gradients))}};
} catch (const Unmodelled& error) {
  return {{"unmodelled", error.what()}};
}

}  // namespace
}  // namespace tensorsift

int main(int argc, char** argv) try {
  using namespace tensorsift;
  if (argc == 2 && std::string_view(argv[1]) == "--operators") {
    for (const Operator& row : all_operators()) std::cout << row.name << '\n';
    return 0;
  }
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(Json::parse(line)) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "reference_probe: " << error.what() << '\n';
  return 2;
}
