#include "triage/report/report.h"

namespace tensorsift {

Json finding_json(const Finding& finding) {
  Json json = {{"id", finding.id},
               {"title", finding.title},
               {"kind", finding.kind},
               {"stage", finding.stage},
               {"state", finding.state},
               {"upstream", finding.is_upstream},
               {"severity", finding.severity()},
               {"conditions", finding.conditions.value_or(Conditions{})},
               {"statements", finding.statements},
               {"hits", finding.hits},
               {"first_seen_seconds", finding.first_seen_seconds},
               {"reproducer", finding.reproducer()},
               {"signature", finding.signature},
               {"pass", finding.pass.empty() ? Json() : Json(finding.pass)}};
  if (finding.is_intermittent()) {
    json["attempts"] = finding.attempts;
    json["failures"] = finding.failures;
    json["rate"] = static_cast<double>(finding.failures) / finding.attempts;
  }
  return json;
}

}  // namespace tensorsift
