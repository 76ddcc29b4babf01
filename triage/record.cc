#include "triage/record.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include <algorithm>

#include "reference/errors.h"

namespace tensorsift {
namespace {

constexpr const char* kDatabaseName = "campaign.sqlite";

// Each step leads from one format version to the next.
constexpr std::array kSchemaSteps = {
    R"(CREATE TABLE findings (
      id TEXT PRIMARY KEY, signature TEXT NOT NULL, title TEXT NOT NULL, kind TEXT NOT NULL,
      stage TEXT NOT NULL, state TEXT NOT NULL, statements INTEGER NOT NULL, hits INTEGER NOT NULL,
      first_seen_seconds REAL NOT NULL, patterns TEXT NOT NULL))",
    R"(ALTER TABLE findings ADD COLUMN pass TEXT NOT NULL DEFAULT '';
      ALTER TABLE findings ADD COLUMN origin TEXT NOT NULL DEFAULT '';
      ALTER TABLE findings ADD COLUMN same_as TEXT NOT NULL DEFAULT '')"};
constexpr int kFormatVersion = kSchemaSteps.size();

}  // namespace

std::vector<Cause> causes_of(std::span<const Finding> findings) {
  std::vector<Cause> causes;
  for (const Finding& finding : findings) {
    const auto cause = std::ranges::find_if(causes, [&finding](const Cause& earlier) {
      return earlier.finding.cause() == finding.cause() && earlier.finding.state == finding.state;
    });
    if (cause == causes.end()) {
      causes.push_back({finding});
    } else {
      Finding& variant = cause->variants.emplace_back(finding);
      if (variant.statements >= cause->finding.statements) continue;
      variant.first_seen_seconds =
          std::min(variant.first_seen_seconds, cause->finding.first_seen_seconds);
      std::swap(variant, cause->finding);
    }
  }
  return causes;
}

Record::Record(Path folder) : folder_(std::move(folder)) {
  const Path file = folder_ / kDatabaseName;
  make_folder(corpus());
  try {
    database_ = std::make_unique<SQLite::Database>(file.string(),
                                                   SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    // The lock lasts as long as this process, which keeps a second campaign out.
    database_->exec(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE");
    const int version = database_->execAndGet("PRAGMA user_version");
    if (version > kFormatVersion) {
      throw UserError(file.string() + " has format version " + std::to_string(version) +
                      ", from a later tensorsift");
    }
    for (int step = std::max(version, 0); step < kFormatVersion; ++step)
      database_->exec(kSchemaSteps[step]);
    database_->exec("PRAGMA user_version = " + std::to_string(kFormatVersion));
    database_->exec("COMMIT");
    SQLite::Statement rows(*database_, "SELECT * FROM findings ORDER BY rowid");
    while (rows.executeStep()) {
      const auto text = [&rows](int column) { return rows.getColumn(column).getString(); };
      findings_.push_back({text(0), text(1), text(2), text(3), text(4), text(5),
                           rows.getColumn(6).getInt(), rows.getColumn(7).getInt64(),
                           rows.getColumn(8).getDouble(), Json::parse(text(9)), text(10), text(11),
                           text(12)});
    }
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_BUSY)
      throw UserError(folder_.string() + " is in use by another campaign");
    throw UserError("cannot use " + file.string() + ": " + error.what());
  } catch (const Json::exception& error) {
    throw UserError(file.string() + " is damaged: " + error.what());
  }
}

Record::~Record() = default;

bool Record::exists_in(const Path& folder) {
  return std::filesystem::exists(folder / kDatabaseName);
}

const Finding* Record::find(const std::string& id) const {
  const auto found = std::ranges::find(findings_, id, &Finding::id);
  return found == findings_.end() ? nullptr : &*found;
}

void Record::save(const Finding& finding) try {
  SQLite::Statement upsert(*database_, R"(
    INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET
      title = excluded.title, state = excluded.state, statements = excluded.statements,
      hits = excluded.hits, patterns = excluded.patterns, same_as = excluded.same_as)");
  int column = 0;
  for (const std::string* text : {&finding.id, &finding.signature, &finding.title, &finding.kind,
                                  &finding.stage, &finding.state}) {
    upsert.bind(++column, *text);
  }
  upsert.bind(++column, finding.statements);
  upsert.bind(++column, finding.hits);
  upsert.bind(++column, finding.first_seen_seconds);
  upsert.bind(++column, Json(finding.patterns).dump());
  for (const std::string* text : {&finding.pass, &finding.origin, &finding.same_as})
    upsert.bind(++column, *text);
  upsert.exec();
  const auto known = std::ranges::find(findings_, finding.id, &Finding::id);
  (known == findings_.end() ? findings_.emplace_back() : *known) = finding;
} catch (const SQLite::Exception& error) {
  throw UserError("cannot write " + (folder_ / kDatabaseName).string() + ": " + error.what());
}

}  // namespace tensorsift
