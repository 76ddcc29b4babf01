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
  if (failure.divergence.kind != "hang" && is_first(failure, "a batch"))
    outcome_.violations.push_back({std::move(batch), failure});
}

std::string summary_of(const Divergence& divergence) {
  const std::string& kind = divergence.kind;
  if (kind == "type" || kind == "dtype" || kind == "shape")
    return divergence.actual + ", not " + divergence.expected;
  if (kind == "missing-error") return "does not raise";
  return kind == "raises" || divergence.is_crash_or_hang() ? kind : "wrong " + kind;
}

}  // namespace tensorsift::sweeps
