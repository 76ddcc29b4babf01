// Makes the cases that libFuzzer asks a job for: mostly fresh ones, and else mutants and crosses.
#pragma once

#include "fuzz/generate/python_cases.h"
#include "fuzz/job/batches.h"
#include "fuzz/job/rare_parents.h"

namespace tensorsift {

class CaseSource {
 public:
  CaseSource(const Profile& profile, const JobSettings& settings, bool is_native);

  // Writes the next case to `out`, and gives its length. libFuzzer proposes the parents.
  size_t next_input(std::string_view first, std::string_view second, std::span<uint8_t> out);
  // Whether this is what `next_input` has just made, rather than a file of the corpus.
  bool made(std::string_view input) const { return input == latest_text_; }
  // Nothing if it is no case: the corpus may hold anything that a user dropped there.
  std::optional<Case> decode(std::string_view input) const;
  // Hears of each case that ran well.
  void consider(std::string_view input, const Trial& trial);
  void note_edges(const Case& test_case, std::span<const uint32_t> edges);

 private:
  bool is_pythons_turn();
  Case modelled_case(std::string_view first, std::string_view second);
  Case python_case(std::string_view parent);
  std::shared_ptr<const Case> parent_for(std::string_view proposed);
  Case fresh_case();
  std::string_view own_parent();

  const Profile& profile_;
  const JobSettings& settings_;
  bool is_native_;
  SeededChoices seeds_;
  SeededChoices choices_;
  Sweep sweep_;
  SeededChoices python_choices_;
  PythonGenerator python_;
  int64_t made_ = 0;
  Case latest_;
  std::string latest_text_;
  // Coverage varies with addresses and the build. So a repeatable job picks its own parents: the
  // cases that first used an operator on a kind of operand, or a construct.
  std::map<uint64_t, std::string> own_parents_;
  Pattern used_;
  // Only on the engine. A real framework's worker reports each line only once, so it cannot say
  // which are rare.
  std::optional<RareParents> rare_parents_;
};

}  // namespace tensorsift
