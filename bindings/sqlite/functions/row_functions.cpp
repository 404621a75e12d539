// The scalar functions that answer for one row: odx_score, odx_explain and odx_cbr_classify.
#include "functions/scalars.hpp"
#include "input/json_rows.hpp"

namespace odx_sql {
namespace {

// The row that the arguments stand for, as the core takes it.
struct OneRow {
  std::shared_ptr<LoadedModel> model;
  Rows cells;
  std::shared_ptr<SourceReader> reader;  // null for JSON
  std::string options;
  std::optional<int64_t> rowid;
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

OneRow read_one_row(Connection& connection, const Arguments& arguments, const char* name,
                    bool has_short_form = false) {
  OneRow row;
  row.model = connection.model(arguments.model_name(0));
  Rows& rows = row.cells;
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
    std::tie(rows, row.reader) = connection.read_row(*row.model, address);
  }
  return row;
}

// SQLite keeps these for one run of a statement, if the model's name is a constant there.
class StatementCaches {
 public:
  explicit StatementCaches(sqlite3_context* call)
      : call_(call), kept_(static_cast<HeldCaches*>(sqlite3_get_auxdata(call, 0))) {}

  HeldCaches& get() { return kept_ != nullptr ? *kept_ : fresh_; }
  // SQLite may free them at once, so this comes last.
  void keep() {
    if (kept_ != nullptr) return;
    sqlite3_set_auxdata(call_, 0, new HeldCaches(std::move(fresh_)),
                        [](void* caches) { delete static_cast<HeldCaches*>(caches); });
  }

 private:
  sqlite3_context* call_;
  HeldCaches* kept_;
  HeldCaches fresh_;
};

// With the other rows of its patient, if the model needs them.
RowResults judge_row(Connection& connection, Core& core, OneRow& row, const char* verb,
                     sqlite3_context* call, const Judge& judge) {
  if (!row.reader || !row.model->needs_whole_patients) {
    return {std::make_shared<const Results>(judge(row.cells.into_table(core).get())), 0};
  }
  StatementCaches caches(call);
  RowResults found = connection.patients(core, *row.model, row.reader->source(), caches.get())
                         .results(core, *row.reader, row.cells, verb + row.options, judge);
  caches.keep();
  return found;
}

Judge by_verb(Core& core, odx_verb_fn verb, const OneRow& row) {
  return [&core, verb, &row](const odx_table* rows) {
    return Results{core.make<odx_table>(verb, row.model->get(), rows, row.options.c_str()),
                   nullptr};
  };
}

// Opens an object with the row's line of a result, and the table that was read.
std::string begin_row_json(const OneRow& row, const RowResults& found) {
  std::string json = "{";
  add_member(json, "row", row.rowid ? json_of(*row.rowid) : "null");
  add_line(json, found.results->first.get(), found.row, {"row"});
  add_member(json, "source", row.reader ? json_of(row.reader->source().name.shown()) : "null");
  return json;
}

}  // namespace

void score_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  OneRow row = read_one_row(connection, arguments, "odx_score");
  const RowResults found =
      judge_row(connection, core, row, "odx_score", result, by_verb(core, odx_score, row));
  set_result(result, ResultColumn(found.results->first.get(), "score")[found.row]);
}

void explain_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  OneRow row = read_one_row(connection, arguments, "odx_explain", true);
  core.name_verb("odx_explain");
  const RowResults found =
      judge_row(connection, core, row, "odx_explain", result, [&](const odx_table* rows) {
        odx_table* scores = nullptr;
        auto explanations =
            core.make<odx_table>(odx_assess, row.model->get(), rows, row.options.c_str(), &scores);
        return Results{Owned<odx_table>(scores), std::move(explanations)};
      });

  const odx_table* explanations = found.results->second.get();
  const int64_t* rows = odx_table_integers(explanations, odx_table_find(explanations, "row"));
  const auto [first, last] = std::equal_range(rows, rows + odx_table_row_count(explanations),
                                              static_cast<int64_t>(found.row));
  std::string json = begin_row_json(row, found);
  add_member(json, "features", "[");
  for (const int64_t* line = first; line != last; ++line) {
    json += line == first ? "{" : ",{";
    add_line(json, explanations, line - rows, {"row", "id"});
    json += '}';
  }
  set_json_result(result, json += "]}");
}

void classify_row(Connection& connection, const Arguments& arguments, sqlite3_context* result) {
  Core core = connection.core();
  OneRow row = read_one_row(connection, arguments, "odx_cbr_classify");
  const RowResults found = judge_row(connection, core, row, "odx_cbr_classify", result,
                                     by_verb(core, odx_cbr_classify, row));
  set_json_result(result, begin_row_json(row, found) + '}');
}

}  // namespace odx_sql
