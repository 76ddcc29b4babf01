#include "reference/judge/peers.h"

#include <algorithm>

#include "reference/judge/places.h"

namespace tensorsift {
namespace {

// The tensors at one place in the records of the reference, of eager, and of the stage.
struct Peers {
  const Array* wanted;
  const Array* baseline;
  const Array* got;
  Json path;
};

// A dialect may allow a scalar for a tensor, or a tensor for an ndarray. Such places are left out.
void collect_peers(const Value& wanted, const Value& baseline, const Value& got, const Place& path,
                   bool with_paths, std::vector<Peers>& found) {
  // The measured oracle, whose arrays are compact, has seen the sharing of ndarrays too.
  const auto counts = [](const Value& value) {
    return value.is_tensor() || (value.is(Container::kNdarray) && value.array->bytes);
  };
  if (counts(wanted) && counts(baseline) && counts(got)) {
    found.push_back({wanted.array.get(), baseline.array.get(), got.array.get(),
                     with_paths ? path.json() : Json()});
  }
  const auto is_alike = [&wanted](const Value& other) {
    return other.collection && other.items().size() == wanted.items().size() &&
           other.collection->keys == wanted.collection->keys;
  };
  if (!wanted.collection || !is_alike(baseline) || !is_alike(got)) return;
  for (int i = 0; i < wanted.items().size(); ++i) {
    const Place inner =
        wanted.is_sequence() ? Place{&path, "", i} : Place{&path, wanted.collection->keys[i]};
    collect_peers(wanted.items()[i], baseline.items()[i], got.items()[i], inner, with_paths, found);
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

constexpr std::array<std::string_view, 5> kElementwiseFamilies = {
    "arithmetic", "bitwise", "comparison", "division", "unary"};
// Their gradients take a few exact steps, so only the choice at a tie can set two stages apart.
constexpr std::array<std::string_view, 16> kWithKinks = {
    "abs",       "maximum",    "minimum",    "fmax",       "fmin",     "amax",
    "amin",      "clamp",      "relu",       "relu6",      "hardtanh", "leaky_relu",
    "threshold", "hardshrink", "softshrink", "hardsigmoid"};

bool is_on_integers(const Application& use) {
  const Operator* row = find_operator(use.name);
  return row != nullptr && std::ranges::count(kElementwiseFamilies, row->family) > 0 &&
         std::ranges::all_of(use.operands, is_integral, &OperandClass::dtype);
}

// With room for the rounding of eager's own gradient. Where that is not finite, so was an operand.
Value around(const Array& gradient) {
  const Array allowed = gradient.copy();
  for (Element& element : allowed.storage->elements) {
    element.real = element.real.is_finite()
                       ? with_either_zero(widened(element.real, 4, allowed.dtype))
                       : Interval::anything();
  }
  return Value::of(allowed);
}

Difference compare_at(Json path, const Value& allowed, const Array& got, DivergenceKind kind,
                      const JudgeRules& rules) {
  Judgement uncounted;
  Difference found =
      Comparer(rules, uncounted).compare(allowed, Value::of(got), {nullptr, ""}, kind);
  if (found) found->details["path"] = std::move(path);
  return found;
}

bool has_finite_arguments(const CallRecord& call) {
  bool is_finite = true;
  for_each_array(Value::tuple(call.arguments), [&is_finite](const Array& array) {
    array.for_each([&](const Element& element) { is_finite &= element.real.is_finite(); });
  });
  return is_finite;
}

// At the places where the reference's tensor `must_match`.
Difference compare_with_eager(const std::vector<Peers>& all, const JudgeRules& rules,
                              bool (*must_match)(const Array&)) {
  for (const Peers& peers : all) {
    if (!must_match(*peers.wanted)) continue;
    if (Difference found = compare_at(peers.path, Value::of(*peers.baseline), *peers.got,
                                      DivergenceKind::kValue, rules))
      return found;
  }
  return std::nullopt;
}

}  // namespace

Difference compare_open_results(const Evaluation& expected, int call, const CallRecord& eager,
                                const CallRecord& actual, const JudgeRules& rules) {
  const std::vector<Application>& uses = expected.applications;
  if (eager.status != CallRecord::Status::kReturned || uses.empty()) return std::nullopt;
  if (uses.size() == 1 && !eager.gradients.empty() &&
      std::ranges::count(kWithKinks, uses[0].name) > 0 && has_finite_arguments(eager)) {
    for (size_t i = 0; i < std::min(eager.gradients.size(), actual.gradients.size()); ++i) {
      const auto& [own, got] = std::tie(eager.gradients[i].array, actual.gradients[i].array);
      if (!own || !got || !is_float(own->dtype)) continue;
      if (Difference found =
              compare_at({"gradients", i}, around(*own), *got, DivergenceKind::kGradient, rules))
        return found;
    }
  }
  if (!std::ranges::all_of(uses, is_on_integers)) return std::nullopt;
  return compare_with_eager(peers_in(expected.calls[call], eager, actual, true), rules,
                            [](const Array& wanted) { return is_integral(wanted.dtype); });
}

Difference compare_sharing(const CallRecord& expected, const CallRecord& eager,
                           const CallRecord& actual) {
  const auto peers = peers_in(expected, eager, actual, false);
  for (size_t i = 0; i < peers.size(); ++i) {
    for (size_t j = i + 1; j < peers.size(); ++j) {
      const Array& a = *peers[i].wanted;
      const Array& b = *peers[j].wanted;
      if (std::ranges::count(a.shape, 0) > 0 || std::ranges::count(b.shape, 0) > 0 ||
          peers[i].got->storage->sharing_is_unknown || peers[j].got->storage->sharing_is_unknown)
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

Difference compare_draws(const CallRecord& expected, const CallRecord& eager,
                         const CallRecord& actual, const JudgeRules& rules) {
  return compare_with_eager(peers_in(expected, eager, actual, true), rules,
                            [](const Array& wanted) { return wanted.storage->repeats_eager; });
}

}  // namespace tensorsift
