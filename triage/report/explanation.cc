#include "triage/report/explanation.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "base/text.h"
#include "base/user_error.h"
#include "reference/judge/places.h"
#include "targets/lifting.h"
#include "targets/printing/python_code.h"
#include "triage/minimize/edits.h"

namespace tensorsift {
namespace {

constexpr size_t kMostPlaces = 3;

// The arrays of floats that differ from eager's, first the one at `named` and then those furthest
// beyond their spread.
Json differing_places(Measurement& measurement, const Run& run, const Json& named) {
  std::vector<std::pair<double, Json>> places;
  const std::vector<CallRecord>& eager = measurement.eager().calls;
  for (int call = 0; call < std::min(eager.size(), run.calls.size()); ++call) {
    for (const Json& path : array_places(eager[call])) {
      const Value* own = value_at(eager[call], path);
      const Value* got = value_at(run.calls[call], path);
      if (own == nullptr || got == nullptr || !got->array) continue;
      const Array& right = *own->array;
      const Array& other = *got->array;
      if (is_integral(right.dtype) || other.dtype != right.dtype || other.shape != right.shape ||
          *other.bytes == *right.bytes)
        continue;
      const Array* wide = measurement.wide_at(call, path, right);
      const Spread allowed = measurement.spread_at(call, path, right);
      const auto error_of = [&](const Array& array) {
        return wide != nullptr ? Json(distance_between(*wide, array, allowed.outsize)) : Json();
      };
      const double distance = distance_between(right, other, allowed.outsize);
      const double spread = allowed.usual_distance;
      places.emplace_back(path == named ? kInfinity
                          : spread > 0  ? distance / spread
                                        : 0,
                          Json{{"place", place_text(path, {})},
                               {"call", call},
                               {"eager_error", error_of(right)},
                               {"stage_error", error_of(other)},
                               {"distance", distance},
                               {"spread", std::isfinite(spread) ? Json(spread) : Json()}});
    }
  }
  std::ranges::sort(places, std::greater{}, &std::pair<double, Json>::first);
  Json listed = Json::array();
  for (size_t i = 0; i < std::min(places.size(), kMostPlaces); ++i)
    listed.push_back(places[i].second);
  return listed;
}

// Null if none is wrong once all are results, which also keeps them from being fused.
Json first_wrong_statement(Target& target, const Source& source, const Failure& failure) try {
  std::optional<OpaqueCase> opaque = trace(target, source, failure.divergence.call);
  if (!opaque) opaque = lift_opaque(target, source);
  if (!opaque) return nullptr;
  std::vector<Node>& block = main_block(opaque->test_case);
  std::vector<Node> watched;
  std::vector<Node> statements;
  Node results{Node::Kind::kTuple};
  for (const Node& statement : block) {
    const bool returns = statement.kind == Node::Kind::kReturn;
    if (!returns) statements.push_back(statement);
    if (!returns && statement.assigned_name() == nullptr) continue;
    // The variable may be assigned again.
    const std::string name = "watched_" + std::to_string(watched.size());
    statements.push_back(Node::assign(name, statement.children[0]));
    results.children.push_back(Node::variable(name));
    watched.push_back(statement);
  }
  block = std::move(statements);
  block.push_back(Node::of(Node::Kind::kReturn, {results}));
  const std::string text =
      print_snippet(opaque->test_case, target.dialect()) + "\nexpected = None\n";
  const FileJudgement judged =
      judge_snippet(target, target.stage(failure.stage), {text, source.dynamic, source.options});
  const Json path = judged.verdict == Verdict::kDiverge
                        ? judged.failure->divergence.details.value("path", Json())
                        : Json();
  if (path.size() < 2 || path[0] != "result") return nullptr;
  CodePrinter printer(target.dialect());
  printer.statement(watched.at(path[1]), 0);
  return first_line(printer.text());
} catch (const UserError&) {
  return nullptr;
}

std::string figure(const Json& number) {
  return number.is_null() ? "unknown" : absl::StrFormat("%.2g", number.get<double>());
}

}  // namespace

Json explanation_of(Target& target, const LoadedFile& file, const FileJudgement& judged) {
  const Stage& stage =
      judged.failure ? target.stage(judged.failure->stage) : target.stages().back();
  const bool has_numbers = !judged.failure || judged.failure->divergence.details.contains("index");
  if (stage.parent.empty() || !has_numbers || judged.verdict == Verdict::kUnsupported)
    return nullptr;
  const Json named = judged.failure ? judged.failure->divergence.details.at("path") : Json();
  Measurement measurement(target, file.source);
  Json explanation = {{"stage", target.full_name(stage.name)},
                      {"places", differing_places(measurement, measurement.run(stage), named)}};
  if (judged.verdict == Verdict::kDiverge)
    explanation["first_wrong"] = first_wrong_statement(target, file.source, *judged.failure);
  return explanation;
}

std::string explanation_text(const Json& explanation) {
  if (explanation.is_null()) return "";
  const std::string stage = explanation.at("stage");
  std::string text =
      explanation.at("places").empty() ? "  no float of " + stage + " differs from eager's\n" : "";
  for (const Json& place : explanation["places"]) {
    const int call = place.at("call");
    absl::StrAppendFormat(
        &text,
        "  %s%s\n    RMS error against float64: eager %s, %s %s\n"
        "    RMS distance from eager: %s, where rounding usually gives up to %s\n",
        place.at("place").get<std::string>(),
        call > 0 ? absl::StrFormat(" in call %d", call + 1) : "", figure(place["eager_error"]),
        stage, figure(place["stage_error"]), figure(place["distance"]), figure(place["spread"]));
  }
  if (!explanation.contains("first_wrong")) return text;
  const Json& statement = explanation["first_wrong"];
  return text + (statement.is_null()
                     ? "  no intermediate is wrong once all are returned\n"
                     : "  first wrong intermediate: " + statement.get<std::string>() + "\n");
}

}  // namespace tensorsift
