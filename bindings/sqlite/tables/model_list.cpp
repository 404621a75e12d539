// The table odx_models, which lists the stored models:
//
//   SELECT odx_explain(model, rowid) FROM patients, odx_models;
//
// It has no rowid and its other columns have a prefix, so that it hides nothing of `patients`.
#include <array>

#include "store/store.hpp"
#include "tables/module.hpp"

namespace odx_sql {
namespace {

struct ListTable : VirtualTable {
  explicit ListTable(const Registration<void>& registration)
      : VirtualTable{{}, registration.connection} {
    connection->set_anchored(true);
  }
  ~ListTable() { connection->set_anchored(false); }

  static constexpr const char* key = "model";
  static std::string declaration() {
    return "model TEXT, model_source TEXT, model_method TEXT, model_rows INTEGER,"
           " model_summary TEXT";
  }
  static int plan(sqlite3_index_info* info) {
    info->estimatedRows = 1;
    info->estimatedCost = 1;
    return SQLITE_OK;
  }
};

// Reads the store once, however often a join starts it again.
struct ListScan : sqlite3_vtab_cursor {
  explicit ListScan(const ListTable& table) : sqlite3_vtab_cursor{} {
    sqlite3* db = table.connection->db();
    for (const auto& [name, json] : list_models(db)) {
      listings.push_back({name});
      // A damaged model is still listed, so that it can be found and dropped.
      unless_refused([&, &name = name, &json = json] {
        const Header header = Header::parse(json, name);
        listings.back() = {
            name, header.source ? std::optional(header.source->shown()) : std::nullopt,
            header.summary.text("method"),
            std::to_string(header.summary.integer("rows").value_or(0)), header.summary.dump()};
      });
    }
  }

  void start(int /*plan*/, int /*count*/, sqlite3_value** /*values*/) { at = 0; }
  void advance() { ++at; }
  bool at_end() const { return at == listings.size(); }
  void read(size_t column, sqlite3_context* result) const {
    constexpr size_t model_rows = 3;
    if (const std::optional<std::string>& text = listings[at][column]) {
      set_result(result,
                 column == model_rows ? Cell::of_integer(std::stoll(*text)) : Cell::of_text(*text));
    }
  }

  std::vector<std::array<std::optional<std::string>, 5>> listings;
  size_t at = 0;
};

}  // namespace

int register_model_list(const std::shared_ptr<Connection>& connection) {
  return register_table<ListTable, ListScan, void>("odx_models", {connection, nullptr});
}

}  // namespace odx_sql
