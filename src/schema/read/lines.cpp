#include "schema/read/lines.hpp"

#include <map>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "checks/fit_notes.hpp"
#include "schema/read/headings.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

// Gives each label its code among the known ones, or past them among the unseen.
class LabelCodes {
 public:
  LabelCodes(const std::vector<Label>& known, std::vector<Label>& unseen)
      : known_(known), unseen_(unseen) {}

  int32_t of(const Label& named) {
    const auto precedes = [](const Label& a, const Label& b) { return a.key < b.key; };
    const auto place = std::lower_bound(known_.begin(), known_.end(), named, precedes);
    if (place != known_.end() && place->key == named.key) {
      return static_cast<int32_t>(place - known_.begin());
    }
    const auto [found, is_new] = places_.try_emplace(named.key, unseen_.size());
    if (is_new) unseen_.push_back(named);
    // The spelling that is shown does not depend on which came first.
    Label& kept = unseen_[found->second];
    if (std::tie(named.name, named.unit) < std::tie(kept.name, kept.unit)) kept = named;
    return static_cast<int32_t>(known_.size() + found->second);
  }

 private:
  const std::vector<Label>& known_;
  std::vector<Label>& unseen_;
  std::unordered_map<std::string, size_t> places_;
};

// Parts the lines further by one more column. `codes` index `labels`, before and after.
void split_tests(const Column& column, const Source& source, Array<int32_t>& codes,
                 std::vector<Label>& labels) {
  const Labelled labelled(column);
  std::unordered_map<std::string_view, int32_t> spellings;
  std::vector<int32_t> first_spelt(labelled.size());
  for (size_t code = 0; code < labelled.size(); ++code) {
    first_spelt[code] = spellings.try_emplace(labelled.label(code), code).first->second;
  }
  std::unordered_map<uint64_t, int32_t> pairs;
  std::vector<Label> parted;
  for (size_t row = 0; row < codes.size(); ++row) {
    const int32_t given = labelled.column().codes[row];
    const int32_t code = given < 0 ? missing_code : first_spelt[given];
    const uint64_t pair = static_cast<uint64_t>(codes[row]) << 32U | static_cast<uint32_t>(code);
    const auto [found, is_new] = pairs.try_emplace(pair, parted.size());
    const int32_t before = std::exchange(codes[row], found->second);
    if (!is_new) continue;
    Label& named = parted.emplace_back(labels[before]);
    named.key += '\0';
    if (code < 0 || source.rules.is_missing_label(labelled.label(code))) continue;
    const std::string_view label = labelled.label(code);
    if (!is_utf8(label)) fail_on_encoding("a cell of " + in_quotes(source.name));
    named.key += category_key(label);
    std::string& text = source.role == Role::unit ? named.unit : named.name;
    // A name reads better before its code: "Potassium 50971".
    const bool goes_first = parse_number(text).is_number() && !labelled.number(code).is_number();
    text = text.empty() ? std::string(label)
           : goes_first ? concat(label, " ", text)
                        : concat(text, " ", label);
  }
  labels = std::move(parted);
}

// A line that gives no unit has its test's, if the training table gave that test only one.
void fill_blank_units(const std::vector<Label>& training, std::vector<Label>& labels) {
  if (!any_of(labels, [](const Label& label) { return label.unit.empty() && !label.name.empty(); }))
    return;
  std::map<std::string, std::optional<Label>> only;
  for (const Label& test : training) {
    if (test.unit.empty()) continue;
    const auto [known, is_new] = only.try_emplace(category_key(test.name), test);
    if (!is_new && known->second && known->second->key != test.key) known->second.reset();
  }
  for (Label& label : labels) {
    const auto known = label.unit.empty() ? only.find(category_key(label.name)) : only.end();
    if (known != only.end() && known->second) label = *known->second;
  }
}

void read_tests(const Schema& schema, const ColumnOf& column_of, size_t count, Rows& rows) {
  rows.tests.assign(count, 0);
  std::vector<Label> labels(1);
  for (const Role role : {Role::test, Role::unit}) {
    for (const Source& source : schema.sources) {
      if (source.role == role) split_tests(column_of(source), source, rows.tests, labels);
    }
  }
  fill_blank_units(schema.long_form->tests.empty() ? labels : schema.long_form->tests, labels);
  LabelCodes tests(schema.long_form->tests, rows.unseen_tests);
  const auto codes = mapped(labels, [&](const Label& named) {
    return named.name.empty() ? missing_code : tests.of(named);
  });
  for (int32_t& code : rows.tests) code = codes[code];
}

void read_words(const Schema& schema, const Column& column, const Cells& cells, Rows& rows) {
  rows.words.assign(column.size(), missing_code);
  if (!cells.has_surprises()) return;
  LabelCodes words(schema.long_form->words, rows.unseen_words);
  std::unordered_map<std::string, int32_t> codes;
  for (size_t row = 0; row < column.size(); ++row) {
    if (cells.remark(row) != Remark::stray) continue;
    const auto [found, is_new] = codes.try_emplace(std::string(trimmed(column.text(row))));
    if (is_new) found->second = words.of({category_key(found->first), found->first, {}});
    rows.words[row] = found->second;
  }
}

void make_known(std::vector<Label>& unseen, std::vector<Label>& known, Array<int32_t>& codes) {
  Positions order = all_positions(unseen.size());
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return unseen[a].key < unseen[b].key; });
  std::vector<int32_t> places(order.size());
  for (size_t place = 0; place < order.size(); ++place) {
    places[order[place]] = static_cast<int32_t>(place);
  }
  for (int32_t& code : codes) code = code < 0 ? code : places[code];
  known = take(std::exchange(unseen, {}), order);
}

}  // namespace

void read_lines(const Schema& schema, const Table& table, const ColumnOf& column_of,
                const Context& context, Rows& rows, RowNotes& notes) {
  for (const Source& source : schema.sources) {
    const bool is_time = source.name == schema.time;
    if (!is_time && source.role != Role::result) continue;
    const Column& column = column_of(source);
    const Cells cells = Cells::of_numbers(column, source.rules);
    Array<double>& numbers = is_time ? rows.times : rows.results;
    numbers.resize(table.rows);
    if (!cells.copy(0, table.rows, numbers.data(), 1)) {
      cells.require_readable(source.name, table, context);
    }
    if (source.role == Role::time) {
      notes.add_surprises(source.name, cells);
    } else if (!is_time) {
      read_words(schema, column, cells, rows);
    }
  }
  if (schema.is_long()) read_tests(schema, column_of, table.rows, rows);
}

void learn_labels_of_lines(TrainingSet& set, Context& context) {
  LongForm& form = *set.schema.long_form;
  if (set.rows.unseen_tests.size() > limits::categories) {
    fail(Fault::limit, "names_from makes more tests than the limit of ", limits::categories);
  }
  make_known(set.rows.unseen_tests, form.tests, set.rows.tests);
  make_known(set.rows.unseen_words, form.words, set.rows.words);
  std::map<std::string, size_t> units;
  for (const Label& test : form.tests) units[test.name] += test.unit.empty() ? 0 : 1;
  std::vector<std::string> names;
  for (const auto& [name, count] : units) {
    if (count > 1) names.push_back(name);
  }
  if (names.empty()) return;
  note_openly(concat("In more than one unit, and judged in each apart: ", quoted_list(names), "."),
              set.schema, context);
}

void set_test_limits(const std::map<std::string, Limits>& limits, LongForm& form) {
  if (!limits.empty()) form.limits.resize(form.tests.size());
  for (const auto& [name, given] : limits) {
    const std::string key = category_key(name);
    const Positions named = positions_where(form.tests.size(), [&](uint32_t test) {
      return category_key(form.tests[test].name) == key;
    });
    if (named.empty()) {
      fail(Fault::option, "limits names ", in_quotes(name), ", which is not a test of the table; ",
           name_advice(name, mapped(form.tests, &Label::name)));
    }
    if (count_if(named, [&](uint32_t test) { return !form.tests[test].unit.empty(); }) > 1) {
      fail(Fault::option, "limits names ", in_quotes(name),
           ", which is in more than one unit; convert it to one, or add the column of units to "
           "names_from");
    }
    for (const uint32_t test : named) form.limits[test] = given;
  }
}

}  // namespace odx
