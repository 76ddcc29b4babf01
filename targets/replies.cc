#include "targets/replies.h"

#include <algorithm>

#include "reference/case_json.h"
#include "reference/errors.h"

namespace tensorsift {
namespace {

constexpr double kEagerTimeoutSeconds = 15;
constexpr double kCompilerTimeoutSeconds = 120;
// Values are read, compared and printed by recursion. A worker's own limit is Python's, about 1000.
constexpr int kDeepestReply = 2500;

UserError malformed(const std::string& cause) {
  return UserError("the worker's answer is malformed: " + cause);
}

bool nests_deeper(const Json& json, int levels) {
  if (!json.is_structured()) return false;
  return levels == 0 || std::any_of(json.begin(), json.end(), [levels](const Json& item) {
           return nests_deeper(item, levels - 1);
         });
}

std::vector<Value> values_from(const Json& record, const char* key, SharedStorages* shared) {
  std::vector<Value> values;
  if (const auto list = record.find(key); list != record.end()) {
    for (const Json& item : *list) values.push_back(value_from_json(item, shared));
  }
  return values;
}

}  // namespace

Json parse_reply(std::string_view line) {
  Json reply = Json::parse(line, nullptr, false);
  if (!reply.is_object()) throw malformed("it is not a JSON object");
  if (nests_deeper(reply, kDeepestReply)) throw malformed("it is nested too deeply");
  if (const auto error = reply.find("error"); error != reply.end())
    throw error->is_string() ? UserError(error->get<std::string>()) : malformed(error->dump());
  return reply;
}

Run run_from(const Json& json) try {
  if (!json.at("compiled").is_number_integer()) throw UserError("`compiled` is no integer");
  Run run{.compiled = json.at("compiled")};
  for (const Json& call : json.at("calls")) {
    CallRecord& record = run.calls.emplace_back();
    SharedStorages shared;
    if (const auto raised = call.find("raised"); raised != call.end()) {
      record.status = CallRecord::Status::kRaised;
      record.error = {raised->at("type"), raised->at("bases"), raised->at("message"),
                      raised->at("where"), raised->value("refused", false)};
    } else {
      record.result = value_from_json(call.at("result"), &shared);
    }
    record.arguments = values_from(call, "arguments", &shared);
    record.globals = value_from_json(call.at("globals"));
    record.gradients = values_from(call, "gradients", nullptr);
    record.steps = values_from(call, "steps", nullptr);
  }
  return run;
} catch (const std::exception& error) {
  throw malformed(error.what());
}

Stage stage_from(const Json& json) try {
  const bool is_eager = json.at("parent").is_null();
  const double usual_timeout = is_eager ? kEagerTimeoutSeconds : kCompilerTimeoutSeconds;
  return {.name = json.at("name"),
          .parent = is_eager ? "" : json["parent"].get<std::string>(),
          .usable = json.at("usable"),
          .why = json.at("why"),
          .packs = json.at("packs"),
          .compiles = json.at("compiles"),
          .passes = json.at("passes"),
          .executor = json.at("executor"),
          .timeout_seconds =
              json.at("timeout").is_null() ? usual_timeout : json["timeout"].get<double>()};
} catch (const std::exception& error) {
  throw malformed(error.what());
}

}  // namespace tensorsift
