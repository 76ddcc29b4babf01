#include "triage/store/finding.h"

#include <algorithm>

namespace tensorsift {

std::vector<Cause> causes_of(std::span<const Finding> findings) {
  std::vector<Cause> causes;
  for (const Finding& finding : findings) {
    const auto cause = std::ranges::find_if(causes, [&finding](const Cause& earlier) {
      return earlier.finding.cause() == finding.cause() && earlier.finding.state == finding.state;
    });
    if (cause == causes.end()) {
      causes.push_back({finding});
    } else {
      Finding& variant = cause->variants.emplace_back(finding);
      if (variant.statements >= cause->finding.statements) continue;
      variant.first_seen_seconds =
          std::min(variant.first_seen_seconds, cause->finding.first_seen_seconds);
      std::swap(variant, cause->finding);
    }
  }
  return causes;
}

int64_t count_failing_causes(std::span<const Finding> findings) {
  return std::ranges::count_if(causes_of(findings), &Finding::still_fails, &Cause::finding);
}

}  // namespace tensorsift
