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

}  // namespace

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
  Judgement uncounted;
  for (const Peers& peers : peers_in(expected, eager, actual, true)) {
    if (!peers.wanted->storage->repeats_eager) continue;
    Difference found = Comparer(rules, uncounted)
                           .compare(Value::of(*peers.baseline), Value::of(*peers.got),
                                    {nullptr, ""}, DivergenceKind::kValue);
    if (!found) continue;
    found->details["path"] = peers.path;
    return found;
  }
  return std::nullopt;
}

}  // namespace tensorsift
