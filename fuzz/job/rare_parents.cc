#include "fuzz/job/rare_parents.h"

#include "fuzz/job/coverage.h"

namespace tensorsift {
namespace {

constexpr int kContestants = 12;
// An edge that more than one case in so many reaches needs no parent.
constexpr int64_t kRareOneIn = 20;
// A parent gives way to any case up to this size, so that the search moves on from it.
constexpr int kSmallEnough = 4;
constexpr int kElementsPerStatement = 24;

// In statements, by what it costs to run.
int size_of_case(const Case& test_case) {
  int64_t elements = 0;
  for (const Node& argument : test_case.calls[0]) {
    walk(argument, [&elements](const Node& node) {
      if (node.value.array) elements += node.value.array->size();
    });
  }
  return test_case.statement_count() + static_cast<int>(elements / kElementsPerStatement);
}

}  // namespace

void RareParents::note(const Case& test_case, std::span<const uint32_t> edges) {
  ++cases_;
  const bool is_shallow = test_case.statement_count() <= 1 && test_case.calls.size() == 1;
  const int size = size_of_case(test_case);
  const int64_t most_uses = 1 + cases_ / kRareOneIn;
  std::shared_ptr<const Case> copy;
  for (const uint32_t id : edges) {
    const uint32_t place = (id >= Coverage::kIds) * kPlacesPerProcess + id % kPlacesPerProcess;
    Edge& edge = edges_[place];
    ++edge.uses;
    edge.is_shallow |= is_shallow;
    if (edge.is_shallow || edge.uses > most_uses) continue;
    if (edge.size_of_parent > 0 && size > std::max<int>(edge.size_of_parent, kSmallEnough))
      continue;
    if (!parents_[place]) deep_.push_back(place);
    if (!copy) copy = std::make_shared<Case>(test_case);
    parents_[place] = copy;
    edge.size_of_parent = size;
  }
}

std::shared_ptr<const Case> RareParents::pick(Choices& choices) {
  std::optional<uint32_t> rarest;
  for (int i = 0; i < kContestants && !deep_.empty(); ++i) {
    uint32_t& place = deep_[choices.below(deep_.size())];
    if (edges_[place].is_shallow) {
      parents_[place].reset();
      place = deep_.back();
      deep_.pop_back();
    } else if (!rarest || edges_[place].uses < edges_[*rarest].uses) {
      rarest = place;
    }
  }
  if (!rarest) return nullptr;
  ++edges_[*rarest].uses;
  return parents_[*rarest];
}

}  // namespace tensorsift
