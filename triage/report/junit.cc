#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "triage/report/checks.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

using Status = GateCheck::Status;

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

std::string finding_text(const Cause& cause, const Conclusion& conclusion) {
  const Path folder =
      conclusion.folder.is_absolute() ? conclusion.folder.filename() : conclusion.folder;
  std::string text = (folder / cause.finding.reproducer()).string() + "\n";
  for (const Finding& variant : cause.variants)
    text += "also " + variant.id + ": " + variant.title + "\n";
  return text + "\n" + reproducer_of(conclusion, cause.finding);
}

void add_case(pugi::xml_node suite, const GateCheck& check, const Conclusion& conclusion) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", "tensorsift." + check.group);
  set(test, "name", check.name);
  if (check.status == Status::kPassed) {
    if (!check.message.empty())
      test.append_child("system-out").text() = printable(check.message).c_str();
    return;
  }
  pugi::xml_node result = test.append_child(check.status == Status::kSkipped  ? "skipped"
                                            : check.status == Status::kFailed ? "failure"
                                                                              : "error");
  set(result, "message", check.message);
  if (check.status != Status::kFailed || !check.cause) return;
  set(result, "type", name_of(check.cause->finding.kind));
  result.text() = printable(finding_text(*check.cause, conclusion)).c_str();
}

}  // namespace

void write_junit(const Path& file, const Conclusion& conclusion) {
  if (file.empty()) return;
  const std::vector<GateCheck> checks = checks_of(conclusion);
  const auto count = [&checks](Status status) {
    return std::ranges::count(checks, status, &GateCheck::status);
  };
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  pugi::xml_node suite = suites.append_child("testsuite");
  for (pugi::xml_node node : {suites, suite}) {
    set(node, "name",
        "tensorsift " + conclusion.command +
            (conclusion.target.empty() ? "" : " " + conclusion.target));
    node.append_attribute("tests") = checks.size();
    node.append_attribute("failures") = count(Status::kFailed);
    node.append_attribute("errors") = count(Status::kError);
    set(node, "time", absl::StrFormat("%.3f", conclusion.seconds));
  }
  suite.append_attribute("skipped") = count(Status::kSkipped);
  for (const GateCheck& check : checks) add_case(suite, check, conclusion);
  suite.append_child("system-out").text() =
      printable(absl::StrJoin(conclusion.notes, "\n")).c_str();
  std::ostringstream text;
  document.save(text, "  ", pugi::format_default, pugi::encoding_utf8);
  if (file.has_parent_path()) make_folder(file.parent_path());
  write_file(file, text.str());
}

}  // namespace tensorsift
