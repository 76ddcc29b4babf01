#include "properties/sweeps/causes.h"

#include <absl/cleanup/cleanup.h>

#include "triage/identity/signature.h"

namespace tensorsift::sweeps {

bool Causes::is_first(const Failure& failure, const std::string& subject) {
  return seen_.insert(signature_of(failure, {subject})).second;
}

void Causes::report(std::vector<Case> candidates, const Failure& failure) {
  // Triage goes through the worker, and so through the engine's bindings.
  const absl::Cleanup restore = [this, before = std::exchange(target_.runs_in_process, false)] {
    target_.runs_in_process = before;
  };
  for (Case& candidate : std::span(candidates).first(candidates.size() - 1)) {
    if (const std::optional<Failure> confirmed = first_failure(target_, candidate)) {
      outcome_.violations.push_back({std::move(candidate), *confirmed});
      return;
    }
  }
  outcome_.violations.push_back({std::move(candidates.back()), failure});
}

void Causes::report_batch(Case batch, const Failure& failure) {
  // The timeout is meant for one case, so a batch may miss it without any fault.
  if (failure.divergence.kind != DivergenceKind::kHang && is_first(failure, "a batch"))
    outcome_.violations.push_back({std::move(batch), failure});
}

std::string summary_of(const Divergence& divergence) {
  const DivergenceKind kind = divergence.kind;
  if (is_structural(kind)) return divergence.actual + ", not " + divergence.expected;
  if (kind == DivergenceKind::kMissingError) return "does not raise";
  return kind == DivergenceKind::kRaises || divergence.is_crash_or_hang()
             ? name_of(kind)
             : "wrong " + name_of(kind);
}

}  // namespace tensorsift::sweeps
