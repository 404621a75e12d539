// The table odx_models, which lists the stored models:
//
//   SELECT odx_explain(model, rowid) FROM patients, odx_models;
//
// It has no rowid and its other columns have a prefix, so that it hides nothing of `patients`.
#include <array>

#include "registration.hpp"
#include "store/store.hpp"

namespace odx_sql {
namespace {

constexpr const char* list_columns =
    "model TEXT, model_source TEXT, model_method TEXT, model_rows INTEGER, model_summary TEXT";

struct Listing {
  std::string name;
  std::optional<std::string> source;
  std::optional<std::string> method;
  std::optional<int64_t> rows;
  std::optional<std::string> summary;

  Cell operator[](int column) const {
    const auto text = [](const auto& value) { return value ? Cell::of_text(*value) : Cell(); };
    const std::array cells{Cell::of_text(name), text(source), text(method),
                           rows ? Cell::of_integer(*rows) : Cell(), text(summary)};
    return cells[static_cast<size_t>(column)];
  }
};

Listing listing_of(const std::string& name, const std::string& header_json) {
  try {
    const Header header = Header::parse(header_json, name);
    return {name, header.source ? std::optional(header.source->shown()) : std::nullopt,
            header.summary.text("method"), header.summary.integer("rows"), header.summary.dump()};
  } catch (const Error&) {
    // A damaged model is still listed, so that it can be found and dropped.
    return {name, {}, {}, {}, {}};
  }
}

struct ListCursor : sqlite3_vtab_cursor {
  ListCursor() : sqlite3_vtab_cursor{} {}

  std::optional<std::vector<Listing>> listings;  // read once, however often a join starts again
  size_t at = 0;
};

ListCursor& list_cursor(sqlite3_vtab_cursor* cursor) { return *static_cast<ListCursor*>(cursor); }

int connect_list(sqlite3* db, void* data, int /*count*/, const char* const* /*arguments*/,
                 sqlite3_vtab** result, char** /*error*/) {
  const auto& connection = static_cast<Registration<void>*>(data)->connection;
  try {
    const int code = declare_table(db, list_columns, "model");
    if (code != SQLITE_OK) return code;
    *result = new VirtualTable(connection);
    connection->anchor();
    return SQLITE_OK;
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
}

int start_list(sqlite3_vtab_cursor* base, int /*plan*/, const char* /*plan_name*/, int /*count*/,
               sqlite3_value** /*values*/) {
  auto& table = *static_cast<VirtualTable*>(base->pVtab);
  ListCursor& cursor = list_cursor(base);
  cursor.at = 0;
  if (cursor.listings) return SQLITE_OK;
  return table.guard([&] {
    cursor.listings.emplace();
    for (const auto& [name, header] : list_models(table.connection->db())) {
      cursor.listings->push_back(listing_of(name, header));
    }
  });
}

constexpr sqlite3_module make_list_module() {
  sqlite3_module module{};
  module.xConnect = connect_list;
  module.xBestIndex = [](sqlite3_vtab* /*table*/, sqlite3_index_info* info) {
    info->estimatedRows = 1;
    info->estimatedCost = 1;
    return SQLITE_OK;
  };
  module.xDisconnect = [](sqlite3_vtab* base) {
    const std::unique_ptr<VirtualTable> table(static_cast<VirtualTable*>(base));
    table->connection->release_anchor();
    return SQLITE_OK;
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return static_cast<VirtualTable*>(table)->guard([&] { *cursor = new ListCursor(); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &list_cursor(cursor);
    return SQLITE_OK;
  };
  module.xFilter = start_list;
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    ++list_cursor(cursor).at;
    return SQLITE_OK;
  };
  module.xEof = [](sqlite3_vtab_cursor* base) {
    const ListCursor& cursor = list_cursor(base);
    return cursor.listings && cursor.at < cursor.listings->size() ? 0 : 1;
  };
  module.xColumn = [](sqlite3_vtab_cursor* base, sqlite3_context* context, int column) {
    const ListCursor& cursor = list_cursor(base);
    set_result(context, (*cursor.listings)[cursor.at][column]);
    return SQLITE_OK;
  };
  return module;
}

constexpr sqlite3_module list_module = make_list_module();

}  // namespace

int register_model_list(const std::shared_ptr<Connection>& connection) {
  return sqlite3_create_module_v2(connection->db(), "odx_models", &list_module,
                                  new Registration<void>{connection, nullptr},
                                  Registration<void>::destroy);
}

}  // namespace odx_sql
