// `fuzz` and `generate`.
#include <absl/strings/str_format.h>

#include "cli/conclusion.h"
#include "cli/output.h"
#include "fuzz/generate/generator.h"
#include "reference/language/errors.h"
#include "triage/minimize/edits.h"

namespace tensorsift {

int fuzz_command(const Options& options) {
  if (!options.ray.empty()) return ray_command(options);
  if (!options.relay.empty()) return node_command(options);
  ProgressLine line;
  const Progress result = run_campaign(campaign_settings(options),
                                       {[&](const Progress& progress) { line.show(progress); },
                                        [&](const Finding& finding) { line.announce(finding); }});
  line.clear();
  return conclude("fuzz", options, result, case_counts(result));
}

int generate_command(const Options& options) {
  const Target target(options.target);
  const Profile profile(target.dialect(), features_of(target), options.campaign.filter);
  SeededChoices choices(options.campaign.seed);
  make_folder(options.out);
  Json files = Json::array();
  for (int64_t i = 0; i < options.count; ++i) {
    if (stop_requested()) throw Interrupted{};
    const Case test_case = with_tidy_names(generate(profile, choices));
    const Path path = options.out / absl::StrFormat("case-%05d.py", i);
    write_file(path, "# target: " + options.target.name +
                         (test_case.dynamic ? "\n# options: dynamic\n" : "\n") +
                         print_snippet(test_case, target.dialect()));
    files.push_back(path);
  }
  if (options.json) {
    print_json({{"seed", options.campaign.seed}, {"files", files}});
  } else {
    absl::PrintF("Wrote %s to %s (seed %d).\n", counted(options.count, "snippet file"),
                 options.out.string(), options.campaign.seed);
  }
  return kNothingNew;
}

}  // namespace tensorsift
