// Runs a job's variations of a snippet file, and tells which layer of a model is the wrong one.
#pragma once

#include <deque>

#include "fuzz/generate/example_variants.h"
#include "fuzz/job/case_runner.h"

namespace tensorsift {

class ExampleRunner {
 public:
  ExampleRunner(CaseRunner& runner, JobStatus& status, HitExaminer& hits,
                const JobSettings& settings);

  bool has_work() const { return examples_ != nullptr; }
  // Throws UserError if eager takes no variation.
  void run_next();

 private:
  void start();
  void search(const Case& program, bool is_whole);
  std::optional<Failure> failure_of(const Case& program, bool is_whole);
  // Leaves in `rest` what they do not explain, if anything.
  void submit_wrong_parts(std::optional<Hit>& rest);

  Target& target_;
  JobStatus& status_;
  HitExaminer& hits_;
  const JobSettings& settings_;
  const Examples* examples_;
  SeededChoices choices_;
  // What runs once, before any variation.
  std::deque<Case> first_;
  std::deque<ExampleVariants> wholes_;
  std::deque<ExampleVariants> parts_;
  std::set<std::string> wrong_parts_;
  int idle_turns_ = 0;
};

}  // namespace tensorsift
