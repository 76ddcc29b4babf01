#include "triage/store/campaign_store.h"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/text.h"
#include "base/user_error.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

constexpr const char* kDatabaseName = "campaign.sqlite";
constexpr const char* kLockName = "lock";
// Readers and the writer wait for one another, and each needs milliseconds.
constexpr int kBusyMilliseconds = 3000;

constexpr int kFolderVersion = 4;
constexpr int kFirstReleasedVersion = 3;
constexpr const char* kSchema = R"(
  CREATE TABLE findings (
    id TEXT PRIMARY KEY, signature TEXT NOT NULL, title TEXT NOT NULL, kind TEXT NOT NULL,
    stage TEXT NOT NULL, state TEXT NOT NULL, statements INTEGER NOT NULL, hits INTEGER NOT NULL,
    first_seen_seconds REAL NOT NULL, patterns TEXT NOT NULL, pass TEXT NOT NULL,
    origin TEXT NOT NULL, same_as TEXT NOT NULL, is_script INTEGER NOT NULL,
    last_run TEXT NOT NULL, checked_in TEXT NOT NULL, hits_by_run TEXT NOT NULL,
    attempts INTEGER NOT NULL, failures INTEGER NOT NULL, conditions TEXT NOT NULL);
  CREATE TABLE runs (id TEXT PRIMARY KEY, run TEXT NOT NULL))";

// Before anything is written, which could spoil what can still be saved.
void require_whole(SQLite::Database& database, const Path& file) {
  const std::string verdict = database.execAndGet("PRAGMA quick_check(1)").getString();
  if (verdict != "ok") throw UserError(file.string() + " is damaged: " + last_line(verdict));
  // To SQLite, a file that has been cut to nothing is a new database.
  if (database.execAndGet("SELECT count(*) FROM sqlite_master").getInt() == 0 &&
      std::filesystem::exists(file.parent_path() / "findings")) {
    throw UserError(file.string() + " is damaged: it is empty, though the folder has findings");
  }
}

void set_up(SQLite::Database& database, const Path& file) {
  // Even a folder of today's format is written to, which shows at once if it cannot be.
  database.exec("BEGIN IMMEDIATE");
  const int version = database.execAndGet("PRAGMA user_version");
  if (version == 0) {
    database.exec(kSchema);
  } else if (version == kFirstReleasedVersion) {
    database.exec("ALTER TABLE findings ADD COLUMN conditions TEXT NOT NULL DEFAULT 'null'");
  } else if (version != kFolderVersion) {
    throw UserError(file.string() + " has format version " + std::to_string(version) +
                    (version > kFolderVersion
                         ? ", from a later tensorsift"
                         : ", which no release of tensorsift wrote: choose another folder"));
  }
  database.exec("PRAGMA user_version = " + std::to_string(kFolderVersion) + "; COMMIT");
}

template <typename Item>
const Item* with_id(const std::vector<Item>& items, const std::string& id) {
  const auto found = std::ranges::find(items, id, &Item::id);
  return found == items.end() ? nullptr : &*found;
}

template <typename Item>
void add_or_replace(std::vector<Item>& items, const Item& item) {
  if (const auto found = std::ranges::find(items, item.id, &Item::id); found != items.end()) {
    *found = item;
  } else {
    items.push_back(item);
  }
}

FatalError write_error(const Path& folder, const SQLite::Exception& error) {
  return FatalError("cannot write " + (folder / kDatabaseName).string() + ": " + error.what());
}

}  // namespace

CampaignStore::CampaignStore(Path folder, Access access) : folder_(std::move(folder)) {
  const Path file = folder_ / kDatabaseName;
  try {
    access == Access::kWrite ? open_for_writing() : copy_into_memory();
    require_whole(*database_, file);
    set_up(*database_, file);
    load();
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB)
      throw UserError(file.string() + " is damaged: " + error.what());
    throw UserError("cannot use " + file.string() + ": " + error.what());
  }
}

CampaignStore::~CampaignStore() = default;

void CampaignStore::open_for_writing() {
  make_folder(corpus());
  if (const std::optional<pid_t> holder = lock_.emplace(folder_ / kLockName).try_lock()) {
    throw UserError(folder_.string() + " is in use by another campaign (process " +
                    std::to_string(*holder) + "): wait for it, or choose another --out");
  }
  database_ = std::make_unique<SQLite::Database>((folder_ / kDatabaseName).string(),
                                                 SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                 kBusyMilliseconds);
  database_->exec("PRAGMA synchronous = NORMAL");
}

void CampaignStore::copy_into_memory() {
  if (!exists_in(folder_)) throw UserError(folder_.string() + " is not a campaign folder");
  // What a killed campaign left half written is rolled back, which needs leave to write. SQLite
  // falls back on reading where the file is protected.
  SQLite::Database stored((folder_ / kDatabaseName).string(), SQLite::OPEN_READWRITE,
                          kBusyMilliseconds);
  stored.exec("BEGIN; SELECT count(*) FROM sqlite_master");
  database_ = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
  SQLite::Backup(*database_, stored).executeStep();
}

void CampaignStore::load() try {
  for (SQLite::Statement rows(*database_, "SELECT * FROM findings ORDER BY rowid");
       rows.executeStep();) {
    const auto text = [&rows](const char* name) { return rows.getColumn(name).getString(); };
    findings_.push_back({.id = text("id"),
                         .signature = text("signature"),
                         .title = text("title"),
                         .kind = enum_named<DivergenceKind>(text("kind")),
                         .stage = text("stage"),
                         .state = enum_named<FindingState>(text("state")),
                         .statements = rows.getColumn("statements").getInt(),
                         .hits = rows.getColumn("hits").getInt64(),
                         .first_seen_seconds = rows.getColumn("first_seen_seconds").getDouble(),
                         .patterns = Json::parse(text("patterns")),
                         .pass = text("pass"),
                         .origin = text("origin"),
                         .same_as = text("same_as"),
                         .is_script = rows.getColumn("is_script").getInt() != 0,
                         .last_run = text("last_run"),
                         .checked_in = text("checked_in"),
                         .hits_by_run = Json::parse(text("hits_by_run")),
                         .attempts = rows.getColumn("attempts").getInt(),
                         .failures = rows.getColumn("failures").getInt()});
    if (const Json conditions = Json::parse(text("conditions")); !conditions.is_null())
      findings_.back().conditions = conditions.get<Conditions>();
  }
  for (SQLite::Statement rows(*database_, "SELECT run FROM runs ORDER BY rowid");
       rows.executeStep();) {
    runs_.push_back(run_from_json(Json::parse(rows.getColumn(0).getString())));
  }
  for (Finding& finding : findings_) finding = with_upstream(std::move(finding));
} catch (const SQLite::Exception&) {
  throw;
} catch (const std::exception& error) {
  throw UserError((folder_ / kDatabaseName).string() + " is damaged: " + error.what());
}

Finding CampaignStore::with_upstream(Finding finding) const {
  const RunRecord* run = find_run(finding.checked_in);
  finding.is_upstream = run != nullptr && run->upstream.contains(finding.stage);
  return finding;
}

bool CampaignStore::exists_in(const Path& folder) {
  return std::filesystem::exists(folder / kDatabaseName);
}

const Finding* CampaignStore::find(const std::string& id) const { return with_id(findings_, id); }

std::string CampaignStore::free_long_id(const Finding& finding) const {
  std::string id = finding.long_id();
  while (find(id) != nullptr) id = id_of(finding.signature) + "-" + digest_of({id});
  return id;
}

const RunRecord* CampaignStore::find_run(const std::string& id) const { return with_id(runs_, id); }

Case read_stored_case(const Path& campaign, const Finding& finding) {
  const Path path = campaign / finding.stored_case();
  const std::string text = read_file(path);
  try {
    return parse_case(text);
  } catch (const UserError& error) {
    throw UserError(path.string() + ": " + error.what());
  }
}

void CampaignStore::save(const Finding& finding) try {
  // A finding keeps its row's number, by which findings are ordered.
  SQLite::Statement upsert(*database_, R"(
    INSERT OR REPLACE INTO findings (
      rowid, id, signature, title, kind, stage, state, statements, hits, first_seen_seconds,
      patterns, pass, origin, same_as, is_script, last_run, checked_in, hits_by_run, attempts,
      failures, conditions)
    VALUES ((SELECT rowid FROM findings WHERE id = ?1),
      ?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))");
  SQLite::bind(upsert, finding.id, finding.signature, finding.title, name_of(finding.kind),
               finding.stage, name_of(finding.state), finding.statements, finding.hits,
               finding.first_seen_seconds, Json(finding.patterns).dump(), finding.pass,
               finding.origin, finding.same_as, static_cast<int>(finding.is_script),
               finding.last_run, finding.checked_in, Json(finding.hits_by_run).dump(),
               finding.attempts, finding.failures,
               (finding.conditions ? Json(*finding.conditions) : Json()).dump());
  upsert.exec();
  add_or_replace(findings_, with_upstream(finding));
} catch (const SQLite::Exception& error) {
  throw write_error(folder_, error);
}

void CampaignStore::remove(const std::string& id, const std::string& successor) try {
  for (Finding variant : std::vector(findings_)) {
    if (variant.same_as != id) continue;
    variant.same_as = variant.id == successor ? "" : successor;
    save(variant);
  }
  SQLite::Statement removal(*database_, "DELETE FROM findings WHERE id = ?");
  SQLite::bind(removal, id);
  removal.exec();
  // A job may still be writing its details.
  std::error_code ignored;
  std::filesystem::remove_all(folder_ / find(id)->reproducer().parent_path(), ignored);
  std::erase_if(findings_, [&id](const Finding& finding) { return finding.id == id; });
} catch (const SQLite::Exception& error) {
  throw write_error(folder_, error);
}

void CampaignStore::save(const RunRecord& run) try {
  SQLite::Statement upsert(
      *database_,
      "INSERT INTO runs VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET run = excluded.run");
  SQLite::bind(upsert, run.id, to_json(run).dump(-1, ' ', false, Json::error_handler_t::replace));
  upsert.exec();
  add_or_replace(runs_, run);
} catch (const SQLite::Exception& error) {
  throw write_error(folder_, error);
}

}  // namespace tensorsift
