#include "properties/scripts.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <cmath>
#include <numbers>

#include "base/text.h"
#include "fuzz/generate/choices.h"
#include "targets/verdict.h"

namespace tensorsift {
namespace {

constexpr int kSampleSize = 100'000;
// For each sample. The bound on its distribution is that of Dvoretzky, Kiefer and Wolfowitz.
constexpr double kFalseAlarmRate = 1e-9;

struct Script {
  std::string subject;
  std::string definitions;  // Among them `f`, which returns "as promised" or what is wrong.
};

Outcome run_scripts(const std::vector<Script>& scripts, Target& target) {
  Outcome outcome;
  for (const Script& script : scripts) {
    const Source source{absl::StrCat(
        "import numpy as np\n", absl::StrJoin(target.dialect().imports, "\n"), "\n\n\n",
        script.definitions,
        "\n\ndef inputs():\n    return [()]\n\n\ndef expected():\n    return [\"as promised\"]\n")};
    const FileJudgement judged = judge_snippet(target, target.eager(), source);
    ++(judged.verdict == Verdict::kUnsupported ? outcome.inapplicable : outcome.cases);
    if (!judged.failure || std::ranges::count(outcome.script_violations, script.subject,
                                              &ScriptViolation::subject) > 0)
      continue;
    outcome.script_violations.push_back(
        {source, script.subject,
         script.subject + ": " + first_line(judged.failure->divergence.actual)});
  }
  if (scripts.empty()) outcome.note = "the dialect has no spelling for it, or no such stage runs";
  return outcome;
}

struct Distribution {
  std::string name;
  DTypeSet dtypes;
  std::vector<std::pair<std::string, std::string>> arguments;
  // Points, each with the share of all values that are at most as large.
  std::vector<std::pair<double, double>> cumulative;
  std::string support = "np.isfinite(sample)";
};

Distribution integers(int64_t low, int64_t count) {
  Distribution drawn{"randint",
                     {DType::kInt32, DType::kInt64},
                     {{"{low}", absl::StrCat(low)}, {"{high}", absl::StrCat(low + count)}}};
  drawn.support = absl::StrFormat("(%d <= sample) & (sample < %d)", low, low + count);
  for (int64_t eighth = 0; eighth <= 8; ++eighth) {
    const int64_t below = count * eighth / 8;
    drawn.cumulative.emplace_back(low + below - 1, static_cast<double>(below) / count);
  }
  return drawn;
}

std::vector<Distribution> draw_distributions(Choices& choices) {
  const DTypeSet floats = {DType::kFloat32, DType::kFloat64};
  const double start = choices.pick({-3.0, -1.0, 0.0, 2.5});
  const double scale = choices.pick({0.25, 0.5, 2.0, 4.0});
  const auto text = [](double x) { return absl::StrFormat("%.2f", x); };
  Distribution uniform{
      "uniform", floats, {{"{low}", text(start)}, {"{high}", text(start + scale)}}};
  Distribution normal{"normal", floats, {{"{mean}", text(start)}, {"{deviation}", text(scale)}}};
  Distribution exponential{"exponential", floats, {{"{rate}", text(scale)}}};
  // Scaling may round a value just below the upper end to that end.
  uniform.support = absl::StrFormat("(%.2f <= sample) & (sample <= %.2f)", start, start + scale);
  exponential.support = "(0 <= sample) & (sample < np.inf)";
  for (int eighth = 0; eighth <= 8; ++eighth) {
    const double z = (eighth - 4) / 2.0;
    uniform.cumulative.emplace_back(start + scale * eighth / 8, eighth / 8.0);
    normal.cumulative.emplace_back(start + scale * z, std::erfc(-z / std::numbers::sqrt2) / 2);
    exponential.cumulative.emplace_back(eighth / 2.0 / scale, -std::expm1(-eighth / 2.0));
  }
  // A remainder of 32 random bits is visibly uneven on the wide range.
  return {uniform, normal, exponential, integers(choices.between(-5, 5), choices.between(2, 8)),
          integers(0, int64_t{3} << 29)};
}

// `check` gives the lines of `f` that follow the definition of `draw`.
std::vector<Script> sampling_scripts(const CheckContext& context, const std::string& purpose,
                                     const std::function<std::string(const Distribution&)>& check) {
  const Dialect& dialect = context.target.dialect();
  if (!dialect.literals.contains("seed") || !dialect.literals.contains("to_numpy")) return {};
  SeededChoices choices(context.seed);
  std::vector<Script> scripts;
  for (Distribution& distribution : draw_distributions(choices)) {
    const auto sampler = dialect.literals.find("draw_" + distribution.name);
    if (sampler == dialect.literals.end()) continue;
    distribution.arguments.emplace_back("{count}", absl::StrCat(kSampleSize));
    for (DType dtype : kAllDTypes) {
      if (!(distribution.dtypes & context.profile.dtypes).contains(dtype)) continue;
      const std::string sample =
          absl::StrReplaceAll(absl::StrReplaceAll(sampler->second, distribution.arguments),
                              {{"{dtype}", dialect.spell(dtype)}});
      scripts.push_back(
          {purpose + distribution.name,
           absl::StrCat("def draw(seed):\n    ", dialect.literals.at("seed"), "\n    x = ", sample,
                        "\n    return ", dialect.literals.at("to_numpy"), "\n\n\ndef f():\n",
                        "    seed = ", choices.between(1, 1000), "\n", check(distribution),
                        "    return \"as promised\"\n")});
    }
  }
  return scripts;
}

Outcome check_seeds(const CheckContext& context) {
  const auto check = [](const Distribution&) {
    return R"(    first, other, again = draw(seed), draw(seed + 1), draw(seed)
    if not np.array_equal(first, again):
        return "other values from the same seed"
    if np.array_equal(first, other):
        return "the same values from another seed"
)";
  };
  return run_scripts(sampling_scripts(context, "seeding of ", check), context.target);
}

Outcome check_distributions(const CheckContext& context) {
  const double margin = std::sqrt(std::log(2 / kFalseAlarmRate) / (2 * kSampleSize));
  const auto check = [margin](const Distribution& distribution) {
    const auto pair = [](std::string* out, const std::pair<double, double>& point) {
      absl::StrAppendFormat(out, "        (%.12g, %.5f),\n", point.first, point.second);
    };
    return absl::StrFormat(R"(    sample = draw(seed)
    possible = np.sum(%s)
    if not possible == sample.size == %d:
        return f"{sample.size} values, of which {possible} are in range"
    for point, share in [
%s    ]:
        found = np.mean(sample <= point)
        # A right generator is ever this far off with a probability below %g.
        if abs(found - share) > %.4f:
            return f"{found:.1%%} are at most {point}, not {share:.1%%}"
)",
                           distribution.support, kSampleSize,
                           absl::StrJoin(distribution.cumulative, "", pair), kFalseAlarmRate,
                           std::ceil(margin * 1e4 + 0.1) / 1e4);
  };
  Outcome outcome =
      run_scripts(sampling_scripts(context, "distribution of ", check), context.target);
  if (outcome.cases > 0) {
    outcome.note = absl::StrFormat("%d values a case; a false alarm has a probability below %g",
                                   kSampleSize, outcome.cases * kFalseAlarmRate);
  }
  return outcome;
}

Outcome check_bad_feeds(const CheckContext& context) {
  const Dialect& dialect = context.target.dialect();
  const auto runner = dialect.literals.find("add_feeds");
  struct Feed {
    const char* subject;
    const char* entry;
    const char* if_accepted;
    const char* clues;  // Of which a clear error has one.
  };
  constexpr const char* kMustConvert =
      R"(return "as promised" if total.tolist() == [2, 3, 4] else f"{total}, not [2, 3, 4]")";
  const std::array<Feed, 4> feeds = {
      {{"a missing feed", "", R"(return "no error")", R"("x1",)"},
       {"a feed of another shape", R"(, "x1": np.ones(4, "float32"))", R"(return "no error")",
        R"("x1", "shape")"},
       {"a feed of another dtype", R"(, "x1": np.array([1, 2, 3], "float64"))", kMustConvert,
        R"("x1", "dtype", "data type")"},
       {"a feed of another dtype", R"(, "x1": np.array([1, 2, 3], "int32"))", kMustConvert,
        R"("x1", "dtype", "data type")"}}};
  std::vector<Script> scripts;
  for (const Stage& stage : context.target.stages()) {
    if (runner == dialect.literals.end() || stage.name != stage.cpu_name() || !stage.compiles ||
        dialect.features_of(stage.name).has(Feature::kPython))
      continue;
    for (const Feed& feed : feeds) {
      scripts.push_back(
          {absl::StrCat(feed.subject, " under ", stage.name),
           absl::StrFormat(R"(%s

def f():
    stage, ones = "%s", np.ones(3, "float32")
    if add_feeds(stage, {"x0": ones, "x1": ones}).tolist() != [2, 2, 2]:
        return "a wrong sum of good feeds"
    try:
        total = add_feeds(stage, {"x0": ones%s})
    except Exception as error:
        is_clear = any(clue in str(error).lower() for clue in (%s))
        return "as promised" if is_clear else f"an error that does not name it: {error}"
    %s
)",
                           runner->second, stage.name, feed.entry, feed.clues, feed.if_accepted)});
    }
  }
  return run_scripts(scripts, context.target);
}

}  // namespace

std::vector<Property> script_properties() {
  return {{"same-seed-same-values",
           "A sampler repeats its values for a seed, and only for that seed.", check_seeds},
          {"distributions-are-right",
           "Each sampler that the dialect spells keeps to its range and has its distribution.",
           check_distributions},
          {"bad-feeds-are-named",
           "A missing or mismatched feed gives an error that names it, or is converted.",
           check_bad_feeds}};
}

}  // namespace tensorsift
