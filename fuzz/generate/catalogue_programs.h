// Programs from a catalogue. There are no shape rules: a row is proposed, and stays if eager runs
// it.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "fuzz/generate/declines.h"
#include "fuzz/generate/novelty.h"
#include "fuzz/generate/row_filler.h"
#include "targets/measured/proposal.h"
#include "triage/identity/signature.h"

namespace tensorsift {

// What the programs of one compilation share.
struct PackStyle {
  bool trains = false;
  bool dynamic = false;
  AdapterOptions options;
  AdapterOptions shortcuts;           // The stage's for this pack. No program holds them.
  std::vector<std::string> favoured;  // As each Variation's `favours`.
  bool needs_large_inputs = false;
  bool is_everyday = false;
};

struct CatalogueProgram {
  Case test_case;
  std::vector<size_t> entries;  // Positions in the catalogue.
};

class CatalogueGenerator {
 public:
  using TryOnEager = std::function<Proposal(const Case&)>;

  // `wanted` has the positions of the entries that get turns, in the order of the first round.
  CatalogueGenerator(RowFiller filler, std::vector<size_t> wanted, TryOnEager try_on_eager);

  // Nothing if eager ran none of its proposals.
  std::optional<CatalogueProgram> next(const PackStyle& pack);
  // Why eager does not run this row with its first choices. Empty if it does.
  std::string flaw_in(const Catalogue::Row& row);

  // The latest proposal that eager refused, and all that crashed it. Each is given once.
  std::optional<Case> take_refused() { return std::exchange(refused_, std::nullopt); }
  std::vector<Case> take_crashing() { return std::exchange(crashing_, {}); }
  // Programs with all the calls of one of these become rare.
  void set_known(const std::set<Pattern>& patterns);

  const Declines* declines = nullptr;  // Set where the target declines many operators.

 private:
  struct Draft;

  size_t next_entry(bool is_first, const PackStyle& pack);
  bool is_declined(size_t position);
  std::optional<size_t> favoured_entry(const std::string& pattern);
  RowStyle draw_style(const PackStyle& pack);
  bool extend(Draft& draft, const Catalogue::Entry& entry);
  std::optional<FilledRow> newest_of_some(const Draft& draft, const Catalogue::Entry& entry,
                                          RowStyle style, const Operand* source);
  void repeat_last_statement(FilledRow& filled);
  void add_near_twin(FilledRow& filled);
  bool is_known(const Case& program) const;
  Case with_second_call(const Case& program);
  Case with_a_number_varied(const Case& program);

  RowFiller filler_;
  Choices& choices_;
  TryOnEager try_on_eager_;
  std::vector<size_t> round_;
  size_t turn_ = 0;
  bool has_had_a_round_ = false;
  std::vector<size_t> operators_;
  std::vector<size_t> motifs_;
  std::vector<size_t> common_;
  Novelty novelty_;
  std::vector<Pattern> known_;
  absl::flat_hash_set<std::string> costly_;  // Entries that have cost a worker, and stay plain.
  std::optional<Case> refused_;
  std::vector<Case> crashing_;
};

}  // namespace tensorsift
