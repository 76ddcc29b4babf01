#include "properties/case_gen.h"

#include <rapidcheck/detail/TestListenerAdapter.h>

#include "triage/minimize/minimizer.h"

namespace tensorsift {
namespace {

class RapidChoices final : public Choices {
 public:
  explicit RapidChoices(const rc::Random& random) : random_(random) {}
  uint64_t below(uint64_t count) override { return random_.next() % count; }

 private:
  rc::Random random_;
};

// A pass runs only once RapidCheck has tried all that the earlier ones propose.
rc::Seq<Drawn> shrinks_of(const Drawn& drawn, const Dialect& dialect) {
  if (!drawn) return {};
  return rc::seq::mapcat(rc::seq::range<size_t>(0, pass_count()), [drawn, &dialect](size_t pass) {
    return rc::seq::cast<Drawn>(rc::seq::fromContainer(simpler_cases(*drawn, dialect, pass)));
  });
}

}  // namespace

rc::Gen<Drawn> case_gen(const Profile& profile, Draw draw, uint64_t first_turn) {
  return [&profile, draw = std::move(draw), first_turn](const rc::Random& random, int size) {
    RapidChoices choices(random);
    Drawn drawn = draw({profile, choices, first_turn + size});
    return rc::shrinkable::shrinkRecur(std::move(drawn), [&profile](const Drawn& parent) {
      return shrinks_of(parent, profile.dialect);
    });
  };
}

std::optional<std::string> first_counterexample(const std::function<void()>& property,
                                                uint64_t seed, int count) {
  rc::detail::TestListenerAdapter silence;
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&property] { property(); }, rc::detail::TestMetadata{},
      rc::detail::TestParams{.seed = seed, .maxSuccess = count, .maxSize = count - 1}, silence);
  if (result.is<rc::detail::SuccessResult>()) return std::nullopt;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  return message.str();
}

}  // namespace tensorsift
