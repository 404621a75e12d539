#include "verbs/truth.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace odx {
namespace {

Column truth_column(const std::vector<std::string>& given, const Model& model, const Table* table) {
  const size_t rows = table == nullptr ? model.rows.size() : table->rows;
  if (given.size() != 1) {
    if (given.size() == rows) return Column::of_texts("truth", given);
    fail(Fault::option, "truth must be a column's name or one value a row, but has ", given.size(),
         " values for ", counted(rows, "row"));
  }
  const std::string& name = given.front();
  if (table != nullptr) {
    if (const Column* column = table->find(name)) return *column;
    fail(Fault::data, "truth names the column ", in_quotes(name), ", which the table lacks");
  }
  if (name == model.schema.outcome) return model.schema.outcomes.column(name, model.rows.outcome);
  if (name == model.schema.effect && model.rows.effect) return *model.rows.effect;
  fail(Fault::option, "the model does not hold the column ", in_quotes(name),
       ": pass the table that it was fitted on, or give truth as one value a row");
}

}  // namespace

std::optional<Truth> Truth::read(Options& options) {
  auto given = options.labels("truth");
  if (!given) return std::nullopt;
  return Truth{std::move(*given), options.labels("positive")};
}

Array<int32_t> Truth::flags(const Model& model, const Table* table) const {
  const Column column = truth_column(given, model, table);
  for (const Feature& feature : model.schema.features) {
    if (given.size() != 1 || feature.is_watched || feature.name != column.name) continue;
    fail(Fault::option, "the truth ", in_quotes(column.name), " is one of the model's features, ",
         R"(so the detector has seen the answers: fit with "features" that leave it out)");
  }
  Categories outliers;
  outliers.labels = positive.value_or(std::vector<std::string>());
  outliers.index();
  Array<int32_t> flags(column.size(), missing_code);
  for (size_t row = 0; row < flags.size(); ++row) {
    const std::string text = column.text(row);
    const std::string_view label = trimmed(text);
    if (means_missing(label)) continue;
    const double number = plain_number(label);
    if (positive) {
      flags[row] = outliers.find(label) == missing_code ? 0 : 1;
    } else if (number == 1 || is_one_of(label, {"true", "t", "yes", "y"})) {
      flags[row] = 1;
    } else if (number == 0 || is_one_of(label, {"false", "f", "no", "n"})) {
      flags[row] = 0;
    } else {
      fail(Fault::data, "the truth holds ", quoted_cell(label), ", which is neither 0 nor 1: ",
           R"(name the labels that mean an outlier in the option "positive")");
    }
  }
  if (positive && std::count(flags.begin(), flags.end(), 1) == 0) {
    fail(Fault::option, "no row's truth is ", quoted_list(*positive), R"(: check "positive")");
  }
  return flags;
}

}  // namespace odx
