// The file of accepted findings that a project commits. triage/store/README.md describes it.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// Where an entry holds. What is empty does not limit it.
struct KnownLimits {
  std::vector<std::string> versions;  // Ranges, of which one must hold.
  std::string device;

  // `version` is as Target::version gives it.
  bool allow(const std::string& version, const std::string& used_device) const;
};

struct KnownEntry {
  std::string id;
  std::string stage;
  std::string title;
  KnownLimits limits;
  // The minimized case, by which a run that starts afresh can tell whether the finding is gone.
  std::optional<Case> test_case;
  AdapterOptions options;  // Under which it was found.
  std::optional<Conditions> conditions;

  // Its conditions; failing those, the extreme values that minimizing left in its case.
  Conditions least_conditions() const;
};

struct KnownOperators : RanOperators {
  KnownLimits limits;
};

struct KnownFindings {
  std::vector<KnownEntry> entries;
  std::vector<KnownOperators> ran;
};

// Those that the file says ran on this eager stage, in this version of its framework.
DTypesByOperator operators_that_ran(const KnownFindings& known, const std::string& stage,
                                    const std::string& version);

// The `--option`s under which the finding was made, as its reproducer's header gives them.
AdapterOptions options_of(const Finding& finding, const CampaignStore& store);

// Nothing for an empty path. Throws UserError, with the line, if the file is not valid.
KnownFindings read_known_findings(const Path& path);

// Whether an entry covers the finding under this version of its framework, or names another that
// still fails and `covers` it. An entry made on the CPU covers its twin on a GPU.
bool is_accepted(const Finding& finding, const CampaignStore& store, const KnownFindings& known,
                 const std::string& version);

// Makes each new, flaky or known finding of the store what it would be had its last run been given
// `known`. It runs no case.
void apply_known(CampaignStore& store, const KnownFindings& known);

// Appends the findings that it does not cover yet, and the operators that ran, leaving what people
// wrote there as it is. Gives how many findings it added.
int accept_findings(const Path& path, const CampaignStore& store, const KnownLimits& limits);

}  // namespace tensorsift
