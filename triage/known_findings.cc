#include "triage/known_findings.h"

#include <toml++/toml.h>

#include <sstream>

#include "reference/errors.h"

namespace tensorsift {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

std::set<std::string> read_known_findings(const Path& path) {
  const auto problem = [&path](const toml::source_region& where, std::string_view what) {
    return UserError(path.string() + ", line " + std::to_string(where.begin.line) + ": " +
                     std::string(what));
  };
  try {
    const toml::table file = toml::parse(read_file(path));
    if (file["version"].value<int>() != kFormatVersion)
      throw problem(file.source(), "`version = 1` is needed");
    std::set<std::string> ids;
    const toml::node* entries = file.get("finding");
    if (entries == nullptr) return ids;
    if (!entries->is_array_of_tables())
      throw problem(entries->source(), "each entry starts with [[finding]]");
    for (const toml::node& entry : *entries->as_array()) {
      const auto id = (*entry.as_table())["id"].value<std::string>();
      if (!id) throw problem(entry.source(), "the finding needs an `id`, in quotes");
      ids.insert(*id);
    }
    return ids;
  } catch (const toml::parse_error& error) {
    throw problem(error.source(), error.description());
  }
}

int accept_findings(const Path& path, std::span<const Finding> findings) {
  const bool exists = std::filesystem::exists(path);
  const std::set<std::string> listed = exists ? read_known_findings(path) : std::set<std::string>{};
  std::ostringstream text;
  text << (exists ? read_file(path)
                  : "# Findings that do not fail `tensorsift fuzz --known`.\nversion = 1\n");
  int added = 0;
  for (const Finding& finding : findings) {
    if (!finding.fails_the_run() || listed.contains(finding.id)) continue;
    text << "\n[[finding]]\n"
         << toml::table{{"id", finding.id}, {"stage", finding.stage}, {"title", finding.title}}
         << "\n";
    ++added;
  }
  write_file(path, text.str());
  return added;
}

}  // namespace tensorsift
