#include "triage/triage.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "reference/case_json.h"
#include "reference/errors.h"
#include "triage/edits.h"
#include "triage/kinship.h"
#include "triage/reproducer.h"

namespace tensorsift {
namespace {

bool is_failing(const Finding& finding) {
  return finding.state != "fixed" && finding.state != "flaky";
}

// Those operators of a case whose removal would show that its failure is `finding` again.
Pattern suspects_of(const Finding& finding, const Pattern& present, const Divergence& divergence) {
  const bool is_same_kind = finding.kind == divergence.kind;
  Pattern suspects;
  for (const Pattern& pattern : finding.patterns) {
    if ((is_same_kind || spreads(finding.kind)) && finding.kind != "raises" &&
        std::ranges::includes(present, pattern)) {
      suspects.insert(pattern.begin(), pattern.end());
    }
    // One cause raises many messages from one place, depending on what consumes its result.
    if (is_same_kind && finding.kind == "raises" &&
        absl::EndsWith(finding.signature, divergence.error.where)) {
      std::ranges::copy_if(pattern, std::inserter(suspects, suspects.end()),
                           [](const std::string& key) { return key[0] == '.'; });
    }
  }
  return suspects;
}

bool suits_a_last_stage(const Target& target, const Case& test_case) {
  const std::optional<Evaluation> evaluation = try_evaluate(test_case, target.dialect());
  return !evaluation || std::ranges::any_of(target.stages(), [&](const Stage& stage) {
    return target.is_leaf(stage) &&
           target.dialect().features_of(stage.name).covers(evaluation->used);
  });
}

Specimen specimen_of(const Finding& finding, const Case& test_case, const Stage& stage) {
  return {test_case,      finding.origin,
          finding.kind,   error_in(finding.signature, finding.origin),
          stage.compiles, !finding.pass.empty()};
}

}  // namespace

Triage::Triage(Target& target, Record& record, RunRecord& run, KnownFindings known)
    : target_(target), record_(record), run_(run), known_(std::move(known)) {}

bool Triage::is_on_target(const Finding& finding) const {
  return std::ranges::any_of(target_.stages(), [&](const Stage& stage) {
    return target_.full_name(stage.name) == finding.stage;
  });
}

std::string Triage::failing_state(const Finding& finding) const {
  if (finding.state == "fixed") return "regressed";
  if (is_accepted(finding, record_, known_, target_.version())) return "known";
  return finding.state == "regressed" ? "regressed" : "new";
}

void Triage::replay_findings() {
  for (Finding finding : std::vector(record_.findings())) {
    if (!is_on_target(finding) || finding.state == "flaky") continue;
    if (finding.is_script) continue;
    const Case test_case = record_.stored_case(finding);
    const std::optional<Failure> failure = first_failure(target_, test_case);
    // A snippet that was blamed on its executor runs only where its own stage is selected too.
    if (!failure && finding.stage != target_.full_name(target_.eager().name) &&
        !suits_a_last_stage(target_, test_case))
      continue;
    const bool still_fails =
        failure && failure->divergence.kind == finding.kind &&
        (target_.full_name(failure->stage) == finding.stage ||
         target_.full_name(target_.stage(failure->stage).executor) == finding.stage);
    // If it outlives the finding that it was taken for, it had a cause of its own.
    if (const Finding* first = record_.find(finding.same_as);
        first != nullptr && still_fails && !is_failing(*first))
      finding.same_as.clear();
    finding.state = still_fails ? failing_state(finding) : "fixed";
    record_.save(finding);
  }
}

std::set<Pattern> Triage::failing_patterns() const {
  std::set<Pattern> patterns;
  for (const Finding& finding : record_.findings()) {
    if (is_failing(finding) && is_on_target(finding))
      patterns.insert(finding.patterns.begin(), finding.patterns.end());
  }
  patterns.erase(Pattern{});
  return patterns;
}

// A finding with the same error, or one whose pattern is all that the hit consists of.
const Finding* Triage::obvious_repeat(const Failure& failure, const Pattern& pattern,
                                      bool stage_is_first) const {
  const std::string error = normalized_error(failure.divergence);
  for (const Finding& finding : record_.findings()) {
    if (!is_failing(finding) || finding.kind != failure.divergence.kind) continue;
    // A job runs few stages, so what it saw may stem from an ancestor's known fault.
    bool is_in_line = finding.stage == target_.full_name(failure.stage);
    for (std::string name = failure.stage; !stage_is_first && !name.empty();
         name = target_.stage(name).parent) {
      is_in_line |= finding.stage == target_.full_name(name);
    }
    const bool matches = (!error.empty() && absl::EndsWith(finding.signature, "| " + error)) ||
                         (finding.patterns.contains(pattern) &&
                          absl::EndsWith(finding.signature, failure.divergence.error.where));
    if (is_in_line && matches) return &finding;
  }
  return nullptr;
}

// A finding whose operators are in the case, where the reference's values remove the divergence.
const Finding* Triage::explained_by(const Case& test_case, const Failure& failure) {
  const Evaluation evaluation = evaluate(test_case, target_.dialect());
  const Pattern present = pattern_of(test_case, target_.dialect());
  for (const Finding& finding : record_.findings()) {
    if (!is_failing(finding) || finding.stage != target_.full_name(failure.stage)) continue;
    const Pattern suspects = suspects_of(finding, present, failure.divergence);
    std::vector<const Node*> matched;
    for (const Application& use : evaluation.applications) {
      if (suspects.contains(use.key())) matched.push_back(use.node);
    }
    const auto patched = matched.empty()
                             ? std::nullopt
                             : with_reference_values(test_case, matched, target_.dialect());
    std::optional<Evaluation> expected =
        patched ? try_evaluate(*patched, target_.dialect()) : std::nullopt;
    if (expected &&
        !check_on(target_, target_.stage(failure.stage))(*patched, *std::move(expected)))
      return &finding;
  }
  return nullptr;
}

std::string Triage::count_hit(Finding finding, const std::optional<Pattern>& pattern) {
  ++finding.hits;
  if (pattern) finding.patterns.insert(*pattern);
  finding.last_run = run_.id;
  ++finding.hits_by_run[run_.id];
  record_.save(finding);
  return finding.id;
}

std::optional<std::string> Triage::process(const Hit& hit, Deadline deadline) {
  const Dialect& dialect = target_.dialect();
  const Pattern whole = pattern_of(evaluate(hit.test_case, dialect));
  const auto learnt = whole.size() == 1 ? std::optional(whole) : std::nullopt;
  if (const Finding* repeat = hit.failure ? obvious_repeat(*hit.failure, whole, false) : nullptr) {
    return count_hit(*repeat, learnt);
  }
  std::optional<Failure> failure = first_failure(target_, hit.test_case);
  // Earlier cases may have doomed that worker. The next one is fresh.
  if (failure && failure->divergence.kind == "crash")
    failure = first_failure(target_, hit.test_case);
  if (!failure) {
    ++unconfirmed_hits_;
    return std::nullopt;
  }
  if (const Finding* repeat = obvious_repeat(*failure, whole, true))
    return count_hit(*repeat, learnt);
  if (const Finding* repeat = explained_by(hit.test_case, *failure)) return count_hit(*repeat);

  Minimizer minimizer = minimizer_for(target_, hit.test_case, *failure, deadline);
  minimizer.shrink_code();
  const Pattern core = pattern_of(minimizer.best(), dialect);
  if (const Finding* repeat = obvious_repeat({failure->stage, minimizer.divergence()}, core, true))
    return count_hit(*repeat);
  return report(reduce_case(target_, failure->stage, minimizer), core, hit.seconds);
}

std::optional<std::string> Triage::process_script(const Source& source, const std::string& subject,
                                                  const std::string& title, double seconds) {
  const Ruling ruling = compare_with_eager(target_, target_.eager(), source);
  if (ruling.verdict != Verdict::kDiverge) return std::nullopt;
  const std::string stage = target_.full_name(ruling.failure->stage);
  const std::string& kind = ruling.failure->divergence.kind;
  const std::string signature = stage + " | " + kind + " | " + subject;
  const Finding* earlier = record_.find(id_of(signature));
  if (earlier != nullptr && is_failing(*earlier)) return count_hit(*earlier);
  Finding finding = earlier != nullptr ? *earlier
                                       : Finding{.id = id_of(signature),
                                                 .signature = signature,
                                                 .title = title,
                                                 .kind = kind,
                                                 .stage = stage,
                                                 .hits = 0,
                                                 .first_seen_seconds = seconds,
                                                 .is_script = true};
  const Path reproducer = record_.folder() / finding.reproducer();
  make_folder(reproducer.parent_path());
  write_file(record_.folder() / finding.stored_script(), source.text);
  write_file(reproducer, reproducer_text(target_, source, *ruling.failure, title));
  finding.state =
      reproduces(target_, reproducer, *ruling.failure) ? failing_state(finding) : "flaky";
  count_hit(finding);
  if (on_new_finding) on_new_finding(finding);
  return finding.id;
}

// The id under which earlier findings of the same cause stand, if there are any.
std::string Triage::kin_of(const Finding& finding, const Reduced& reduced) {
  const Stage& stage = target_.stage(reduced.failure.stage);
  const Check check = check_on(target_, stage);
  for (const Finding& other : record_.findings()) {
    if (!is_failing(other) || other.stage != finding.stage || other.pass != finding.pass ||
        other.cause() == finding.id || other.is_script)
      continue;
    if (are_kin(specimen_of(finding, *reduced.test_case, stage),
                specimen_of(other, record_.stored_case(other), stage), target_.dialect(), check))
      return other.cause();
  }
  return "";
}

std::string Triage::report(const Reduced& reduced, const Pattern& unreduced, double seconds) {
  const Case& smallest = *reduced.test_case;
  const Pattern pattern = pattern_of(smallest, target_.dialect());
  const std::string stage = target_.full_name(blamed_stage(target_, smallest, reduced.failure));
  const std::string signature =
      signature_of({stage, reduced.failure.divergence, reduced.failure.pass}, pattern);
  const Finding* earlier = record_.find(id_of(signature));
  if (earlier != nullptr && is_failing(*earlier)) return count_hit(*earlier, unreduced);

  Finding finding = earlier != nullptr ? *earlier
                                       : Finding{.id = id_of(signature),
                                                 .signature = signature,
                                                 .kind = reduced.failure.divergence.kind,
                                                 .stage = stage,
                                                 .hits = 0,
                                                 .first_seen_seconds = seconds,
                                                 .pass = reduced.failure.pass,
                                                 .origin = reduced.failure.divergence.error.where};
  finding.same_as = kin_of(finding, reduced);
  finding.title = reduced.title;
  finding.statements = reduced.statements;
  finding.patterns.insert(pattern);
  const Path reproducer = record_.folder() / finding.reproducer();
  make_folder(reproducer.parent_path());
  write_file(record_.folder() / finding.stored_case(), to_json(smallest).dump(1) + "\n");
  write_file(reproducer, reproducer_text(target_, reduced.source, reduced.failure, reduced.title));
  finding.state =
      reproduces(target_, reproducer, reduced.failure) ? failing_state(finding) : "flaky";
  count_hit(finding, unreduced);
  if (on_new_finding) on_new_finding(finding);
  return finding.id;
}

}  // namespace tensorsift
