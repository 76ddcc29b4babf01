#include "triage/store/finding.h"

#include <algorithm>

namespace tensorsift {

bool fails_alike(const Finding& finding, const Finding& later) {
  if (finding.is_script || later.is_script || finding.pass != later.pass) return false;
  const auto is_wrong_value = [](DivergenceKind kind) {
    return kind == DivergenceKind::kValue || kind == DivergenceKind::kMutation;
  };
  const bool is_alike = is_about_an_error(finding.kind)
                            ? finding.kind == later.kind && finding.origin == later.origin &&
                                  error_in(finding.signature, finding.origin) ==
                                      error_in(later.signature, later.origin)
                            : finding.kind == later.kind || is_structural(finding.kind) ||
                                  (is_wrong_value(finding.kind) && is_wrong_value(later.kind));
  // An adapter's folder differs between machines.
  return is_alike && Path(finding.stage).filename() == Path(later.stage).filename();
}

Conditions conditions_for(const Finding& finding, const Finding& later) {
  Conditions conditions = finding.conditions.value_or(Conditions{});
  // What consumes a wrong type does not show which it was.
  if (finding.kind != later.kind)
    std::erase_if(conditions,
                  [](const std::string& text) { return text.starts_with(kWrongTypeProperty); });
  return conditions;
}

bool covers(const Finding& finding, const Finding& later) {
  if (!later.conditions || later.conditions->contains(kNotMinimized) ||
      !fails_alike(finding, later))
    return false;
  const Conditions needed = conditions_for(finding, later);
  // With no condition, it would cover everything.
  return !needed.empty() && implies(*later.conditions, needed);
}

bool is_same_finding(const Finding& finding, const Finding& later) {
  return finding.signature == later.signature && (!finding.conditions || !later.conditions ||
                                                  implies(*later.conditions, *finding.conditions));
}

void waive_below(Severity least, std::span<Finding> findings) {
  for (Finding& finding : findings) finding.is_waived = finding.severity() < least;
}

std::vector<Cause> causes_of(std::span<const Finding> findings) {
  std::vector<Cause> causes;
  for (const Finding& finding : findings) {
    const auto cause = std::ranges::find_if(causes, [&finding](const Cause& earlier) {
      return earlier.finding.cause() == finding.cause() && earlier.finding.state == finding.state &&
             earlier.finding.is_waived == finding.is_waived;
    });
    if (cause == causes.end()) {
      causes.push_back({finding});
    } else {
      Finding& variant = cause->variants.emplace_back(finding);
      if (std::pair(variant.severity(), -variant.statements) <=
          std::pair(cause->finding.severity(), -cause->finding.statements))
        continue;
      variant.first_seen_seconds =
          std::min(variant.first_seen_seconds, cause->finding.first_seen_seconds);
      std::swap(variant, cause->finding);
    }
  }
  return causes;
}

std::vector<Cause> causes_by_severity(std::span<const Finding> findings) {
  std::vector<Cause> sorted;
  const std::vector<Cause> causes = causes_of(findings);
  for (const Severity severity : {Severity::kHigh, Severity::kMedium, Severity::kLow}) {
    std::ranges::copy_if(causes, std::back_inserter(sorted), [severity](const Cause& cause) {
      return cause.finding.severity() == severity;
    });
  }
  return sorted;
}

int64_t count_failing_causes(std::span<const Finding> findings) {
  return std::ranges::count_if(causes_of(findings), &Finding::still_fails, &Cause::finding);
}

}  // namespace tensorsift
