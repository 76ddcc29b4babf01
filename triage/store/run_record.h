// What is kept of one run of `fuzz` or `verify`. triage/store/README.md describes its stored form.
#pragma once

#include "triage/store/operator_counts.h"
#include "triage/store/tally.h"

namespace tensorsift {

// Where a run stood at one moment.
struct Sample {
  double seconds = 0;
  int64_t cases = 0;
  int64_t coverage = 0;  // Edges and lines of the target that this run has reached.
  int64_t findings = 0;  // Causes that fail, known ones too.
};

// kGone: its case was replayed, and passes.
enum class KnownStatus : uint8_t { kUnchecked, kReproduces, kGone };

constexpr auto enum_names(KnownStatus) { return std::array{"unchecked", "reproduces", "gone"}; }

// What a run learnt of one entry of the file of known findings.
struct KnownVerdict {
  std::string id;
  std::string title;
  KnownStatus status = KnownStatus::kUnchecked;
  std::string why;  // It is unchecked.
};

// A run that was killed stays kRunning.
enum class RunStatus : uint8_t { kRunning, kFinished, kInterrupted, kFailed };

constexpr auto enum_names(RunStatus) {
  return std::array{"running", "finished", "interrupted", "failed"};
}

// What a run of `verify` found of one property.
enum class PropertyStatus : uint8_t {
  kPassed,
  kFailed,
  kUnconfirmed,  // It was violated, but not again in triage.
  kVacuous,      // No case applied.
  kUnchecked,    // The run was interrupted first.
};

constexpr auto enum_names(PropertyStatus) {
  return std::array{"passed", "failed", "unconfirmed", "vacuous", "unchecked"};
}

// Among a run's extra fields: the names in the catalogue that a compiler was given, and the others.
inline constexpr const char* kCatalogueField = "catalogue";

struct RunRecord {
  std::string id;       // Unique among all machines.
  std::string command;  // "fuzz" or "verify".
  std::string target;   // As it was asked for.
  std::string device;
  std::string fault;
  uint64_t seed = 0;
  std::string version;  // As Target::version gives it. Empty if the target never started.
  std::string hardware;
  double started = 0;  // Unix time.
  RunStatus status = RunStatus::kRunning;
  double seconds = 0;
  double cpu_seconds = 0;
  Tally tally;
  int64_t unconfirmed_hits = 0;
  std::vector<Sample> samples;
  // With a count, if only of zero, for each pair that the dialect models.
  OperatorCounts operators;
  std::vector<KnownVerdict> known;
  Json extra = Json::object();
  std::set<std::string> upstream;  // The full names of the stages that were not under test.

  // Notes the version, the device, and the pairs of an operator and a dtype that could be tested.
  void describe(const Target& started_target);
  // Keeps a few hundred, spread over the whole run, and always the latest.
  void add_sample(const Sample& sample);
};

// A run that starts now, on this machine.
RunRecord begin_run(std::string command, const TargetSettings& target, uint64_t seed);

// "AMD EPYC 7B13, 16 cores, Linux 6.1.0 x86_64".
std::string describe_hardware();

Json to_json(const RunRecord& run);
// Throws Json::exception or UserError if it is not one.
RunRecord run_from_json(const Json& json);

}  // namespace tensorsift
