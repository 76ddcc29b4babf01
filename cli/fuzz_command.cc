// `fuzz` and `generate`.
#include <absl/strings/str_format.h>

#include "base/user_error.h"
#include "cli/conclusion.h"
#include "cli/output.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/python_cases.h"
#include "fuzz/job/catalogue_runner.h"
#include "fuzz/job/python_runner.h"
#include "reference/language/errors.h"
#include "targets/snippet_file.h"
#include "triage/minimize/edits.h"

namespace tensorsift {

int fuzz_command(const Options& given) {
  Options options = given;
  if (const Path& file = options.campaign.file; !file.empty())
    options.target = with_header(given.target, given.target_was_given, read_header(file));
  if (!options.ray.empty()) return ray_command(options);
  if (!options.relay.empty()) return node_command(options);
  ProgressLine line;
  const Progress result =
      run_campaign(campaign_settings(options),
                   {[&](const Progress& progress) { line.show(progress); },
                    [&](const Finding& finding) { line.announce(finding); },
                    [](const std::string& text) { absl::FPrintF(stderr, "%s\n", text); }});
  line.clear();
  return conclude("fuzz", options, result, case_counts(result));
}

int generate_command(const Options& options) {
  Target target(options.target);
  const Profile profile = profile_for(target, options.campaign.filter);
  SeededChoices choices(options.campaign.seed);
  PythonGenerator python(profile, choices);
  const bool wants_rows = options.campaign.filter.asks_for_a_catalogue();
  const Catalogue catalogue =
      wants_rows ? catalogue_for(target, options.campaign.filter) : Catalogue();
  std::vector<size_t> round = wanted_entries(catalogue, options.campaign.filter);
  choices.shuffle(round);
  CatalogueGenerator rows({catalogue, target.dialect(), choices}, round,
                          [&](const Case& program) { return propose(target, program, false); });
  const auto next_case = [&] {
    const bool takes_rows =
        profile.kind == CaseKind::kCatalogue || (wants_rows && choices.percent(50));
    for (int attempt = 0; takes_rows && attempt < kMostIdleCases; ++attempt) {
      const PackStyle style = draw_pack_style(target, catalogue, choices);
      if (auto program = rows.next(style)) return program->test_case;
    }
    if (takes_rows) throw UserError("no row of the catalogue runs on eager");
    if (profile.kind != CaseKind::kPython) return with_tidy_names(generate(profile, choices));
    for (int attempt = 0; attempt < kMostIdleCases; ++attempt) {
      if (std::optional<Case> test_case = settled(target, python.next(), choices))
        return *test_case;
    }
    throw UserError("no case of the Python grammar runs on eager");
  };
  make_folder(options.out);
  Json files = Json::array();
  for (int64_t i = 0; i < options.count; ++i) {
    const Case test_case = next_case();
    if (stop_requested()) throw Interrupted{};
    const Path path = options.out / absl::StrFormat("case-%05d.py", i);
    std::string settings = test_case.dynamic ? " dynamic" : "";
    for (const auto& [key, value] : test_case.options)
      absl::StrAppend(&settings, " ", key, "=", value);
    write_file(path, "# target: " + options.target.name +
                         (settings.empty() ? "\n" : "\n# options:" + settings + "\n") +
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
