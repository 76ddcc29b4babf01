#include "reference/judge/comparer.h"

#include <re2/re2.h>

#include <algorithm>

#include "reference/language/element_bytes.h"
#include "reference/numbers/number_text.h"

namespace tensorsift {
namespace {

using Json = nlohmann::json;

constexpr const char* kBecameATensor = "a number became a tensor, whose rules it then follows";

Divergence at(const Place& place, DivergenceKind kind, std::string expected, std::string actual,
              Json details) {
  details["path"] = place.json();
  return {.kind = kind,
          .expected = std::move(expected),
          .actual = std::move(actual),
          .details = std::move(details)};
}

void note_size_of_error(const Array& expected, const Array& actual, Divergence& divergence) {
  divergence.is_within_tolerance = divergence.is_only_in_signs = true;
  int64_t index = 0;
  expected.for_each([&](const Element& element) {
    for (const auto part : {&Element::real, &Element::imag}) {
      const Interval allowed = as_stored(element.*part, expected.dtype);
      const Wide got = (actual[index].*part).point();
      if (!allowed.contains(got)) {
        divergence.is_within_tolerance &= is_within_tolerance(got, allowed, expected.dtype);
        divergence.is_only_in_signs &= (got == 0 || std::isinf(got)) && allowed.contains(-got);
      }
      if (!is_complex(expected.dtype)) break;
    }
    ++index;
  });
}

// That one number of an array, counting both parts of complex elements, is not in `allowed`.
Divergence wrong_number(const Place& place, DivergenceKind kind, const Array& array, int64_t number,
                        const Interval& allowed, Wide got) {
  const DType dtype = array.dtype;
  const int parts = is_complex(dtype) ? 2 : 1;
  const auto bound = [&](Wide end) {
    return allowed.has_numbers
               ? Json(number_text(end, is_integral(dtype) ? dtype : DType::kFloat64))
               : Json();
  };
  return at(place, kind, interval_text(allowed, dtype),
            interval_text(Interval::exactly(got), dtype),
            {{"index", unravel(number / parts, array.shape)},
             {"part", parts == 1 ? Json() : Json(number % 2 == 0 ? "real" : "imag")},
             {"low", bound(allowed.low)},
             {"high", bound(allowed.high)},
             {"nan", allowed.may_be_nan}});
}

// The numbers of an array that a test has picked out.
struct Outliers {
  int64_t count = 0;
  int64_t worst = 0;
  Wide worst_error = -1;
  bool are_within_tolerance = true;

  void add(int64_t number, Wide eager, Wide got, DType dtype) {
    ++count;
    are_within_tolerance &= is_within_tolerance(got, Interval::exactly(eager), dtype);
    const Wide error = std::isnan(got - eager) ? kInfinity : std::abs(got - eager);
    if (error <= worst_error) return;
    worst = number;
    worst_error = error;
  }
};

}  // namespace

nlohmann::json Place::json() const {
  Json path = parent != nullptr ? parent->json() : Json::array();
  path.push_back(index >= 0 ? Json(index) : Json(key));
  return path;
}

Difference Comparer::unless_doubted(Divergence divergence, std::string doubt) {
  divergence.call = call_;
  if (doubt.empty()) doubt = standing_doubt;
  // The spread has said all that there is to say about a number.
  if (doubt.empty() && evidence_ != nullptr && !divergence.details.contains("index"))
    doubt = evidence_->doubt_about(divergence);
  if (doubt.empty()) return divergence;
  if (!judgement_.suspicion) judgement_.suspicion = {std::move(divergence), std::move(doubt)};
  return std::nullopt;
}

Difference Comparer::compare(const Value& expected, const Value& actual, const Place& place,
                             DivergenceKind value_kind) {
  if (expected.array && actual.kind == Value::Kind::kOther &&
      actual.text.starts_with(kArrayOfUnknownDType)) {
    const std::string dtype(name_of(expected.array->dtype));
    return unless_doubted(at(place, DivergenceKind::kDType, dtype,
                             actual.text.substr(kArrayOfUnknownDType.size()), {{"dtype", dtype}}));
  }
  if (expected.kind == Value::Kind::kOther)
    return compare_texts(expected, actual, place, value_kind);
  if (!same_type(expected, actual)) {
    return unless_doubted(at(place, DivergenceKind::kType, expected.type_name(),
                             actual.text.empty() ? actual.type_name() : actual.text,
                             {{"type", expected.type_name()}}));
  }
  if (expected.array) return compare_arrays(*expected.array, *actual.array, place, value_kind);
  if (expected.collection) return compare_items(expected, actual, place, value_kind);
  if (expected.dtype != actual.dtype) {
    return unless_doubted(at(place, value_kind, std::string(name_of(expected.dtype)),
                             std::string(name_of(actual.dtype)),
                             {{"equals", rules_.dialect.spell(expected.dtype)}}));
  }
  if (expected.text == actual.text) return std::nullopt;
  return unless_doubted(
      at(place, value_kind, expected.text, actual.text, {{"equals", Json(expected.text).dump()}}));
}

// Of values that the worker could send only as text.
Difference Comparer::compare_texts(const Value& expected, const Value& actual, const Place& place,
                                   DivergenceKind value_kind) {
  const bool is_alike = actual.kind == expected.kind && actual.text == expected.text;
  const bool is_unread_result =
      expected.text.starts_with(kArrayOfUnknownDType) && value_kind != DivergenceKind::kMutation;
  if (is_alike && !is_unread_result) return std::nullopt;
  static const RE2 is_whole(R"(-?\d+|(\{|set\(|range\(|slice\(|b'|deque\(|<class ).*)");
  return unless_doubted(
      at(place, value_kind, expected.text, actual.text.empty() ? actual.type_name() : actual.text,
         {{"text", expected.text}}),
      RE2::FullMatch(expected.text, is_whole) ? "" : "only the text of the value can be compared");
}

bool Comparer::is_converted(const Value& expected, const Value& actual) const {
  if (evidence_ == nullptr) return false;
  const auto& converts = rules_.terms->converts;
  const auto rule = converts.find(std::string(name_of(expected.array->container)));
  return rule != converts.end() && rule->second == name_of(actual.array->container);
}

bool Comparer::same_type(const Value& expected, const Value& actual) const {
  if (is_reimplemented() && expected.is_sequence() && actual.is_sequence()) return true;
  if (!expected.array || !actual.array) return expected.kind == actual.kind;
  const Dialect& dialect = rules_.dialect;
  const auto type = [&dialect](const Value& value) {
    const bool like_scalar = value.array->rank() == 0 && dialect.scalars_may_be_arrays &&
                             (value.is(Container::kNdarray) ||
                              (value.is_tensor() && dialect.zero_dim_results_are_scalars));
    if (like_scalar) return std::string(name_of(Container::kNumpyScalar));
    // Under NumPy's own dialect, tensors are ndarrays.
    const bool is_tensor_too =
        value.is(Container::kNdarray) && dialect.zero_dim_results_are_scalars;
    return is_tensor_too ? std::string(name_of(Container::kTensor)) : value.type_name();
  };
  return type(expected) == type(actual) || is_converted(expected, actual);
}

Difference Comparer::compare_items(const Value& expected, const Value& actual, const Place& place,
                                   DivergenceKind value_kind) {
  const Collection& wanted = *expected.collection;
  const size_t length = wanted.items.size();
  const bool same_keys = std::ranges::is_permutation(wanted.keys, actual.collection->keys);
  if (length != actual.items().size() || !same_keys) {
    const bool has_other_keys = length == actual.items().size();
    const auto describe = [has_other_keys](const Value& value) {
      return has_other_keys ? "keys " + Json(value.collection->keys).dump()
                            : value.type_name() + " of " + std::to_string(value.items().size());
    };
    Json details = {{"type", expected.type_name()}, {"length", length}};
    if (has_other_keys) details["keys"] = wanted.keys;
    return unless_doubted(
        at(place, DivergenceKind::kType, describe(expected), describe(actual), std::move(details)));
  }
  const bool keyed = !wanted.keys.empty();
  // Two keys may have the same text.
  const bool is_in_order = wanted.keys == actual.collection->keys;
  for (int i = 0; i < length; ++i) {
    const Value& item = is_in_order ? actual.items()[i] : *actual.collection->find(wanted.keys[i]);
    const Place inner = keyed ? Place{&place, wanted.keys[i]} : Place{&place, "", i};
    if (Difference found = compare(wanted.items[i], item, inner, value_kind)) return found;
  }
  return std::nullopt;
}

Difference Comparer::compare_arrays(const Array& expected, const Array& actual, const Place& place,
                                    DivergenceKind value_kind) {
  const DType dtype = expected.dtype;
  const bool has_new_rules = evidence_ != nullptr && expected.container != actual.container &&
                             actual.container == Container::kTensor;
  const char* doubt = has_new_rules ? kBecameATensor : "";
  if (dtype != actual.dtype) {
    return unless_doubted(at(place, DivergenceKind::kDType, std::string(name_of(dtype)),
                             std::string(name_of(actual.dtype)), {{"dtype", name_of(dtype)}}),
                          doubt);
  }
  if (expected.shape != actual.shape) {
    return unless_doubted(at(place, DivergenceKind::kShape, shape_text(expected.shape),
                             shape_text(actual.shape), {{"shape", expected.shape}}));
  }
  if (evidence_ == nullptr) return compare_enclosures(expected, actual, place, value_kind);
  if (Difference found = compare_with_spread(expected, actual, place, value_kind, doubt))
    return found;
  const StageTerms& terms = *rules_.terms;
  // A gradient that flows where eager has none shows among the gradients.
  if (!expected.requires_grad || actual.requires_grad || value_kind == DivergenceKind::kGradient ||
      terms.is_pure || !terms.differentiates || evidence_->is_stated())
    return std::nullopt;
  return unless_doubted(at(place, DivergenceKind::kGradient, "requires_grad=True",
                           "requires_grad=False", {{"requires_grad", true}}));
}

Difference Comparer::compare_enclosures(const Array& expected, const Array& actual,
                                        const Place& place, DivergenceKind value_kind) {
  const DType dtype = expected.dtype;
  const int parts = is_complex(dtype) ? 2 : 1;
  const Interval everything = Interval::any_of(dtype);
  Difference found;
  int64_t index = 0;
  expected.for_each([&](const Element& element) {
    for (int part = 0; !found && part < parts; ++part) {
      const auto member = part == 0 ? &Element::real : &Element::imag;
      const Interval allowed = as_stored(element.*member, dtype);
      const Wide got = (actual[index].*member).point();
      ++judgement_.elements;
      judgement_.unconstrained_elements +=
          allowed.low <= everything.low && allowed.high >= everything.high;
      if (!allowed.contains(got))
        found = wrong_number(place, value_kind, expected, index * parts + part, allowed, got);
    }
    ++index;
  });
  if (found) note_size_of_error(expected, actual, *found);
  return found;
}

Difference Comparer::compare_with_spread(const Array& expected, const Array& actual,
                                         const Place& place, DivergenceKind value_kind,
                                         std::string doubt) {
  if (*expected.bytes == *actual.bytes) return std::nullopt;
  // Other steps may cancel where eager's do not, as 2 * sigmoid(2 * x) - 1 does near 0.
  const auto is_close = [&](int64_t i) {
    return is_reimplemented() &&
           is_within_tolerance(number_at(actual, i), Interval::exactly(number_at(expected, i)),
                               expected.dtype);
  };
  int64_t close = 0;
  while (close < number_count(expected) && is_close(close)) ++close;
  if (close == number_count(expected)) return std::nullopt;
  const Spread spread = evidence_->spread_at(call_, place.json(), expected);
  Outliers outside;
  Outliers differing;
  for (int64_t i = 0, count = number_count(expected); i < count; ++i) {
    const Wide eager = number_at(expected, i);
    const Wide got = number_at(actual, i);
    if (!spread.allowed(expected, i).contains(got) && !is_close(i))
      outside.add(i, eager, got, expected.dtype);
    if (std::isfinite(got - eager) && std::abs(eager) < spread.outsize)
      differing.add(i, eager, got, expected.dtype);
  }
  const auto report = [&](const Outliers& outliers, const Interval& allowed) {
    Divergence found = wrong_number(place, value_kind, expected, outliers.worst, allowed,
                                    number_at(actual, outliers.worst));
    found.is_within_tolerance = outliers.are_within_tolerance;
    return unless_doubted(std::move(found), doubt);
  };
  // Lying within a range that chance has set would pass for agreement.
  const bool is_all_in_doubt = spread.doubtful_numbers == number_count(expected);
  if (is_reimplemented() && is_all_in_doubt && !differing.are_within_tolerance) {
    doubt = spread.doubt;
    return report(differing, Interval::exactly(number_at(expected, differing.worst)));
  }
  const Wide worst_error = std::max(outside.worst_error, differing.worst_error);
  if (is_reimplemented() && worst_error > 0 && worst_error <= spread.residue.greatest &&
      (worst_error <= spread.residue.usual ||
       evidence_->cause_of(rules_.terms->name, call_, place.json(),
                           distance_between(expected, actual)) == Evidence::Cause::kRounding))
    return std::nullopt;
  if (outside.count > 0) {
    if (doubt.empty() && outside.count <= spread.doubtful_numbers) doubt = spread.doubt;
    return report(outside, spread.allowed(expected, outside.worst));
  }
  // Each number could be right, but together they may be too far off.
  const double distance = distance_between(expected, actual, spread.outsize);
  if (distance <= spread.usual_distance || (is_reimplemented() && differing.are_within_tolerance))
    return std::nullopt;
  if (doubt.empty() && spread.doubtful_numbers >= differing.count) doubt = spread.doubt;
  if (distance <= spread.greatest_distance && doubt.empty()) {
    const Evidence::Cause cause =
        evidence_->cause_of(rules_.terms->name, call_, place.json(), distance);
    if (cause == Evidence::Cause::kRounding) return std::nullopt;
    if (cause == Evidence::Cause::kUnknown)
      doubt = "it is more than rounding usually gives, and the program has no form in float64";
  }
  // A reproducer checks one number, so it gets the worst, and a bound halfway to it.
  const Wide eager = number_at(expected, differing.worst);
  const Wide radius = std::max<Wide>(spread.usual_distance, differing.worst_error / 2);
  return report(differing, {eager - radius, eager + radius});
}

}  // namespace tensorsift
