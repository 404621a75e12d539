// What a verb declares, and the table that it fills. Each verb reads its options, refuses the rest,
// and then works. A null table means the training rows.
#pragma once

#include <string>
#include <utility>

#include "model/model.hpp"

namespace odx {

// Of a column that holds the user's own values, such as ids, in whatever type they came.
constexpr ColumnType own_type{};

enum class Presence : uint8_t { always, if_given, on_request };

struct ResultColumn {
  std::string_view name;  // with a final *, any number of columns that begin so
  ColumnType type;
  Presence presence = Presence::always;
};
constexpr ResultColumn as_real(std::string_view name) { return {name, ColumnType::real}; }
constexpr ResultColumn as_integer(std::string_view name) { return {name, ColumnType::integer}; }
constexpr ResultColumn as_boolean(std::string_view name) { return {name, ColumnType::boolean}; }
constexpr ResultColumn as_text(std::string_view name) { return {name, ColumnType::text}; }
constexpr ResultColumn as_given(std::string_view name) { return {name, own_type}; }
constexpr ResultColumn if_given(std::string_view name) {
  return {name, own_type, Presence::if_given};
}
// Of a column that only some kinds of model give.
constexpr ResultColumn if_apt(ResultColumn column) {
  return {column.name, column.type, Presence::if_given};
}
constexpr ResultColumn on_request(ResultColumn column) {
  return {column.name, column.type, Presence::on_request};
}

struct Verb {
  const char* name;
  std::initializer_list<Option> options;
  std::initializer_list<ResultColumn> columns;
};

// A verb, and the function that makes its `Answer` from its `Inputs`.
template <class Answer, class... Inputs>
struct VerbOf : Verb {
  Answer (*run)(Inputs..., Options& options, Context& context);
};
using RowsVerb = VerbOf<Table, const Model&, const Table*>;

// A verb's table. A column that the verb does not declare, with that type, is a bug and throws.
class Result {
 public:
  // `start` has the number of lines, and perhaps the first columns.
  Result(const Verb& verb, Table start, const Context& context);

  void add(Column column);
  // Adds a column of the declared type, with cell(line) in each line. For text, that is a code into
  // `labels`.
  template <class Cell>
  void fill(std::string name, const Cell& cell, Strings labels = {}) {
    const ColumnType type = declared_type(name);
    Column column{std::move(name), type, {}, {}, {}, std::move(labels)};
    if constexpr (std::is_floating_point_v<decltype(cell(size_t{}))>) {
      column.reals = cells<double>(cell);
    } else if (type == ColumnType::integer) {
      column.integers = cells<int64_t>(cell);
    } else {
      column.codes = cells<int32_t>(cell);
    }
    add(std::move(column));
  }
  // cell(line) for each line. It is called from any thread.
  template <class Value, class Cell>
  Array<Value> cells(const Cell& cell) const {
    Array<Value> values(table_.rows);
    in_stretches([&](size_t line, size_t end, size_t) {
      for (; line < end; ++line) values[line] = static_cast<Value>(cell(line));
    });
    return values;
  }
  Table finish() { return std::move(table_); }

 private:
  ColumnType declared_type(std::string_view name) const;
  void check(const Column& column) const;
  void in_stretches(const std::function<void(size_t, size_t, size_t)>& work) const;

  const Verb& verb_;
  Table table_;
  const Context& context_;
};

}  // namespace odx
