// Runs a job's programs from the catalogue, many to a compilation.
#pragma once

#include "fuzz/generate/catalogue_programs.h"
#include "fuzz/job/case_runner.h"

namespace tensorsift {

// The positions of the entries that the filter lets through.
std::vector<size_t> wanted_entries(const Catalogue& catalogue, const GeneratorFilter& filter);

// Whether to train, to ask for dynamic shapes, and to change settings that the user has left open.
PackStyle draw_pack_style(const Target& target, const Catalogue& catalogue, Choices& choices);

class CatalogueRunner {
 public:
  CatalogueRunner(CaseRunner& runner, JobStatus& status, HitExaminer& hits,
                  const JobSettings& settings);

  bool has_work() const { return !generators_.empty(); }
  void steer(const std::set<Pattern>& known);
  // One pack on each of the target's last stages.
  void run_pack();

 private:
  std::optional<Trial> begin(const Case& program);
  void end(const Trial& trial, std::span<const Case> pack);
  void run_alone(const Case& program, std::span<const Stage> leaves);

  CaseRunner& runner_;
  Target& target_;
  const Catalogue& catalogue_;
  JobStatus& status_;
  HitExaminer& hits_;
  bool is_asked_for_;
  SeededChoices choices_;
  // The second is for packs that take a shortcut, as the whole compiler has not seen their
  // programs.
  std::vector<CatalogueGenerator> generators_;
  int idle_packs_ = 0;
};

}  // namespace tensorsift
