#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "schema/schema.hpp"

namespace odx {
namespace {

// Makes known the unseen labels that some of `codes` use, and renumbers those codes to suit.
void learn_labels(const std::vector<std::string>& unseen, Categories& categories,
                  Array<int32_t>& codes) {
  const auto known = static_cast<int32_t>(categories.labels.size());
  std::vector<int32_t> renumbered(unseen.size(), missing_code);
  for (const int32_t code : codes) {
    if (code >= known) renumbered[code - known] = 0;
  }
  for (size_t i = 0; i < unseen.size(); ++i) {
    if (renumbered[i] == missing_code) continue;
    renumbered[i] = static_cast<int32_t>(categories.labels.size());
    categories.labels.push_back(unseen[i]);
  }
  for (int32_t& code : codes) {
    if (code >= known) code = renumbered[code - known];
  }
  categories.index();
}

void learn_categories(Feature& feature, const std::vector<std::string>& unseen, size_t j,
                      size_t first_added, Matrix& values) {
  Array<int32_t> codes;
  for (size_t row = first_added; row < values.rows(); ++row) {
    const double value = values[row][j];
    codes.push_back(is_missing(value) ? missing_code : static_cast<int32_t>(value));
  }
  learn_labels(unseen, feature.categories, codes);
  if (feature.categories.labels.size() > limits::categories) {
    fail(Fault::limit, in_quotes(feature.name), " would have more categories than the limit of ",
         limits::categories);
  }
  feature.counts.resize(feature.categories.labels.size(), 0);
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] < 0) continue;
    values[first_added + i][j] = codes[i];
    ++feature.counts[codes[i]];
  }
}

std::optional<Column> stacked(const Rows& top, const Rows& bottom,
                              std::optional<Column> Rows::*member) {
  const std::optional<Column>& upper = top.*member;
  const std::optional<Column>& under = bottom.*member;
  if (!upper && !under) return std::nullopt;
  Column column = upper ? *upper : under->nulls(top.size(), under->name);
  column.append(under ? *under : upper->nulls(bottom.size(), {}));
  return column;
}

// `added` may be empty, which leaves its rows at `absent`.
template <class Values>
Values stacked_values(Values values, size_t had, const Values& added, size_t total,
                      typename Values::value_type absent) {
  values.resize(had, absent);
  values.insert(values.end(), added.begin(), added.end());
  values.resize(total, absent);
  return values;
}

}  // namespace

TrainingSet extended(const Schema& schema, const Rows& rows, const Rows& added) {
  TrainingSet set{schema, {}};
  const size_t had = rows.size();
  const size_t total = had + added.size();
  const size_t width = schema.features.size();
  Matrix values(total, width);
  std::copy_n(rows.values->data(), had * width, values.data());
  std::copy_n(added.values->data(), added.size() * width, values[had]);
  set.schema.filled_rows += added.size();
  for (size_t j = 0; j < width; ++j) {
    Feature& feature = set.schema.features[j];
    set.schema.sources[feature.source].missing += added.size() - added.values->observed(j).size();
    if (feature.categorical) learn_categories(feature, added.unseen[j], j, had, values);
  }
  Rows& all = set.rows;
  all.values = std::make_shared<const Matrix>(std::move(values));
  all.unseen.resize(width);
  all.breaches = rows.breaches;
  for (Breach breach : added.breaches) {
    breach.row += had;
    all.breaches.push_back(breach);
  }
  all.id = stacked(rows, added, &Rows::id);
  all.effect = stacked(rows, added, &Rows::effect);
  all.notes = stacked(rows, added, &Rows::notes);
  if (!schema.by.empty()) {
    all.group = stacked_values(rows.group, had, added.group, total, missing_code);
  }
  if (schema.time) all.times = stacked_values(rows.times, had, added.times, total, missing_real);
  if (schema.is_long()) {
    // The tests and words stay those of the fit.
    const auto known = [](Array<int32_t> codes, const std::vector<Label>& labels) {
      for (int32_t& code : codes)
        code = code < static_cast<int32_t>(labels.size()) ? code : missing_code;
      return codes;
    };
    all.tests = stacked_values(rows.tests, had, known(added.tests, schema.long_form->tests), total,
                               missing_code);
    all.words = stacked_values(rows.words, had, known(added.words, schema.long_form->words), total,
                               missing_code);
    all.results = stacked_values(rows.results, had, added.results, total, missing_real);
  }
  if (schema.outcome) {
    Array<int32_t> codes = added.outcome;
    learn_labels(added.unseen_outcomes, set.schema.outcomes, codes);
    all.outcome = stacked_values(rows.outcome, had, codes, total, missing_code);
  }
  if (!rows.keys.empty() || !added.keys.empty()) {
    all.keys = stacked_values(rows.keys, had, added.keys, total, missing_integer);
  }
  return set;
}

}  // namespace odx
