// The result columns that say which test, unit and time a line is about.
#include "verbs/assess.hpp"

namespace odx {
namespace {

Strings texts_of(const std::vector<Label>& known, const std::vector<Label>& unseen,
                 std::string Label::*text) {
  Strings texts;
  for (const std::vector<Label>* labels : {&known, &unseen}) {
    for (const Label& label : *labels) texts.add(label.*text);
  }
  return texts;
}

}  // namespace

Strings feature_names(const Schema& schema, const Rows& rows) {
  if (!schema.is_long()) return Strings(mapped(schema.features, &Feature::name));
  return texts_of(schema.long_form->tests, rows.unseen_tests, &Label::name);
}

Strings word_names(const Schema& schema, const Rows& rows) {
  return texts_of(schema.long_form->words, rows.unseen_words, &Label::name);
}

void add_time(const Schema& schema, const Rows& batch, const Positions& rows, Result& result) {
  if (!schema.time) return;
  Column time = Column::of_reals("time", take(batch.times, rows));
  if (schema.time_is_date) time.type = ColumnType::date;
  result.add(std::move(time));
}

void add_unit(const Schema& schema, const Rows& batch, const Positions& rows, Result& result) {
  if (!any_of(schema.sources, [](const Source& source) { return source.role == Role::unit; }))
    return;
  Strings units = texts_of(schema.long_form->tests, batch.unseen_tests, &Label::unit);
  Array<int32_t> codes = take(batch.tests, rows);
  for (int32_t& code : codes) code = code < 0 || units[code].empty() ? missing_code : code;
  result.add(Column::of_codes("unit", std::move(codes), std::move(units)));
}

}  // namespace odx
