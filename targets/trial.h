// One case on its way through the stages of a target.
#pragma once

#include "targets/measured/measurement.h"
#include "targets/native/native_engine.h"
#include "targets/target.h"

namespace tensorsift {

struct Failure {
  std::string stage;
  Divergence divergence;
  std::string pass;  // The first of the stage's passes after which it shows, where that is known.
};

class Trial {
 public:
  // Runs the eager stage. `test_case` must outlive the trial, and `expected` be its evaluation.
  // If `source` is given it runs in place of the printed case, of which it is the original.
  Trial(Target& target, const Case& test_case, Evaluation expected, Steps steps = Steps::kHidden,
        std::optional<Source> source = std::nullopt);

  // For a snippet that has no case, by the measured oracle.
  Trial(Target& target, Source source);

  // Whether the stage promises everything that the case uses.
  bool suits(const Stage& stage) const;
  // Runs and judges one more stage, unless one has failed already or this one does not suit.
  void run(const Stage& stage);
  // Goes through the target's stages, parents first, so a failure names the first that diverges.
  void run_all();
  void run_leaves();

  Target& target() const { return *target_; }
  const Case& test_case() const { return *case_; }
  const Evaluation& expected() const { return expected_; }
  const std::vector<CallRecord>& eager() const { return eager_.calls; }
  // Of the stages that ran it alone.
  const Run& last_run() const { return last_run_; }
  const std::optional<Failure>& failure() const { return failure_; }
  // The first difference that could not be settled, and why not.
  const std::optional<std::pair<Failure, std::string>>& suspicion() const { return suspicion_; }
  // The first call that eager cleanly refused.
  std::optional<int> refused_call() const { return eager_judgement_.refused_call; }
  const Judgement& eager_judgement() const { return eager_judgement_; }
  // Whether eager refused a call, or a compiler declined one, as it is documented to.
  bool was_declined() const { return refusal_.has_value(); }
  // The first stage that did so, and its error.
  const std::optional<std::pair<std::string, Error>>& refusal() const { return refusal_; }
  bool ran_compiled() const { return ran_compiled_; }
  // Whether it was judged on a leaf of the target, which if it compiles has run a graph.
  bool reached_leaf() const { return reached_leaf_; }
  bool took_shortcut() const { return took_shortcut_; }

 private:
  friend class Packer;

  Measurement* measurement() const { return static_cast<Measurement*>(expected_.evidence.get()); }
  Run execute(const Stage& stage, Steps steps);
  Judgement judge_run(const Stage& stage, const Run& run);
  void begin_shortcut(const Stage& stage);
  // What has failed by the shortcut runs again without it, and only that counts.
  void settle_shortcut(const Stage& stage);
  void hold_to_plainer_twin();

  Target* target_;
  const Case* case_;
  Evaluation expected_;
  std::optional<Source> source_;
  NativeProgram native_;
  Run eager_;
  Run last_run_;
  Judgement eager_judgement_;
  std::optional<Failure> failure_;
  std::optional<std::pair<Failure, std::string>> suspicion_;
  std::optional<std::pair<std::string, Error>> refusal_;
  bool ran_compiled_ = false;
  bool reached_leaf_ = false;
  bool took_shortcut_ = false;
};

// Runs the eager stage. Nothing if the case has no meaning to its oracle.
std::optional<Trial> begin_trial(Target& target, const Case& test_case);
// The first stage of the target at which the case diverges, if it is in the language and does.
std::optional<Failure> first_failure(Target& target, const Case& test_case);

}  // namespace tensorsift
