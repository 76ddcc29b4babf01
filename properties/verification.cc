#include "properties/verification.h"

#include <algorithm>
#include <thread>

#include "base/advice.h"
#include "base/user_error.h"
#include "triage/triage.h"

namespace tensorsift {
namespace {

std::vector<Property> chosen_properties(const std::vector<std::string>& names) {
  std::vector<Property> properties = all_properties();
  for (const std::string& name : names) {
    if (std::ranges::count(properties, name, &Property::name) == 0)
      throw UserError(
          "unknown property '" + name + "'" +
          advice_on(name, names_of(properties, &Property::name), "tensorsift verify --list"));
  }
  std::erase_if(properties, [&names](const Property& property) {
    return !names.empty() && std::ranges::count(names, property.name) == 0;
  });
  return properties;
}

Json result_json(const PropertyResult& result) {
  return {{"name", result.name},        {"statement", result.statement},
          {"status", result.status},    {"exhaustive", result.is_exhaustive},
          {"cases", result.cases},      {"note", result.note},
          {"findings", result.findings}};
}

class Verifier {
 public:
  Verifier(const VerifySettings& settings, const VerifyListener& listener)
      : settings_(settings),
        listener_(listener),
        properties_(chosen_properties(settings.properties)),
        target_(settings.target),
        store_(settings.out),
        run_(begin_run("verify", settings.target, settings.seed)),
        triage_(target_, store_, run_, settings.known) {
    triage_.on_new_finding = listener.on_finding;
    for (const Property& property : properties_)
      results_.push_back({.name = property.name, .statement = property.statement});
  }

  Verification run() && {
    // Checks the filter before any checker starts.
    const Profile profile(target_.dialect(), features_of(target_), settings_.filter);
    run_.describe(target_);
    save(RunStatus::kRunning);
    try {
      check_all();
    } catch (const Interrupted&) {
      return end(RunStatus::kInterrupted);
    } catch (const std::exception&) {
      end(RunStatus::kFailed);
      throw;
    }
    return end(RunStatus::kFinished);
  }

 private:
  // Violations are triaged in the order of the list, so that timing changes no finding.
  void check_all() {
    Checkers checkers(settings_, properties_, target_);
    target_.check_itself();
    triage_.replay_findings();
    for (size_t i = 0; i < properties_.size(); ++i) {
      target_.while_waiting = [&] {
        checkers.poll();
        if (listener_.on_progress) listener_.on_progress(seconds_since(start_), properties_[i]);
      };
      std::optional<Outcome> outcome;
      while (!(outcome = checkers.outcome_of(properties_[i]))) {
        if (stop_requested()) throw Interrupted{};
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        target_.while_waiting();
      }
      results_[i].is_exhaustive = properties_[i].is_exhaustive && !settings_.is_short;
      count(*outcome);
      settle(results_[i], *outcome);
      save(RunStatus::kRunning);
    }
  }

  void count(const Outcome& outcome) {
    run_.tally.cases += outcome.cases + outcome.inapplicable;
    run_.tally.valid += outcome.cases;
    run_.tally.inconclusive += outcome.inconclusive;
    run_.tally.hits += std::ssize(outcome.violations) + std::ssize(outcome.script_violations);
    add_counts(outcome.operators, run_.operators);
    std::ranges::copy(outcome.tables, std::back_inserter(tables_));
  }

  void settle(PropertyResult& result, const Outcome& outcome) {
    result.cases = outcome.cases;
    result.note = outcome.note;
    bool was_violated = false;
    const auto blame = [&](const std::optional<std::string>& id) {
      was_violated = true;
      if (!id || std::ranges::count(result.findings, *id) > 0) return;
      result.findings.push_back(*id);
      result.status = PropertyStatus::kFailed;
    };
    for (const Violation& violation : outcome.violations) {
      const auto id =
          triage_.process({violation.test_case, violation.failure, seconds_since(start_)});
      if (!violation.is_incidental) blame(id);
    }
    for (const ScriptViolation& script : outcome.script_violations)
      blame(triage_.process_script(script.source, script.subject, script.title,
                                   seconds_since(start_), script.stage));
    if (result.status == PropertyStatus::kFailed) return;
    result.status = was_violated         ? PropertyStatus::kUnconfirmed
                    : outcome.cases == 0 ? PropertyStatus::kVacuous
                                         : PropertyStatus::kPassed;
  }

  std::vector<Finding> findings() const {
    std::vector<Finding> on_target = store_.findings();
    std::erase_if(on_target, [this](const Finding& other) { return !triage_.is_on_target(other); });
    return on_target;
  }

  void save(RunStatus status) {
    run_.status = status;
    run_.seconds = seconds_since(start_);
    run_.cpu_seconds = cpu_seconds_so_far();
    run_.unconfirmed_hits = triage_.unconfirmed_hits();
    run_.add_sample({.seconds = run_.seconds,
                     .cases = run_.tally.cases,
                     .findings = count_failing_causes(findings())});
    run_.extra = {{"properties", Json::array()}, {"tables", Json::array()}};
    for (const PropertyResult& result : results_)
      run_.extra["properties"].push_back(result_json(result));
    if (run_.status != RunStatus::kRunning) {
      for (const Table& table : tables_) run_.extra["tables"].push_back(to_json(table));
    }
    store_.save(run_);
  }

  Verification end(RunStatus status) {
    target_.while_waiting = nullptr;
    target_.restart();
    save(status);
    Progress progress{.version = target_.version(),
                      .was_interrupted = run_.status == RunStatus::kInterrupted,
                      .tally = run_.tally,
                      .seconds = run_.seconds,
                      .cpu_seconds = run_.cpu_seconds,
                      .unconfirmed_hits = run_.unconfirmed_hits,
                      .findings = findings()};
    progress.known = run_.known;
    progress.extra = run_.extra;
    return {progress, results_, tables_};
  }

  const VerifySettings& settings_;
  const VerifyListener& listener_;
  const Clock::time_point start_ = Clock::now();
  std::vector<Property> properties_;
  Target target_;
  CampaignStore store_;
  RunRecord run_;
  Triage triage_;
  std::vector<PropertyResult> results_;
  std::vector<Table> tables_;
};

}  // namespace

Verification verify(const VerifySettings& settings, const VerifyListener& listener) {
  return Verifier(settings, listener).run();
}

}  // namespace tensorsift
