// The mutator of the fuzzers for readers.
#include <limits>
#include <nlohmann/json.hpp>

#include "fuzz/standalone/harness.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tensorsift {
namespace {

using Json = nlohmann::json;

constexpr int kBytesPercent = 10;
constexpr int kDigitsPercent = 30;
// Copying and printing JSON recurse.
constexpr int kDeepest = 300;

struct Place {
  Json* value;
  std::string key;  // Of the nearest object above.
};

Json parse_shallow(std::string_view text) {
  const auto keep = [](int depth, Json::parse_event_t, Json&) { return depth <= kDeepest; };
  return Json::parse(text, keep, false);
}

std::string printed(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void collect(Json& json, const std::string& key, std::vector<Place>& places) {
  places.push_back({&json, key});
  if (!json.is_structured()) return;
  for (auto item = json.begin(); item != json.end(); ++item)
    collect(*item, json.is_object() ? item.key() : key, places);
}

std::string with_other_bytes(std::string text) {
  const size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  return text;
}

Json odd_value(Choices& choices) {
  using Limits = std::numeric_limits<int64_t>;
  if (choices.percent(40)) return choices.between(-2, 9);
  return choices.pick<Json>({nullptr, true, "", 0.5, 1e300, Json::array(), Json::object(), 1 << 20,
                             1LL << 32, Limits::max(), Limits::min()});
}

// An array's bytes, with the same length: small numbers, and the ends of an integer's range.
std::string with_other_digits(std::string hex, Choices& choices) {
  const std::string_view word = choices.pick<std::string_view>(
      {"00", "03", "ff", "80", "ffffffffffffffff", "ffffffffffffff7f", "0000000000000080",
       "0000000001000000", "0000001000000000"});
  if (word.size() <= hex.size())
    hex.replace(choices.below(hex.size() / word.size()) * word.size(), word.size(), word);
  return hex;
}

void change_in_kind(Json& value, Choices& choices) {
  if (value.is_string()) {
    value = with_other_bytes(value.get<std::string>());
  } else if (!value.is_structured() || value.empty()) {
    value = odd_value(choices);
  } else if (value.is_array() && choices.percent(50)) {
    value.push_back(choices.pick(value));
  } else {
    value.erase(std::next(value.begin(), choices.below(value.size())));
  }
}

}  // namespace

std::string damage_json(std::string_view text, std::string_view donor, Choices& choices) {
  Json json = parse_shallow(text);
  if (json.is_discarded() || choices.percent(kBytesPercent))
    return with_other_bytes(std::string(text));
  std::vector<Place> places;
  collect(json, "", places);
  if (choices.percent(kDigitsPercent)) {
    std::erase_if(places, [](const Place& place) {
      return place.key != "bytes" || !place.value->is_string();
    });
    if (places.empty()) return std::string(text);
    Json& hex = *choices.pick(places).value;
    hex = with_other_digits(hex, choices);
    return printed(json);
  }
  const Place place = choices.pick(places);
  Json other = parse_shallow(donor);
  if (!other.is_discarded()) collect(other, "", places);

  if (choices.percent(10)) {
    *place.value = odd_value(choices);
  } else if (choices.percent(40)) {
    change_in_kind(*place.value, choices);
  } else {
    // What stands under the same key elsewhere is well formed here too, so it gets further.
    std::erase_if(places, [&place](const Place& candidate) {
      return candidate.key != place.key || candidate.value->type() != place.value->type();
    });
    *place.value = *choices.pick(places).value;
  }
  return printed(json);
}

}  // namespace tensorsift
