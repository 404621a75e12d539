// The one module behind every table function:
//
//   SELECT * FROM odx_scores('labs', 'july', '{"threads": 2}') WHERE outlier;
//
// The arguments are hidden columns, after the verb's own.
#include <algorithm>
#include <array>

#include "arguments.hpp"
#include "cursor.hpp"
#include "registration.hpp"

namespace odx_sql {
namespace {

// The values that a plan may hand to xFilter, in this order. A plan's number has a bit for each.
enum Slot : unsigned { model_slot, source_slot, options_slot, row_slot, id_slot, slot_count };
constexpr std::array<const char*, slot_count> slot_columns = {"odx_model", "odx_source",
                                                              "odx_options", "row", "id"};

// A further bit, for a query that has no use for the column `note`.
constexpr unsigned skips_note = 1U << slot_count;

struct FunctionTable : VirtualTable {
  FunctionTable(std::shared_ptr<Connection> owner, const Verb& function)
      : VirtualTable(std::move(owner)), verb(function) {
    for (const std::string_view column : verb.columns) names.push_back(declared_name(column));
    if (verb.takes_model()) names.emplace_back(slot_columns[model_slot]);
    if (verb.takes_source()) names.emplace_back(slot_columns[source_slot]);
    names.insert(names.end(), {slot_columns[options_slot], "odx_more", "odx_line"});
  }

  std::string declaration() const {
    std::string columns;
    for (size_t i = 0; i < names.size(); ++i) {
      columns += (i == 0 ? "" : ", ") + identifier(names[i]);
      columns += i < verb.columns.size() ? verb.columns[i].substr(names[i].size()) : " HIDDEN";
    }
    return columns;
  }
  // slot_count for a column that is in no slot.
  unsigned slot_of(int column) const {
    if (column < 0) return slot_count;
    const std::string_view name = names[static_cast<size_t>(column)];
    return static_cast<unsigned>(std::find(slot_columns.begin(), slot_columns.end(), name) -
                                 slot_columns.begin());
  }
  size_t column_of(std::string_view name) const {
    return static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  }

  const Verb& verb;
  std::vector<std::string_view> names;
};

struct FunctionCursor : sqlite3_vtab_cursor {
  explicit FunctionCursor(FunctionTable& owner)
      : sqlite3_vtab_cursor{}, table(owner), cursor(*owner.connection, owner.verb) {}

  FunctionTable& table;
  Cursor cursor;
};

FunctionCursor& function_cursor(sqlite3_vtab_cursor* cursor) {
  return *static_cast<FunctionCursor*>(cursor);
}

int connect_function(sqlite3* db, void* data, int /*count*/, const char* const* /*arguments*/,
                     sqlite3_vtab** result, char** /*error*/) {
  const auto& registration = *static_cast<Registration<Verb>*>(data);
  try {
    auto table = std::make_unique<FunctionTable>(registration.connection, *registration.entry);
    // SQLite tells lines apart by the key when it joins the runs for the two sides of an OR.
    const int code = declare_table(db, table->declaration(), "odx_line");
    if (code == SQLITE_OK) *result = table.release();
    return code;
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
}

// One row costs several times its share of a batch, so a join with a whole table should take the
// function as its outer loop. Finding an id takes the whole result, but only once.
void estimate(unsigned plan, sqlite3_index_info* info) {
  const bool by_row = (plan & (1U << row_slot)) != 0;
  const bool by_id = (plan & (1U << id_slot)) != 0;
  info->estimatedRows = by_row || by_id ? 10 : 100'000;
  info->estimatedCost = by_row ? 500 : by_id ? 500'000 : 1'000'000;
}

int plan_function(sqlite3_vtab* base, sqlite3_index_info* info) {
  const auto& table = *static_cast<FunctionTable*>(base);
  std::array<int, slot_count> chosen{-1, -1, -1, -1, -1};
  std::array<bool, slot_count> is_given{};
  for (int i = 0; i < info->nConstraint; ++i) {
    const auto& constraint = info->aConstraint[i];
    const unsigned slot = table.slot_of(constraint.iColumn);
    if (slot == slot_count || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
    if (slot == id_slot && !is_same_name(sqlite3_vtab_collation(info, i), "BINARY")) continue;
    is_given[slot] = true;
    if (constraint.usable != 0 && chosen[slot] < 0) chosen[slot] = i;
  }
  if (chosen[row_slot] >= 0) chosen[id_slot] = -1;

  unsigned plan = 0;
  int count = 0;
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    const bool is_argument = slot < row_slot;
    if (is_argument && is_given[slot] && chosen[slot] < 0) return SQLITE_CONSTRAINT;
    if (chosen[slot] < 0) continue;
    plan |= 1U << slot;
    info->aConstraintUsage[chosen[slot]].argvIndex = ++count;
    info->aConstraintUsage[chosen[slot]].omit = is_argument ? 1 : 0;
  }
  if (((info->colUsed >> table.column_of("note")) & 1U) == 0) plan |= skips_note;
  info->idxNum = static_cast<int>(plan);
  estimate(plan, info);
  // The branches of an OR are planned without the arguments; no such plan may win.
  const Slot first = table.verb.takes_model() ? model_slot : source_slot;
  if (chosen[first] < 0) info->estimatedCost = 1e30;
  return SQLITE_OK;
}

int start_function(sqlite3_vtab_cursor* base, int plan, const char* /*plan_name*/, int /*count*/,
                   sqlite3_value** values) {
  FunctionCursor& self = function_cursor(base);
  std::array<sqlite3_value*, slot_count> slots{};
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    if ((static_cast<unsigned>(plan) & (1U << slot)) != 0) slots[slot] = *values++;
  }
  return self.table.guard([&] {
    const Arguments arguments(slot_count, slots.data());
    Call call;
    call.model = arguments.optional_text(model_slot, "the model's name");
    call.source = arguments.optional_text(source_slot, "the table's name");
    call.options = arguments.optional_text(options_slot, "the options");
    call.reads_note = (static_cast<unsigned>(plan) & skips_note) == 0;
    std::optional<Filter> filter;
    for (const Slot slot : {row_slot, id_slot}) {
      if (slots[slot] == nullptr) continue;
      filter = Filter{self.table.column_of(slot_columns[slot]), slot == row_slot, slots[slot]};
    }
    self.cursor.start(call, filter);
  });
}

void set_hidden_result(const Cursor& cursor, std::string_view name, sqlite3_context* context) {
  const Call& call = cursor.call();
  std::optional<std::string> text;
  if (name == slot_columns[model_slot]) text = call.model;
  if (name == slot_columns[source_slot]) text = call.source;
  if (name == slot_columns[options_slot]) text = call.options;
  if (name == "odx_more") text = cursor.page().more(cursor.line());
  if (name == "odx_line") text = cursor.page().identity(cursor.line());
  set_result(context, text ? Cell::of_text(*text) : Cell());
}

int read_function(sqlite3_vtab_cursor* base, sqlite3_context* context, int number) {
  const FunctionCursor& self = function_cursor(base);
  const auto column = static_cast<size_t>(number);
  return self.table.guard([&] {
    if (column < self.table.verb.columns.size()) {
      set_result(context, self.cursor.page().cell(self.cursor.line(), column));
    } else {
      set_hidden_result(self.cursor, self.table.names[column], context);
    }
  });
}

constexpr sqlite3_module make_function_module() {
  sqlite3_module module{};
  module.xConnect = connect_function;
  module.xBestIndex = plan_function;
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<FunctionTable*>(table);
    return SQLITE_OK;
  };
  module.xOpen = [](sqlite3_vtab* base, sqlite3_vtab_cursor** cursor) {
    auto& table = *static_cast<FunctionTable*>(base);
    return table.guard([&] { *cursor = new FunctionCursor(table); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &function_cursor(cursor);
    return SQLITE_OK;
  };
  module.xFilter = start_function;
  module.xNext = [](sqlite3_vtab_cursor* base) {
    FunctionCursor& self = function_cursor(base);
    return self.table.guard([&] { self.cursor.advance(); });
  };
  module.xEof = [](sqlite3_vtab_cursor* base) {
    return function_cursor(base).cursor.at_end() ? 1 : 0;
  };
  module.xColumn = read_function;
  return module;
}

constexpr sqlite3_module function_module = make_function_module();

}  // namespace

int register_table_functions(const std::shared_ptr<Connection>& connection) {
  for (const Verb& verb : verbs()) {
    const int code = sqlite3_create_module_v2(connection->db(), verb.name, &function_module,
                                              new Registration<Verb>{connection, &verb},
                                              Registration<Verb>::destroy);
    if (code != SQLITE_OK) return code;
  }
  return SQLITE_OK;
}

}  // namespace odx_sql
