#include "triage/hit.h"

#include "reference/language/case_json.h"

namespace tensorsift {

Json to_json(const Hit& hit) {
  Json json = {{"case", to_json(hit.test_case)}, {"seconds", hit.seconds}};
  if (!hit.death.empty()) json["death"] = hit.death;
  if (hit.removals > 0) json["removals"] = hit.removals;
  if (hit.failure) {
    const Divergence& divergence = hit.failure->divergence;
    json["failure"] = {{"stage", hit.failure->stage},
                       {"kind", divergence.kind},
                       {"message", divergence.error.message},
                       {"where", divergence.error.where}};
  }
  return json;
}

Hit hit_from_json(const Json& json) {
  Hit hit{case_from_json(json.at("case")), std::nullopt, json.at("seconds"),
          json.value("death", ""), json.value("removals", 0)};
  if (const auto failure = json.find("failure"); failure != json.end()) {
    hit.failure = {failure->at("stage"),
                   {.kind = failure->at("kind"),
                    .error = {.message = failure->at("message"), .where = failure->at("where")}}};
  }
  return hit;
}

}  // namespace tensorsift
