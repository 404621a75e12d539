#include "functions/provenance.hpp"

#include <map>
#include <tuple>

#include "tables/verbs.hpp"

namespace odx_sql {
namespace {

// The fields of a record count from 0. These stand for the others that a trace can be after.
constexpr int whole_value = -1;
constexpr int last_field = -2;  // where an index keeps the rowid
constexpr int row_key = -3;     // of a temporary table

// Those that may go on at P2. The prefixes take in families, such as IfNot and SeekRowid.
bool may_jump(const Instruction& at) {
  return at.opcode.rfind("If", 0) == 0 || at.opcode.rfind("Seek", 0) == 0 ||
         at.is_one_of({"Init",   "Goto",         "Gosub",      "Yield",      "InitCoroutine",
                       "Once",   "Eq",           "Ne",         "Lt",         "Le",
                       "Gt",     "Ge",           "ElseEq",     "IsNull",     "NotNull",
                       "IsType", "Found",        "NotFound",   "NotExists",  "NoConflict",
                       "IdxGE",  "IdxGT",        "IdxLE",      "IdxLT",      "Rewind",
                       "Last",   "Next",         "Prev",       "Sort",       "SorterSort",
                       "Filter", "VFilter",      "VNext",      "SorterNext", "MustBeInt",
                       "Jump",   "DecrJumpZero", "RowSetRead", "RowSetTest"});
}

bool is_constant(const Instruction& at) {
  return at.is_one_of({"Integer", "Int64", "Real", "String8", "String", "Blob", "Variable"});
}

bool is_arithmetic(const Instruction& at) {
  return at.is_one_of({"Add", "Subtract", "Multiply", "Divide", "Remainder", "Concat", "BitAnd",
                       "BitOr", "ShiftLeft", "ShiftRight", "And", "Or"});
}

bool sets_register(const Instruction& at, int reg) {
  if (at.opcode == "Null") return reg >= at.p2 && reg <= std::max(at.p2, at.p3);
  if (at.opcode == "Copy") return reg >= at.p2 && reg <= at.p2 + at.p3;
  if (at.opcode == "Move") return reg >= at.p2 && reg < at.p2 + at.p3;
  if (is_constant(at) || at.is_one_of({"SCopy", "IntCopy", "Rowid", "IdxRowid", "NewRowid", "Count",
                                       "RowData", "SorterData", "Param", "Not", "BitNot"})) {
    return reg == at.p2;
  }
  return reg == at.p3 &&
         (is_arithmetic(at) || at.is_one_of({"Column", "VColumn", "Function", "PureFunc", "AggStep",
                                             "AggValue", "MakeRecord", "RowSetRead"}));
}

class Tracer {
 public:
  Tracer(sqlite3* db, const Routine& routine) : db_(db), routine_(routine) {
    for (size_t at = 0; at < routine.size(); ++at) {
      if (may_jump(routine[at])) jumps_.emplace(routine[at].p2, at);
      if (routine[at].opcode != "Jump") continue;
      jumps_.emplace(routine[at].p1, at);
      jumps_.emplace(routine[at].p3, at);
    }
  }

  Provenance run(size_t address, int reg) {
    const std::set<size_t> first = writers(address, reg);
    if (first.size() == 1 && routine_[*first.begin()].opcode == "String8") {
      found_.literal = routine_[*first.begin()].p4;
    }
    follow(address, reg);
    while (!pending_.empty()) {
      const auto [reader, source, field] = pending_.back();
      pending_.pop_back();
      const std::set<size_t> all = writers(reader, source);
      found_.has_unknown |= all.empty();
      for (const size_t writer : all) read_writer(writer, source, field);
      // In RETURNING, the rowid is the key under which the row was inserted.
      for (const Instruction& at : routine_) {
        if (at.opcode == "Insert" && at.p3 == source) add_stored_table(at.p1);
      }
    }
    return std::move(found_);
  }

 private:
  using Step = std::tuple<size_t, int, int>;  // an address, a register and a field

  void follow(size_t address, int reg, int field = whole_value) {
    if (seen_.emplace(address, reg, field).second) pending_.emplace_back(address, reg, field);
  }

  // The last write on each path to `address`, as scratch registers serve many values in turn. One
  // that lives through a subroutine or from the start is not scratch, so all its writes count.
  std::set<size_t> writers(size_t address, int reg) const {
    std::set<size_t> found;
    std::set<size_t> visited;
    std::vector<size_t> ahead{address};
    bool is_lasting = false;
    const auto visit = [&](size_t at) {
      if (!visited.insert(at).second) return;
      if (sets_register(routine_[at], reg)) {
        found.insert(at);
      } else if (routine_[at].is_one_of({"Init", "Yield", "Gosub", "EndCoroutine"})) {
        is_lasting = true;
      } else {
        ahead.push_back(at);
      }
    };
    while (!ahead.empty()) {
      const size_t at = ahead.back();
      ahead.pop_back();
      if (at > 0 && routine_[at - 1].opcode != "Goto") visit(at - 1);
      const auto [first, last] = jumps_.equal_range(static_cast<int>(at));
      for (auto jump = first; jump != last; ++jump) visit(jump->second);
    }
    for (size_t at = 0; is_lasting && at < routine_.size(); ++at) {
      if (sets_register(routine_[at], reg)) found.insert(at);
    }
    return found;
  }

  void read_writer(size_t address, int reg, int field) {
    const Instruction& at = routine_[address];
    if (is_constant(at) || at.opcode == "Null") return;
    if (at.is_one_of({"Copy", "Move", "SCopy", "IntCopy", "Not", "BitNot", "AggValue"})) {
      follow(address, at.opcode == "AggValue" ? at.p1 : at.p1 + reg - at.p2, field);
    } else if (is_arithmetic(at)) {
      follow(address, at.p1);
      follow(address, at.p2);
    } else if (at.opcode == "MakeRecord" && field != whole_value) {
      follow(address, at.p1 + (field == last_field ? at.p2 - 1 : field));
    } else if (at.is_one_of({"Function", "PureFunc", "AggStep"})) {
      read_call(address);
    } else if (at.is_one_of({"Column", "IdxRowid", "RowData", "SorterData"})) {
      read_cursor(address, at.opcode == "Column"     ? at.p2
                           : at.opcode == "IdxRowid" ? last_field
                                                     : field);
    } else if (at.opcode == "Rowid") {
      read_cursor(address, row_key);
    } else if (at.opcode == "VColumn") {
      read_result(at);
    } else if (at.opcode == "Param") {
      add_table_of_trigger();
    } else if (!at.is_one_of({"NewRowid", "Count"}) || !add_stored_table(at.p1)) {
      found_.has_unknown = true;
    }
  }

  void read_call(size_t address) {
    const Instruction& at = routine_[address];
    if (at.p4.rfind("json_object(", 0) == 0 || at.p4.rfind("jsonb_object(", 0) == 0) return;
    const int count = std::stoi(at.p4.substr(at.p4.rfind('(') + 1));
    // A function of nothing, such as row_number() or last_insert_rowid(), speaks of some table.
    found_.has_unknown |= count == 0;
    for (int i = 0; i < count; ++i) follow(address, at.p2 + i);
  }

  // A sorter, a subquery or an automatic index holds what the statement put in it.
  void read_cursor(size_t address, int field) {
    std::set<int> cursors{routine_[address].p1};
    if (add_stored_table(*cursors.begin())) return;
    for (size_t known = 0; known != cursors.size();) {
      known = cursors.size();
      for (const Instruction& at : routine_) {
        if (at.opcode == "OpenDup" && cursors.count(at.p1) + cursors.count(at.p2) > 0) {
          cursors.insert({at.p1, at.p2});
        }
      }
    }
    bool is_filled = false;
    for (size_t fill = 0; fill < routine_.size(); ++fill) {
      const Instruction& at = routine_[fill];
      if (cursors.count(at.p1) == 0) continue;
      if (!at.is_one_of({"Insert", "IdxInsert", "SorterInsert", "OpenPseudo"})) continue;
      if (field == row_key) {
        follow(fill, at.p3);
      } else {
        follow(at.opcode == "OpenPseudo" ? address : fill, at.p2, field);
      }
      is_filled = true;
    }
    found_.has_unknown |= !is_filled;
  }

  // The plans of odx's table functions bear their names.
  void read_result(const Instruction& read) {
    for (const Instruction& at : routine_) {
      if (at.opcode != "VFilter" || at.p1 != read.p1) continue;
      for (const Verb& verb : verbs()) {
        if (at.p4 != verb.name || static_cast<size_t>(read.p2) >= verb.columns.size()) continue;
        found_.results.insert(declared_name(verb.columns[static_cast<size_t>(read.p2)]));
        return;
      }
    }
    found_.has_unknown = true;
  }

  // Whether the cursor is on a table of a database, or on an index of one.
  bool add_stored_table(int cursor) {
    bool is_stored = false;
    for (const Instruction& at : routine_) {
      if (at.p1 != cursor || !at.opens_table()) continue;
      const std::optional<SourceName> table = opened_table(db_, at);
      if (table) found_.tables.push_back(*table);
      found_.has_unknown |= !table;
      is_stored = true;
    }
    return is_stored;
  }

  // That of NEW and OLD. A temporary trigger may be on a table of any database.
  void add_table_of_trigger() {
    const size_t before = found_.tables.size();
    const std::vector<std::string> schemas = schema_names(db_);
    for (const std::string& home : schemas) {
      Statement entry(db_,
                      "SELECT tbl_name FROM " + identifier(home) +
                          ".sqlite_master WHERE type = 'trigger' AND '-- TRIGGER ' || name = ?1");
      if (!entry.bind(1, Cell::of_text(routine_[0].p4)).step()) continue;
      for (const std::string& schema : schemas) {
        if (schema != home && home != "temp") continue;
        const auto source = Source::find(db_, {schema, std::string(entry[0].bytes)});
        if (source) found_.tables.push_back(source->name);
      }
    }
    found_.has_unknown |= found_.tables.size() == before;
  }

  sqlite3* db_;
  const Routine& routine_;
  std::multimap<int, size_t> jumps_;  // by target
  std::set<Step> seen_;
  std::vector<Step> pending_;
  Provenance found_;
};

}  // namespace

Provenance trace(sqlite3* db, const Routine& routine, size_t address, int reg) {
  return Tracer(db, routine).run(address, reg);
}

}  // namespace odx_sql
