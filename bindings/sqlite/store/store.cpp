#include "store/store.hpp"

#include <algorithm>

namespace odx_sql {
namespace {

constexpr int64_t store_layout = 1;
constexpr size_t largest_part = size_t{4} << 20U;

// `data` comes last because reading a column that follows a large BLOB walks the whole BLOB.
constexpr const char* create_store =
    "CREATE TABLE IF NOT EXISTS main.odx_store (model TEXT NOT NULL, part INTEGER NOT NULL,"
    " stamp INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (model, part))";

// Nothing if there is no store yet.
std::optional<Statement> query_store(sqlite3* db, const char* sql, std::string_view model) {
  auto statement = Statement::attempt(db, sql);
  if (statement) statement->bind(1, Cell::of_text(model));
  return statement;
}

[[noreturn]] void refuse_unknown_model(sqlite3* db, std::string_view model) {
  constexpr size_t most_listed = 10;
  const auto models = list_models(db);
  std::string known =
      models.empty() ? "the main database holds none: make one with odx_fit" : "odx_models lists ";
  for (size_t i = 0; i < std::min(models.size(), most_listed); ++i) {
    known += (i == 0 ? "" : ", ") + mention(models[i].first);
  }
  if (models.size() > most_listed) known += " and more";
  throw Error("there is no model named " + mention(model) + "; " + known);
}

// A header that another connection has replaced meanwhile sets a NULL stamp, which aborts the
// statement. A condition that read the table would make SQLite copy every part to a temporary file.
std::string publishing_sql(size_t parts) {
  std::string sql = "INSERT INTO main.odx_store (model, part, stamp, data) VALUES (?1, 0, ?2, ?4)";
  for (size_t part = 1; part <= parts; ++part) {
    sql += ", (?1, " + std::to_string(part) + ", ?2, ?" + std::to_string(part + 4) + ")";
  }
  return sql +
         " ON CONFLICT (model, part) DO UPDATE SET data = excluded.data,"
         " stamp = CASE WHEN part > 0 OR stamp = ?3 THEN excluded.stamp END";
}

std::vector<std::string> parts_of(sqlite3* db, Core& core, LoadedModel& model) {
  const size_t part_size =
      std::clamp<size_t>(sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1) / 2, 1, largest_part);
  std::vector<std::string> parts;
  core.save(model.get(), [&](std::string_view bytes) {
    model.bytes += bytes.size();
    while (!bytes.empty()) {
      if (parts.empty() || parts.back().size() == part_size)
        parts.emplace_back().reserve(part_size);
      const std::string_view piece = bytes.substr(0, part_size - parts.back().size());
      parts.back() += piece;
      bytes.remove_prefix(piece.size());
    }
  });
  return parts;
}

std::string header_of(const LoadedModel& model) {
  std::string header = "{";
  add_member(header, "layout", json_of(store_layout));
  if (model.source) {
    add_member(header, "schema", json_of(model.source->schema));
    add_member(header, "table", json_of(model.source->table));
  }
  add_member(header, "summary", model.summary.dump());
  return header + '}';
}

}  // namespace

Header Header::parse(std::string_view json, std::string_view model) {
  Header header;
  int64_t layout = 0;
  const bool is_read = unless_refused([&] {
    const JsonObject object(json);
    layout = object.integer("layout").value_or(0);
    if (const auto table = object.text("table")) {
      header.source = SourceName{object.text("schema").value_or("main"), *table};
    }
    header.summary = JsonObject(object.json("summary"));
  });
  if (is_read && layout == store_layout) return header;
  throw Error("the model " + mention(model) +
              (layout > store_layout
                   ? " was stored by a newer release of odx; upgrade the extension"
                   : " has a damaged header; drop it with odx_drop and fit again"));
}

Entry Entry::read(sqlite3* db, std::string_view model) {
  auto query = query_store(db,
                           "SELECT stamp, data, last FROM"
                           " (SELECT max(part) AS last FROM main.odx_store WHERE model = ?1)"
                           " LEFT JOIN main.odx_store ON model = ?1 AND part = 0",
                           model);
  if (!query || !query->step()) return {};
  Entry entry{std::nullopt, std::string((*query)[1].bytes), (*query)[2].integer};
  if (!(*query)[0].is_null()) entry.stamp = (*query)[0].integer;
  return entry;
}

// One statement reads the header and the bytes, so that they belong together.
std::shared_ptr<LoadedModel> load(sqlite3* db, Core& core, std::string_view name) {
  auto parts = query_store(
      db, "SELECT part, stamp, data FROM main.odx_store WHERE model = ?1 ORDER BY part", name);
  if (!parts || !parts->step() || (*parts)[0].integer != 0) refuse_unknown_model(db, name);
  const int64_t stamp = (*parts)[1].integer;
  const Header header = Header::parse((*parts)[2].bytes, name);
  size_t bytes = 0;
  const auto next_piece = [&] {
    while (parts->is_running() && parts->step()) {
      const std::string_view piece = (*parts)[2].bytes;
      bytes += piece.size();
      if (!piece.empty()) return piece;
    }
    return std::string_view();
  };
  try {
    auto model = std::make_shared<LoadedModel>(core, core.load(next_piece), header.source);
    model->stamp = stamp;
    model->bytes = bytes;
    return model;
  } catch (const Error& error) {
    throw Error("cannot load the model " + mention(name) + ": " + error.what(), error.code());
  }
}

std::optional<Statement> prepare_stamp_query(sqlite3* db) {
  return Statement::attempt(db, "SELECT stamp FROM main.odx_store WHERE model = ?1 AND part = 0");
}

std::vector<std::pair<std::string, std::string>> list_models(sqlite3* db) {
  std::vector<std::pair<std::string, std::string>> models;
  auto query = Statement::attempt(
      db, "SELECT model, data FROM main.odx_store WHERE part = 0 ORDER BY model");
  while (query && query->step()) models.emplace_back((*query)[0].bytes, (*query)[1].bytes);
  return models;
}

void require_writable(sqlite3* db) {
  Statement query_only(db, "PRAGMA query_only");
  const bool is_query_only = query_only.step() && query_only[0].integer != 0;
  if (sqlite3_db_readonly(db, "main") != 1 && !is_query_only) return;
  throw Error(
      "the main database is read-only, and models are stored there; open a writable one, ATTACH"
      " this one, and name the table as 'schema.table'",
      SQLITE_READONLY);
}

void refuse_lost_update(std::string_view model) {
  throw Error("the model " + mention(model) +
                  " was changed meanwhile, so nothing was stored; run this again",
              SQLITE_BUSY);
}

void publish(sqlite3* db, Core& core, std::string_view name, LoadedModel& model,
             const Entry& earlier) {
  const std::vector<std::string> parts = parts_of(db, core, model);
  const std::string header = header_of(model);
  const int64_t last_rowid = sqlite3_last_insert_rowid(db);
  const OnExit restore([&] { sqlite3_set_last_insert_rowid(db, last_rowid); });
  if (!prepare_stamp_query(db)) Statement(db, create_store).step();
  sqlite3_randomness(sizeof model.stamp, &model.stamp);

  // The further parts of a longer, earlier model are emptied by the same statement.
  const auto most_parts = static_cast<int64_t>(sqlite3_limit(db, SQLITE_LIMIT_VARIABLE_NUMBER, -1));
  const auto earlier_parts =
      static_cast<size_t>(std::clamp<int64_t>(earlier.last_part, 0, most_parts));
  const size_t count = std::max(parts.size(), earlier_parts);
  Statement insert(db, publishing_sql(count));
  insert.bind(1, Cell::of_text(name)).bind(2, Cell::of_integer(model.stamp));
  if (earlier.stamp) insert.bind(3, Cell::of_integer(*earlier.stamp));
  insert.bind(4, Cell::of_text(header));
  for (size_t i = 0; i < count; ++i) {
    const std::string_view bytes = i < parts.size() ? parts[i] : std::string_view();
    insert.bind(static_cast<int>(i) + 5, Cell::of_blob(bytes));
  }
  try {
    // Under PRAGMA count_changes it gives a row, and commits only at the next step.
    if (insert.step()) insert.step();
  } catch (const Error& error) {
    if (error.code() != SQLITE_CONSTRAINT || Entry::read(db, name).stamp == earlier.stamp) throw;
    refuse_lost_update(name);
  }
}

bool drop(sqlite3* db, std::string_view model) {
  auto deletion = query_store(db, "DELETE FROM main.odx_store WHERE model = ?1", model);
  if (!deletion) return false;
  if (deletion->step()) deletion->step();
  return sqlite3_changes(db) > 0;
}

}  // namespace odx_sql
