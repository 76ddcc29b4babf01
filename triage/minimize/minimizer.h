// Shrinks a failing case without letting the failure change.
#pragma once

#include <map>
#include <set>

#include "base/process.h"
#include "reference/interpreter/oracle.h"
#include "triage/confirm/check.h"
#include "triage/minimize/cost.h"

namespace tensorsift {

class Minimizer {
 public:
  // `failing` has a meaning to the oracle, and diverges as given.
  Minimizer(Case failing, Divergence divergence, Oracle oracle, Check check, Deadline deadline,
            PackedCheck packed_check = nullptr);

  // Removes calls and code, which is enough to tell most repeats.
  void shrink_code();
  // Runs every pass until none helps, or until the deadline.
  void shrink_all();

  // Takes `candidate` as the best if it is simpler and fails in the same way.
  bool attempt(Case candidate);
  // The same for a part of a case of the grammar, whose wrong value may then show in another way.
  bool attempt_part(Case candidate);
  // Whether eager does with it what this failure needs, which is mostly to return.
  bool could_fail(const Case& candidate) const;
  // The positions of those that are worth an attempt. Where packs pay, they have failed in one.
  std::vector<size_t> promising(std::span<const Case> candidates);

  const Case& best() const { return best_; }
  const Divergence& divergence() const { return divergence_; }
  const Oracle& oracle() const { return oracle_; }
  const Dialect& dialect() const { return oracle_.dialect(); }

 private:
  bool attempt(Case candidate, bool may_change_its_way);
  void repeat(std::span<void (*const)(Minimizer&)> passes);
  bool is_ruled_out(const Case& candidate) const;
  void screen();
  void run_row_passes(std::span<void (*const)(Minimizer&)> passes);

  Case best_;
  Divergence divergence_;
  Oracle oracle_;
  Check check_;
  Deadline deadline_;
  // Where compiling is slow, one pack rules out most candidates. Hashes of their programs.
  PackedCheck packed_check_;
  std::set<size_t> screened_;
  std::set<size_t> ruled_out_;
  // By the hash of a candidate. While they are trusted, it needs no compilation of its own.
  std::map<size_t, CheckResult> failures_in_packs_;
  bool trusts_packs_ = true;
  Cost cost_;
  std::set<size_t> tried_;  // Hashes, as a stored case can take megabytes.
};

// For a driver that does its own shrinking: what one of the passes proposes, each simpler than
// `test_case` and in the dialect's language.
std::vector<Case> simpler_cases(const Case& test_case, const Dialect& dialect, size_t pass);
size_t pass_count();

// Whether a gross error has become one in the last digits, which may be another bug.
bool has_shrunk_to_rounding(const Divergence& before, const Divergence& after);
// Whether an argument or a global is wrong after the call, in its value or else.
bool is_in_a_side_effect(const Divergence& divergence);
// Whether two divergences of one stage are the same failure.
bool is_same_failure(const Divergence& a, const Divergence& b);

}  // namespace tensorsift
