#include "schema/read/headings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

bool is_name_character(char c) { return is_letter(c) || is_digit(c) || !is_ascii(c); }

bool is_one_slip_from(std::string_view a, std::string_view b) {
  return std::max(a.size(), b.size()) >= 3 && typo_between(folded(a), folded(b)) != Typo::none;
}

}  // namespace

std::string_view bare_heading(std::string_view heading) {
  for (const std::string_view mark : {"X.U.FEFF.", "\u00EF..", "\u00EF\u00BB\u00BF"}) {
    drop_start(heading, mark);
  }
  return trimmed(heading);
}

bool are_alike(std::string_view first, std::string_view second) {
  const std::string a = folded(first);
  const std::string b = folded(second);
  auto x = a.begin();
  auto y = b.begin();
  for (bool any = false;; any = true) {
    x = std::find_if(x, a.end(), is_name_character);
    y = std::find_if(y, b.end(), is_name_character);
    if (x == a.end() || y == b.end()) return any && x == a.end() && y == b.end();
    if (*x++ != *y++) return false;
  }
}

std::vector<Source> name_sources(const Table& table) {
  std::vector<Source> sources(table.columns.size());
  std::unordered_map<std::string_view, uint32_t> seen;
  for (size_t i = 0; i < sources.size(); ++i) {
    sources[i].heading = table.columns[i].name;
    sources[i].occurrence = seen[bare_heading(table.columns[i].name)]++;
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    Source& source = sources[i];
    const std::string_view heading = bare_heading(source.heading);
    source.name = as_utf8(heading);
    if (!heading.empty() && source.occurrence == 0) continue;
    source.name =
        heading.empty() ? concat("column ", i + 1) : concat(source.name, " (column ", i + 1, ")");
    while (seen.count(source.name) > 0) source.name += '\'';
  }
  return sources;
}

std::string name_advice(std::string_view wanted, const std::vector<std::string>& names) {
  for (const auto is_near : {are_alike, is_one_slip_from}) {
    for (const std::string& name : names) {
      if (is_near(wanted, name)) return concat("did you mean ", in_quotes(name), "?");
    }
  }
  return names.empty() ? "it has no columns" : concat("its columns are ", quoted_list(names, 40));
}

const Column* ColumnFinder::find(const Source& source) {
  constexpr size_t most_scanned = 64;
  const std::vector<Column>& columns = table_.columns;
  const bool could_be_next = source.occurrence == 0 && source.rules.part != Part::second;
  if (could_be_next && next_ < columns.size() && columns[next_].name == source.heading) {
    return &columns[next_++];
  }
  const std::string_view heading = bare_heading(source.heading);
  size_t earlier = 0;
  const auto is_it = [&](const Column& column) {
    return column.name.find(heading) != std::string::npos && bare_heading(column.name) == heading &&
           earlier++ == source.occurrence;
  };
  for (size_t i = 0; columns.size() <= most_scanned && i < columns.size(); ++i) {
    if (is_it(columns[i])) return &columns[i];
  }
  if (by_normal_heading_.empty()) {
    for (const Column& column : columns) {
      by_normal_heading_[normalised(bare_heading(column.name))].push_back(&column);
    }
  }
  const std::vector<const Column*>& alike = by_normal_heading_[normalised(heading)];
  earlier = 0;
  for (const Column* column : alike) {
    if (is_it(*column)) return column;
  }
  return source.occurrence < alike.size() ? alike[source.occurrence] : nullptr;
}

void fail_as_absent(const Table& table, const Source& source, std::string_view purpose) {
  const std::string wanted =
      source.rules.part == Part::whole ? source.name : as_utf8(bare_heading(source.heading));
  const auto names = mapped(name_sources(table), &Source::name);
  const auto alike = std::find_if(names.begin(), names.end(),
                                  [&](const std::string& name) { return are_alike(name, wanted); });
  fail(Fault::data, "the table has no column ", in_quotes(wanted), ", which the model needs ",
       purpose, "; ",
       alike == names.end() ? "add it, even if it is empty"
                            : "rename " + in_quotes(*alike) + " if that is it");
}

}  // namespace odx
