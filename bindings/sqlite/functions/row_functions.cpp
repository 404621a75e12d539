// The scalar functions that answer for one row: odx_score, odx_explain and odx_cbr_classify.
#include "functions/scalars.hpp"
#include "input/json_rows.hpp"

namespace odx_sql {
namespace {

// The row that the arguments stand for, as the core takes it.
struct OneRow {
  std::shared_ptr<LoadedModel> model;
  Owned<odx_table> table;
  std::string options;
  std::optional<int64_t> rowid;
  std::optional<std::string> source;
};

bool is_json(const Cell& cell) { return cell.kind == Cell::Kind::text && is_json_rows(cell.bytes); }

// (model, rowid [, options]), as against (model, table, rowid [, options]).
bool is_short_form(const Arguments& arguments) {
  if (arguments.size() == 4) return false;
  return arguments.size() == 2 || arguments[1].kind != Cell::Kind::text || is_json(arguments[2]);
}

std::string row_options(const Arguments& arguments, size_t at) {
  if (arguments.size() > at + 1) throw Error("the options must be the last argument");
  JsonObject options = arguments.options(at);
  if (options.has("rows") || options.has("id")) {
    throw Error("the options rows and id are for the table functions; this one takes one row");
  }
  // One row is too few to tell whether a batch has changed.
  if (!options.has("changed")) options.set("changed", "[]");
  return options.dump();
}

RowAddress read_address(const Arguments& arguments, const char* name, bool has_short_form) {
  if (!is_short_form(arguments)) return {arguments.text(1, "the table's name"), arguments.rowid(2)};
  const int64_t rowid = arguments.rowid(1);
  if (!has_short_form) {
    throw Error(std::string(name) + " needs the table that the rowid is from; write " + name +
                "(model, 'patients', rowid)");
  }
  return {std::nullopt, rowid};
}

OneRow read_one_row(Connection& connection, Core& core, const Arguments& arguments,
                    const char* name, bool has_short_form = false) {
  OneRow row;
  row.model = connection.model(arguments.model_name(0));
  Rows rows;
  if (is_json(arguments[1])) {
    rows = parse_json_rows(arguments[1].bytes, row.model->inputs);
    if (rows.size() != 1) {
      throw Error(std::string(name) + " takes one JSON row; the table functions take an array");
    }
    row.options = row_options(arguments, 2);
  } else {
    const RowAddress address = read_address(arguments, name, has_short_form);
    row.options = row_options(arguments, address.table ? 3 : 2);
    row.rowid = address.rowid;
    if (!address.table && row.model->source) {
      connection.rowid_guard().check(arguments.model_name(0), *row.model->source, arguments.size());
    }
    std::tie(rows, row.source) = connection.read_row(*row.model, address);
  }
  row.table = rows.into_table(core);
  return row;
}

// Opens an object with the first line of a result, and the table that was read.
std::string begin_row_json(const OneRow& row, const odx_table* result) {
  std::string json = "{";
  add_member(json, "row", row.rowid ? json_of(*row.rowid) : "null");
  add_line(json, result, 0, {"row"});
  add_member(json, "source", row.source ? json_of(*row.source) : "null");
  return json;
}

}  // namespace

void score_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  const OneRow row = read_one_row(connection, core, arguments, "odx_score");
  const auto scores =
      core.make<odx_table>(odx_score, row.model->get(), row.table.get(), row.options.c_str());
  set_result(result, ResultColumn(scores.get(), "score")[0]);
}

void explain_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  const OneRow row = read_one_row(connection, core, arguments, "odx_explain", true);
  core.name_verb("odx_explain");
  odx_table* first = nullptr;
  const auto explanations = core.make<odx_table>(odx_assess, row.model->get(), row.table.get(),
                                                 row.options.c_str(), &first);
  const Owned<odx_table> scores(first);

  std::string json = begin_row_json(row, scores.get());
  add_member(json, "features", "[");
  for (size_t line = 0; line < odx_table_row_count(explanations.get()); ++line) {
    json += line == 0 ? "{" : ",{";
    add_line(json, explanations.get(), line, {"row", "id"});
    json += '}';
  }
  set_json_result(result, json += "]}");
}

void classify_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  const OneRow row = read_one_row(connection, core, arguments, "odx_cbr_classify");
  const auto classes = core.make<odx_table>(odx_cbr_classify, row.model->get(), row.table.get(),
                                            row.options.c_str());
  set_json_result(result, begin_row_json(row, classes.get()) + '}');
}

}  // namespace odx_sql
