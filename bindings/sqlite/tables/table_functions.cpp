// The one module behind every table function:
//
//   SELECT * FROM odx_scores('labs', 'july', '{"threads": 2}') WHERE outlier;
//
// The arguments are hidden columns, after the verb's own.
#include <algorithm>
#include <array>

#include "input/arguments.hpp"
#include "tables/cursor.hpp"
#include "tables/module.hpp"

namespace odx_sql {
namespace {

// The values that a plan may hand to xFilter, in this order. A plan's number has a bit for each.
enum Slot : unsigned { model_slot, source_slot, options_slot, row_slot, id_slot, slot_count };
constexpr std::array<const char*, slot_count> slot_columns = {"odx_model", "odx_source",
                                                              "odx_options", "row", "id"};

// A further bit, for a query that has no use for the column `note`.
constexpr unsigned skips_note = 1U << slot_count;
// A plan may have several conditions on `id`, which come last. The bits from this one on tell which
// are an IN, whose values come at once, so that 7 and '7' give a line only once.
constexpr unsigned first_id_list = skips_note << 1U;
constexpr size_t most_id_conditions = 8;

Slot first_slot(const Verb& verb) { return verb.takes_model() ? model_slot : source_slot; }

struct FunctionTable : VirtualTable {
  explicit FunctionTable(const Registration<Verb>& registration)
      : VirtualTable{{}, registration.connection}, verb(*registration.entry) {
    for (const std::string_view column : verb.columns) names.push_back(declared_name(column));
    if (verb.takes_model()) names.emplace_back(slot_columns[model_slot]);
    if (verb.takes_source()) names.emplace_back(slot_columns[source_slot]);
    names.insert(names.end(), {slot_columns[options_slot], "odx_more", "odx_line"});
  }

  // SQLite tells lines apart by it when it joins the runs for the two sides of an OR.
  static constexpr const char* key = "odx_line";
  int plan(sqlite3_index_info* info) const;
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

struct FunctionScan : sqlite3_vtab_cursor, Cursor {
  explicit FunctionScan(const FunctionTable& owner)
      : sqlite3_vtab_cursor{}, Cursor(*owner.connection, owner.verb), table(owner) {}

  void start(unsigned plan, int count, sqlite3_value** values);
  void read(size_t column, sqlite3_context* result) const;

  const FunctionTable& table;
  std::optional<Call> withheld;
};

// One row costs several times its share of a batch, so a join on `row` should take the
// function as its outer loop. Finding an id takes the whole result, but only once.
void estimate(unsigned plan, sqlite3_index_info* info) {
  const bool by_row = (plan & (1U << row_slot)) != 0;
  const bool by_id = (plan & (1U << id_slot)) != 0;
  info->estimatedRows = by_row || by_id ? 10 : 100'000;
  info->estimatedCost = by_row ? 500 : by_id ? 500'000 : 1'000'000;
}

int FunctionTable::plan(sqlite3_index_info* info) const {
  const auto is_used = [&](std::string_view name) {
    return ((info->colUsed >> column_of(name)) & 1U) != 0;
  };
  unsigned plan = is_used("note") ? 0 : skips_note;
  int count = 0;
  bool lacks_argument = false;
  bool lacks_id = false;
  for (unsigned slot = 0; slot < slot_count; ++slot) {
    size_t taken = 0;
    bool is_out_of_reach = false;
    for (int i = 0; i < info->nConstraint; ++i) {
      const auto& constraint = info->aConstraint[i];
      if (slot_of(constraint.iColumn) != slot || constraint.op != SQLITE_INDEX_CONSTRAINT_EQ)
        continue;
      if (slot == id_slot && !is_same_name(sqlite3_vtab_collation(info, i), "BINARY")) continue;
      is_out_of_reach |= constraint.usable == 0;
      if (constraint.usable == 0 || taken == (slot == id_slot ? most_id_conditions : 1)) continue;
      if (slot == id_slot && sqlite3_vtab_in(info, i, 1) != 0) plan |= first_id_list << taken;
      info->aConstraintUsage[i].argvIndex = ++count;
      info->aConstraintUsage[i].omit = slot == row_slot ? 0 : 1;
      plan |= 1U << slot;
      ++taken;
    }
    if (slot == id_slot) lacks_id = is_out_of_reach;
    if (slot >= row_slot || taken > 0) continue;
    if (is_out_of_reach) return SQLITE_CONSTRAINT;
    lacks_argument |= is_used(slot_columns[slot]);
  }
  info->idxNum = static_cast<int>(plan);
  info->idxStr = const_cast<char*>(verb.name);
  estimate(plan, info);
  // As the outer loop of a join on `id`, the function would leave ids to SQLite's own comparison.
  if (lacks_id) info->estimatedRows = 1'000'000'000'000'000;
  // Of an OR, the whole or the branches may be planned without an argument; no such plan may win.
  if (lacks_argument) info->estimatedCost = (info->estimatedCost + 1e6) * 1e4;
  if ((plan & (1U << first_slot(verb))) == 0) info->estimatedCost = 1e30;
  return SQLITE_OK;
}

std::set<std::string> id_keys(sqlite3_value* ids, bool is_list) {
  Core core;
  std::set<std::string> keys;
  sqlite3_value* id = ids;
  int code = is_list ? sqlite3_vtab_in_first(ids, &id) : SQLITE_OK;
  while (code == SQLITE_OK) {
    keys.insert(cell_of(id).id_key(core));
    code = is_list ? sqlite3_vtab_in_next(ids, &id) : SQLITE_DONE;
  }
  if (code != SQLITE_DONE) throw Error(sqlite3_errstr(code), code);
  keys.erase("");
  return keys;
}

[[noreturn]] void refuse_right_join(const Verb& verb) {
  throw Error(std::string("this release of SQLite withholds the arguments of ") + verb.name +
              " in a RIGHT JOIN; put it first in a LEFT JOIN");
}

// Some releases, 3.40 among them, plan the right side of a RIGHT JOIN without its arguments. The
// statement's second pass over the function, for the unmatched rows, has them.
std::optional<Call> call_of_right_join(sqlite3* db, const Verb& verb) {
  std::vector<Call> calls;
  for (sqlite3_stmt* statement : running_statements(db)) {
    const std::unique_ptr<char, void (*)(void*)> sql(sqlite3_expanded_sql(statement), sqlite3_free);
    for (const Routine& routine : explain(db, sql ? sql.get() : "").value_or(Program())) {
      std::set<int> cursors;
      for (size_t address = 2; address < routine.size(); ++address) {
        const Instruction& at = routine[address];
        if (at.opcode != "VFilter" || at.p4 != verb.name) continue;
        const auto plan = static_cast<unsigned>(routine[address - 2].p1);
        if ((plan & (1U << first_slot(verb))) == 0) {
          cursors.insert(at.p1);
        } else if (cursors.count(at.p1) != 0) {
          Call& call = calls.emplace_back();
          const std::array arguments{&call.model, &call.source, &call.options};
          int reg = at.p3 + 2;
          for (unsigned slot = 0; slot < row_slot; ++slot) {
            if ((plan & (1U << slot)) == 0) continue;
            *arguments[slot] = trace(db, routine, address, reg++).literal;
            if (!*arguments[slot]) refuse_right_join(verb);
          }
        }
      }
    }
  }
  if (calls.size() > 1) refuse_right_join(verb);
  return calls.empty() ? std::nullopt : std::optional(calls[0]);
}

void FunctionScan::start(unsigned plan, int count, sqlite3_value** values) {
  sqlite3_value** const end = values + count;
  std::array<sqlite3_value*, id_slot> slots{};
  for (unsigned slot = 0; slot < id_slot; ++slot) {
    if ((plan & (1U << slot)) != 0) slots[slot] = *values++;
  }
  sqlite3* db = table.connection->db();
  const Arguments arguments(db, row_slot, slots.data());
  Call call;
  call.model = arguments.optional_text(model_slot, "the model's name");
  call.source = arguments.optional_text(source_slot, "the table's name");
  call.options = arguments.optional_text(options_slot, "the options");
  if (slots[first_slot(table.verb)] == nullptr) {
    if (!withheld) withheld = call_of_right_join(db, table.verb);
    call = withheld.value_or(call);
  }
  call.reads_note = (plan & skips_note) == 0;
  Filter filter{slots[row_slot], std::nullopt};
  for (unsigned list = first_id_list; values != end; list <<= 1U) {
    std::set<std::string> keys;
    for (const std::string& key : id_keys(*values++, (plan & list) != 0)) {
      if (!filter.ids || filter.ids->keys.count(key) != 0) keys.insert(key);
    }
    filter.ids = Match{table.column_of("id"), std::move(keys)};
  }
  Cursor::start(call, std::move(filter));
}

void FunctionScan::read(size_t column, sqlite3_context* result) const {
  if (column < table.verb.columns.size()) return set_result(result, page().cell(line(), column));
  const std::string_view name = table.names[column];
  std::optional<std::string> text;
  if (name == slot_columns[model_slot]) text = call().model;
  if (name == slot_columns[source_slot]) text = call().source;
  if (name == slot_columns[options_slot]) text = call().options;
  if (name == "odx_more") text = page().more(line());
  if (name == FunctionTable::key) text = identity();
  set_result(result, text ? Cell::of_text(*text) : Cell());
}

}  // namespace

int register_table_functions(const std::shared_ptr<Connection>& connection) {
  for (const Verb& verb : verbs()) {
    const int code =
        register_table<FunctionTable, FunctionScan, Verb>(verb.name, {connection, &verb});
    if (code != SQLITE_OK) return code;
  }
  return SQLITE_OK;
}

}  // namespace odx_sql
