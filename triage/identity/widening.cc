#include "triage/identity/widening.h"

#include <algorithm>

namespace tensorsift {

void Widening::run(std::vector<Swap> swaps, const Variants& variants, SwapResults& results) const {
  std::erase_if(swaps, [](const Swap& swap) { return swap.cases.empty(); });
  if (const size_t room = limits.tried - results.size(); swaps.size() > room) {
    swaps.resize(room);
    results.was_cut_short = true;
  }
  std::vector<CheckResult> packed;
  if (failing.packed_check && Clock::now() < deadline) {
    std::vector<Case> pack;
    for (const Swap& swap : swaps) pack.insert(pack.end(), swap.cases.begin(), swap.cases.end());
    packed = variants.run_packed(pack);
  }
  size_t next = 0;
  for (const Swap& swap : swaps) {
    if (packed.empty() && (results.failing.size() >= limits.failing || Clock::now() > deadline)) {
      results.was_cut_short = true;
      return;
    }
    bool fails = false;
    bool passes = false;
    for (const Case& variant : swap.cases) {
      if (fails && packed.empty()) break;
      const CheckResult result = packed.empty() ? variants.run(variant) : packed[next++];
      fails |= result.failed();
      passes |= result.passed();
    }
    if (fails || passes) (fails ? results.failing : results.passing).push_back(swap.name);
  }
}

void Widening::widen(const std::string& trait, std::span<const std::string> choices) {
  const auto found = std::ranges::find_if(conditions, [&trait](const std::string& text) {
    return text == trait || text.starts_with(trait + " or ");
  });
  if (found == conditions.end()) return;
  Condition condition = Condition::parse(conditions.extract(found).value());
  for (const std::string& choice : choices) {
    if (std::ranges::count(condition.choices, choice) == 0) condition.choices.push_back(choice);
  }
  conditions.insert(condition.text());
}

void Widening::drop(const std::string& start) {
  std::erase_if(conditions, [&](const std::string& text) { return text.starts_with(start); });
}

}  // namespace tensorsift
