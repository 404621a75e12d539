#include "verbs/verb.hpp"

#include "base/error.hpp"

namespace odx {

Result::Result(const Verb& verb, Table start, const Context& context)
    : verb_(verb), table_(std::move(start)), context_(context) {
  for (const Column& column : table_.columns) check(column);
}

void Result::add(Column column) {
  check(column);
  table_.add(std::move(column));
}

ColumnType Result::declared_type(std::string_view name) const {
  for (const ResultColumn& column : verb_.columns) {
    const size_t stem = column.name.back() == '*' ? column.name.size() - 1 : SIZE_MAX;
    if (name.substr(0, stem) == column.name.substr(0, stem)) return column.type;
  }
  throw std::logic_error(concat(verb_.name, " does not declare the column ", name));
}

void Result::check(const Column& column) const {
  const ColumnType type = declared_type(column.name);
  if ((type == own_type || type == column.type) && column.size() == table_.rows) return;
  throw std::logic_error(concat(verb_.name, " gives ", column.name, " otherwise than it declares"));
}

void Result::in_stretches(const std::function<void(size_t, size_t, size_t)>& work) const {
  constexpr size_t stretch = 100'000;
  if (table_.rows <= stretch) return work(0, table_.rows, 0);
  parallel_for(context_, "writing", table_.rows, stretch, work);
}

}  // namespace odx
