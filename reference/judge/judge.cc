#include "reference/judge/judge.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "reference/language/element_bytes.h"
#include "reference/numbers/number_text.h"

namespace tensorsift {
namespace {

using Json = nlohmann::json;
using Status = CallRecord::Status;
using Finding = std::optional<Divergence>;

// A place in a call's record, built into JSON only if something there is wrong.
struct Path {
  const Path* parent;
  std::string_view key;
  int index = -1;

  Json json() const {
    Json path = parent != nullptr ? parent->json() : Json::array();
    path.push_back(index >= 0 ? Json(index) : Json(key));
    return path;
  }
};

Divergence at(const Path& path, DivergenceKind kind, std::string expected, std::string actual,
              Json details) {
  details["path"] = path.json();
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

class Comparer {
 public:
  Comparer(const Dialect& dialect, Judgement& counts) : dialect_(dialect), counts_(counts) {}

  // `value_kind` is what a wrong value here is called.
  Finding compare(const Value& expected, const Value& actual, const Path& path,
                  DivergenceKind value_kind) {
    if (expected.array && actual.kind == Value::Kind::kOther &&
        actual.text.starts_with(kArrayOfUnknownDType)) {
      const std::string dtype(name_of(expected.array->dtype));
      return at(path, DivergenceKind::kDType, dtype,
                actual.text.substr(kArrayOfUnknownDType.size()), {{"dtype", dtype}});
    }
    if (!same_type(expected, actual)) {
      return at(path, DivergenceKind::kType, expected.type_name(),
                actual.text.empty() ? actual.type_name() : actual.text,
                {{"type", expected.type_name()}});
    }
    if (expected.array) return compare_arrays(*expected.array, *actual.array, path, value_kind);
    if (expected.collection) return compare_items(expected, actual, path, value_kind);
    if (expected.dtype != actual.dtype) {
      return at(path, value_kind, std::string(name_of(expected.dtype)),
                std::string(name_of(actual.dtype)), {{"equals", dialect_.spell(expected.dtype)}});
    }
    if (expected.text == actual.text) return std::nullopt;
    return at(path, value_kind, expected.text, actual.text,
              {{"equals", Json(expected.text).dump()}});
  }

 private:
  bool same_type(const Value& expected, const Value& actual) const {
    if (!expected.array || !actual.array) return expected.kind == actual.kind;
    const auto type = [this](const Value& value) {
      const bool like_scalar = value.array->rank() == 0 && dialect_.scalars_may_be_arrays &&
                               (value.is(Container::kNdarray) ||
                                (value.is_tensor() && dialect_.zero_dim_results_are_scalars));
      if (like_scalar) return std::string(name_of(Container::kNumpyScalar));
      // Under NumPy's own dialect, tensors are ndarrays.
      const bool is_tensor_too =
          value.is(Container::kNdarray) && dialect_.zero_dim_results_are_scalars;
      return is_tensor_too ? std::string(name_of(Container::kTensor)) : value.type_name();
    };
    return type(expected) == type(actual);
  }

  Finding compare_items(const Value& expected, const Value& actual, const Path& path,
                        DivergenceKind value_kind) {
    const Collection& wanted = *expected.collection;
    const size_t length = wanted.items.size();
    const bool same_keys = std::ranges::is_permutation(wanted.keys, actual.collection->keys);
    if (length != actual.items().size() || !same_keys) {
      const auto describe = [](const Value& value) {
        return value.type_name() + " of " + std::to_string(value.items().size());
      };
      return at(path, DivergenceKind::kType, describe(expected), describe(actual),
                {{"type", expected.type_name()}, {"length", length}});
    }
    for (int i = 0; i < length; ++i) {
      const bool keyed = !wanted.keys.empty();
      const Value& item = keyed ? *actual.collection->find(wanted.keys[i]) : actual.items()[i];
      const Path inner = keyed ? Path{&path, wanted.keys[i]} : Path{&path, "", i};
      if (Finding found = compare(wanted.items[i], item, inner, value_kind)) return found;
    }
    return std::nullopt;
  }

  Finding compare_arrays(const Array& expected, const Array& actual, const Path& path,
                         DivergenceKind value_kind) {
    const DType dtype = expected.dtype;
    if (dtype != actual.dtype) {
      return at(path, DivergenceKind::kDType, std::string(name_of(dtype)),
                std::string(name_of(actual.dtype)), {{"dtype", name_of(dtype)}});
    }
    if (expected.shape != actual.shape) {
      return at(path, DivergenceKind::kShape, shape_text(expected.shape), shape_text(actual.shape),
                {{"shape", expected.shape}});
    }
    const Interval everything = Interval::any_of(dtype);
    Finding found;
    int64_t index = 0;
    expected.for_each([&](const Element& element) {
      for (int part = 0; !found && part < (is_complex(dtype) ? 2 : 1); ++part) {
        const auto member = part == 0 ? &Element::real : &Element::imag;
        const Interval allowed = as_stored(element.*member, dtype);
        const Interval& got = actual[index].*member;
        ++counts_.elements;
        counts_.unconstrained_elements +=
            allowed.low <= everything.low && allowed.high >= everything.high;
        if (allowed.contains(got.point())) continue;
        const auto bound = [&](Wide end) {
          return allowed.has_numbers
                     ? Json(number_text(end, is_integral(dtype) ? dtype : DType::kFloat64))
                     : Json();
        };
        found = at(path, value_kind, interval_text(allowed, dtype), interval_text(got, dtype),
                   {{"index", unravel(index, expected.shape)},
                    {"part", !is_complex(dtype) ? Json() : Json(part == 0 ? "real" : "imag")},
                    {"low", bound(allowed.low)},
                    {"high", bound(allowed.high)},
                    {"nan", allowed.may_be_nan}});
      }
      ++index;
    });
    if (found) note_size_of_error(expected, actual, *found);
    return found;
  }

  const Dialect& dialect_;
  Judgement& counts_;
};

// The tensors at one place in the records of the reference, of eager, and of the stage.
struct Peers {
  const Array* wanted;
  const Array* baseline;
  const Array* got;
  Json path;
};

// A dialect may allow a scalar for a tensor, or a tensor for an ndarray. Such places are left out.
void collect_peers(const Value& wanted, const Value& baseline, const Value& got, const Path& path,
                   bool with_paths, std::vector<Peers>& found) {
  if (wanted.is_tensor() && baseline.is_tensor() && got.is_tensor()) {
    found.push_back({wanted.array.get(), baseline.array.get(), got.array.get(),
                     with_paths ? path.json() : Json()});
  }
  const auto is_alike = [&wanted](const Value& other) {
    return other.is_sequence() && other.items().size() == wanted.items().size();
  };
  if (!wanted.is_sequence() || !is_alike(baseline) || !is_alike(got)) return;
  for (int i = 0; i < wanted.items().size(); ++i) {
    collect_peers(wanted.items()[i], baseline.items()[i], got.items()[i], {&path, "", i},
                  with_paths, found);
  }
}

std::vector<Peers> peers_in(const CallRecord& expected, const CallRecord& eager,
                            const CallRecord& actual, bool with_paths) {
  std::vector<Peers> found;
  collect_peers(expected.result, eager.result, actual.result, {nullptr, "result"}, with_paths,
                found);
  collect_peers(Value::tuple(expected.arguments), Value::tuple(eager.arguments),
                Value::tuple(actual.arguments), {nullptr, "arguments"}, with_paths, found);
  return found;
}

// Where the reference leaves sharing open, the framework's own eager stage decides.
Finding compare_sharing(const CallRecord& expected, const CallRecord& eager,
                        const CallRecord& actual) {
  const auto peers = peers_in(expected, eager, actual, false);
  for (size_t i = 0; i < peers.size(); ++i) {
    for (size_t j = i + 1; j < peers.size(); ++j) {
      const Array& a = *peers[i].wanted;
      const Array& b = *peers[j].wanted;
      if (a.size() == 0 || b.size() == 0 || peers[i].got->storage->sharing_is_unknown ||
          peers[j].got->storage->sharing_is_unknown)
        continue;
      const auto shares = [&](const Array* Peers::* side) {
        return (peers[i].*side)->storage == (peers[j].*side)->storage;
      };
      const bool is_open = a.storage->may_be_shared && b.storage->may_be_shared;
      const bool shared = shares(is_open ? &Peers::baseline : &Peers::wanted);
      if (shared == shares(&Peers::got)) continue;
      const auto placed = peers_in(expected, eager, actual, true);
      const auto describe = [](bool is_shared) {
        return is_shared ? "shared memory" : "separate memory";
      };
      return Divergence{
          .kind = DivergenceKind::kAlias,
          .expected = describe(shared),
          .actual = describe(!shared),
          .details = {{"path", placed[i].path}, {"other", placed[j].path}, {"shared", shared}}};
    }
  }
  return std::nullopt;
}

Finding compare_gradients(const CallRecord& expected, const CallRecord& actual,
                          Comparer& comparer) {
  const Path root{nullptr, "gradients"};
  for (int i = 0; i < expected.gradients.size(); ++i) {
    const Value& wanted = expected.gradients[i];
    if (wanted.is_none()) continue;
    // A framework gives no gradient for an argument on which no result depends.
    const bool has_one = i < actual.gradients.size() && !actual.gradients[i].is_none();
    const Value got = has_one ? actual.gradients[i]
                              : Value::of(Array::zeros(wanted.array->dtype, wanted.array->shape));
    if (Finding found = comparer.compare(wanted, got, {&root, "", i}, DivergenceKind::kGradient))
      return found;
  }
  return std::nullopt;
}

Finding compare_returned(const CallRecord& expected, const CallRecord& eager,
                         const CallRecord& actual, const JudgeRules& rules, Judgement& counts) {
  Comparer comparer(rules.dialect, counts);
  Finding found =
      comparer.compare(expected.result, actual.result, {nullptr, "result"}, DivergenceKind::kValue);
  if (!found) {
    found = comparer.compare(Value::tuple(expected.arguments), Value::tuple(actual.arguments),
                             {nullptr, "arguments"}, DivergenceKind::kMutation);
  }
  for (size_t i = 0; !found && i < expected.globals.items().size(); ++i) {
    const std::string& name = expected.globals.collection->keys[i];
    const Value* got = actual.globals.collection ? actual.globals.collection->find(name) : nullptr;
    const Path root{nullptr, "globals"};
    found = comparer.compare(expected.globals.items()[i], got != nullptr ? *got : Value{},
                             {&root, name}, DivergenceKind::kMutation);
  }
  if (!found && rules.features.has(Feature::kAliasing))
    found = compare_sharing(expected, eager, actual);
  return found ? found : compare_gradients(expected, actual, comparer);
}

// The reference knows only the range of what a framework's own generator gives; eager has the
// values.
Finding compare_draws(const CallRecord& expected, const CallRecord& eager, const CallRecord& actual,
                      const Dialect& dialect) {
  Judgement uncounted;
  for (const Peers& peers : peers_in(expected, eager, actual, true)) {
    if (!peers.wanted->storage->repeats_eager) continue;
    Finding found = Comparer(dialect, uncounted)
                        .compare(Value::of(*peers.baseline), Value::of(*peers.got), {nullptr, ""},
                                 DivergenceKind::kValue);
    if (!found) continue;
    found->details["path"] = peers.path;
    return found;
  }
  return std::nullopt;
}

bool is_clean_refusal(const Error& error, const Dialect& dialect) {
  const auto has_class = [&](const std::string& name) {
    return error.type == name || std::ranges::count(error.bases, name) > 0;
  };
  const auto mentions = [&](const std::string& text) {
    return absl::StrContains(error.message, text);
  };
  return (dialect.refusal_classes.empty() ||
          std::ranges::any_of(dialect.refusal_classes, has_class) ||
          std::ranges::any_of(dialect.refusal_messages, mentions)) &&
         std::ranges::none_of(dialect.internal_errors, mentions);
}

Divergence missing_error(int call, const Error& error) {
  return {DivergenceKind::kMissingError, call,
          error.type.empty() ? "an error: " + error.message : error.type + ": " + error.message,
          "no error", error};
}

}  // namespace

bool is_within_tolerance(Wide got, const Interval& allowed, DType dtype) {
  if (is_integral(dtype) || !allowed.has_numbers || !std::isfinite(got)) return false;
  const Wide nearest = std::clamp(got, allowed.low, allowed.high);
  const DType real = component_of(dtype);
  const Wide relative = real == DType::kBFloat16  ? 1.6e-2
                        : real == DType::kFloat16 ? 1e-3
                        : real == DType::kFloat32 ? 1.3e-6
                                                  : 1e-7;
  const Wide absolute = real == DType::kFloat64 ? 1e-7 : 1e-5;
  return std::isfinite(nearest) &&
         std::abs(got - nearest) <= absolute + relative * std::abs(nearest);
}

Divergence raises_divergence(int call, const Error& error) {
  const std::string text = error.type + ": " + error.message;
  return {DivergenceKind::kRaises, call, "no error", text, error, {{"error", text}}};
}

bool is_allowed(const Value& expected, const Value& actual, const Dialect& dialect) {
  Judgement counts;
  return !Comparer(dialect, counts)
              .compare(expected, actual, {nullptr, ""}, DivergenceKind::kValue);
}

Judgement judge(const Evaluation& expected, const std::vector<CallRecord>& eager,
                const std::vector<CallRecord>& actual, const JudgeRules& rules) {
  Judgement judgement;
  for (int call = 0;
       call < expected.calls.size() && !judgement.divergence && !judgement.refused_call; ++call) {
    const CallRecord& wanted = expected.calls[call];
    const bool raised = actual[call].status == Status::kRaised;
    if (actual[call].error.is_documented) break;
    if (wanted.status == Status::kUndecided) continue;
    if (wanted.status == Status::kRaised) {
      if (!raised)
        judgement.divergence =
            missing_error(call, &eager == &actual ? wanted.error : eager[call].error);
    } else if (eager[call].status == Status::kRaised &&
               is_clean_refusal(eager[call].error, rules.dialect)) {
      judgement.refused_call = call;
      if (!raised) judgement.divergence = missing_error(call, eager[call].error);
    } else if (raised) {
      judgement.divergence = raises_divergence(call, actual[call].error);
    } else {
      judgement.divergence = compare_returned(wanted, eager[call], actual[call], rules, judgement);
      // A write may have put computed values in place of drawn ones.
      if (!judgement.divergence && expected.used.has(Feature::kRandom) &&
          !expected.used.has(Feature::kMutation))
        judgement.divergence = compare_draws(wanted, eager[call], actual[call], rules.dialect);
      if (judgement.divergence) judgement.divergence->call = call;
    }
  }
  return judgement;
}

}  // namespace tensorsift
