// `accept` and `prune`.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "base/user_error.h"
#include "cli/output.h"
#include "fuzz/campaign/prune.h"

namespace tensorsift {
namespace {

// Under another target, most of a corpus would seem to add nothing.
std::string only_target_of(const CampaignStore& store) {
  std::set<std::string> names;
  for (const RunRecord& run : store.runs()) {
    if (run.command != "fuzz" || run.tally.cases == 0) continue;
    names.insert(run.target + (run.device == device_of(run.target) ? "" : kOnCuda));
  }
  if (names.size() == 1) {
    const std::string& name = *names.begin();
    // A folder may come from anywhere, so a file that it names is never run.
    if (!names_an_adapter(name)) return name;
    throw UserError(store.folder().string() + " was run on the adapter " + name +
                    ": name it with --target");
  }
  throw UserError(store.folder().string() +
                  (names.empty() ? " does not say what it was run on"
                                 : " was run on " + absl::StrJoin(names, " and ")) +
                  ": choose with --target");
}

}  // namespace

int accept_command(const Options& options) {
  CampaignStore store(options.out, CampaignStore::Access::kRead);
  const int added = accept_findings(options.known, store, options.limits);
  const std::vector<Finding> before = store.findings();
  apply_known(store, read_known_findings(options.known));
  for (const Finding& finding : before) {
    if (finding.state != finding.unaccepted_state() ||
        store.find(finding.id)->state != finding.state)
      continue;
    absl::FPrintF(stderr, "tensorsift: %s was found outside these limits, and is still new there\n",
                  finding.id);
  }
  if (options.json) {
    print_json({{"accepted", added}});
  } else {
    absl::PrintF("Added %s to %s.\n", counted(added, "finding"), options.known.string());
  }
  return kNothingNew;
}

int prune_command(const Options& options) {
  if (!CampaignStore::exists_in(options.out))
    throw UserError(options.out.string() + " is not a campaign folder");
  // For writing, which keeps campaigns out meanwhile.
  const CampaignStore store(options.out);
  TargetSettings settings = options.target;
  if (!options.target_was_given) settings.name = only_target_of(store);
  Target target(settings);
  const Clock::time_point start = Clock::now();
  ProgressLine line;
  const Pruning result = prune_corpus(target, store.corpus(), [&](const Pruning& now) {
    line.show(seconds_since(start), absl::StrFormat("%d of %d cases", now.examined, now.files));
  });
  line.clear();
  if (options.json) {
    print_json({{"target", settings.name},
                {"kept", result.files - result.removed},
                {"removed", result.removed},
                {"unjudged", result.unjudged},
                {"coverage", result.coverage}});
    return kNothingNew;
  }
  absl::PrintF("Kept %d of %s, with the same coverage of %s.\n", result.files - result.removed,
               counted(result.files, "file"), settings.name);
  if (result.unjudged > 0)
    absl::PrintF("Of those, %d cannot run on it or diverge.\n", result.unjudged);
  return kNothingNew;
}

}  // namespace tensorsift
