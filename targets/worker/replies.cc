#include "targets/worker/replies.h"

#include <absl/strings/escaping.h>

#include <algorithm>

namespace tensorsift {
namespace {

constexpr double kEagerTimeoutSeconds = 15;
constexpr double kCompilerTimeoutSeconds = 120;
// A lifted case is read by recursion. A worker's own limit is Python's, about 1000.
constexpr int kDeepestReply = 2500;

bool nests_deeper(const Json& json, int levels) {
  if (!json.is_structured()) return false;
  return levels == 0 || std::any_of(json.begin(), json.end(), [levels](const Json& item) {
           return nests_deeper(item, levels - 1);
         });
}

}  // namespace

UserError malformed_reply(const std::string& cause) {
  return UserError("the worker's answer is malformed: " + cause);
}

Json parse_reply(std::string_view line) {
  const size_t tab = line.find('\t');
  Json reply = Json::parse(line.substr(0, tab), nullptr, false);
  if (!reply.is_object()) throw malformed_reply("it is not a JSON object");
  if (nests_deeper(reply, kDeepestReply)) throw malformed_reply("it is nested too deeply");
  if (const auto error = reply.find("error"); error != reply.end())
    throw error->is_string() ? UserError(error->get<std::string>())
                             : malformed_reply(error->dump());
  if (tab == std::string_view::npos) return reply;
  std::string attached;
  if (!absl::Base64Unescape({line.data() + tab + 1, line.size() - tab - 1}, &attached))
    throw malformed_reply("what is attached is not base64");
  reply["attached"] = std::move(attached);
  return reply;
}

Stage stage_from(const Json& json) try {
  const bool is_eager = json.at("parent").is_null();
  const double usual_timeout = is_eager ? kEagerTimeoutSeconds : kCompilerTimeoutSeconds;
  const bool packs = json.at("packs");
  const bool is_quick = json.value("quick", false);
  return {.name = json.at("name"),
          .parent = is_eager ? "" : json["parent"].get<std::string>(),
          .usable = json.at("usable"),
          .why = json.at("why"),
          .packs = packs && !is_quick,
          .quick = packs && is_quick,
          .compiles = json.at("compiles"),
          .traces = json.value("traces", false),
          .is_upstream = json.value("upstream", false),
          .is_everyday = json.value("everyday", false),
          .is_optional = json.value("optional", false),
          .declines = json.value("declines", false),
          .passes = json.at("passes"),
          .bisects = json.value("bisects", false),
          .executor = json.at("executor"),
          .timeout_seconds =
              json.at("timeout").is_null() ? usual_timeout : json["timeout"].get<double>(),
          .terms = {json.at("name"), json.value("pure", false), json.value("differentiates", true),
                    json.value("converts", std::map<std::string, std::string>{}),
                    json.value("reimplements", false)},
          .shortcut = json.value("shortcut", AdapterOptions{}),
          .prefers_shortcut = json.value("prefers_shortcut", false)};
} catch (const std::exception& error) {
  throw malformed_reply(error.what());
}

}  // namespace tensorsift
