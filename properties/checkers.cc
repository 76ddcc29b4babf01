#include "properties/checkers.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/user_error.h"
#include "fuzz/job/job.h"
#include "triage/hit.h"
#include "triage/identity/signature.h"

namespace tensorsift {
namespace {

// In process the engine is several times quicker, but a crash or a hang takes the checker with it.
// The property then starts over in a worker, which turns either into a violation.
constexpr unsigned kSecondsInProcess = 45;

Json outcome_json(const Outcome& outcome) {
  Json json = {{"cases", outcome.cases},
               {"inapplicable", outcome.inapplicable},
               {"inconclusive", outcome.inconclusive},
               {"note", outcome.note},
               {"violations", Json::array()},
               {"scripts", Json::array()},
               {"tables", Json::array()},
               {"operators", outcome.operators}};
  for (const auto& [test_case, failure, is_incidental] : outcome.violations)
    json["violations"].push_back({to_json(Hit{test_case, failure}), is_incidental});
  for (const ScriptViolation& script : outcome.script_violations)
    json["scripts"].push_back({script.source.text, script.subject, script.title, script.stage});
  for (const Table& table : outcome.tables) json["tables"].push_back(to_json(table));
  return json;
}

Outcome outcome_from(const Json& json) {
  Outcome outcome{.cases = json.at("cases"),
                  .inapplicable = json.at("inapplicable"),
                  .note = json.at("note"),
                  .inconclusive = json.at("inconclusive"),
                  .operators = json.at("operators")};
  for (const Json& violation : json.at("violations")) {
    const Hit hit = hit_from_json(violation[0]);
    outcome.violations.push_back({hit.test_case, *hit.failure, violation[1]});
  }
  for (const Json& script : json.at("scripts"))
    outcome.script_violations.push_back({{script[0]}, script[1], script[2], script[3]});
  for (const Json& table : json.at("tables")) outcome.tables.push_back(table_from_json(table));
  return outcome;
}

}  // namespace

Checkers::Checkers(const CheckSettings& settings, const std::vector<Property>& properties,
                   const Target& target)
    : settings_(settings),
      properties_(properties),
      folder_(settings.target.scratch / "properties"),
      megabytes_(target.eager().is_native ? target.memory_limit() : 0) {
  make_folder(folder_);
  for (size_t i = 0; i < std::min<size_t>(settings.jobs, properties.size()); ++i) {
    Checker& checker = checkers_.emplace_back();
    checker.log = folder_ / ("checker-" + std::to_string(i) + ".log");
    checker.note = Path(checker.log).replace_extension(".txt");
    start(checker, nullptr);
  }
}

void Checkers::start(Checker& checker, const Property* first) {
  write_file(checker.note, "");
  checker.process.emplace(
      checker.log, [&] { return check_all(checker, first); }, first == nullptr ? megabytes_ : 0);
}

int Checkers::check_all(const Checker& checker, const Property* first) const try {
  Target target(settings_.target);
  if (first != nullptr) check(*first, checker, target, true);
  for (const Property& property : properties_) {
    // Only one of those who try can make the folder.
    if (std::filesystem::create_directory(folder_ / property.name))
      check(property, checker, target, settings_.runs.has_value());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return kJobCannotRun;
}

void Checkers::check(const Property& property, const Checker& checker, Target& target,
                     bool isolated) const {
  write_file(checker.note, property.name);
  target.runs_in_process = !isolated && target.eager().is_native;
  if (target.runs_in_process) alarm(kSecondsInProcess);
  const Profile profile(target.dialect(), features_of(target), settings_.filter);
  // A property has the same cases whichever others are checked with it.
  const uint64_t seed = settings_.seed * 7919 + std::stoull(id_of(property.name), nullptr, 16);
  const Outcome outcome =
      property.check({target, profile, seed, settings_.is_short, settings_.runs});
  alarm(0);
  write_file(folder_ / property.name / "outcome.json",
             outcome_json(outcome).dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Checkers::poll() {
  for (Checker& checker : checkers_) {
    const std::optional<int> status = checker.process ? checker.process->poll() : std::nullopt;
    if (!status) continue;
    checker.process.reset();
    if (*status == 0) continue;
    const auto property = std::ranges::find(properties_, read_file(checker.note), &Property::name);
    if (property == properties_.end()) {
      problem_ = last_line(read_file(checker.log));
    } else if (WIFSIGNALED(*status) && retried_.insert(property->name).second) {
      start(checker, &*property);
    } else {
      problem_ = "cannot check " + property->name + " (" + describe_status(*status) +
                 "): " + last_line(read_file(checker.log));
    }
  }
}

std::optional<Outcome> Checkers::outcome_of(const Property& property) const {
  const Path file = folder_ / property.name / "outcome.json";
  if (std::filesystem::exists(file)) return outcome_from(Json::parse(read_file(file)));
  if (problem_) throw UserError(*problem_);
  return std::nullopt;
}

}  // namespace tensorsift
