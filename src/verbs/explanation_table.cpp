#include "verbs/explanation_table.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "batch/assessment.hpp"

namespace odx {
namespace {

// The lines of the result, column by column.
struct Lines {
  Positions row;
  Array<int32_t> feature, category, expected_category, band;
  Array<double> value, expected, deviation, contribution, warning, extreme;

  explicit Lines(size_t count)
      : row(count),
        feature(count),
        category(count),
        expected_category(count),
        band(count),
        value(count),
        expected(count),
        deviation(count),
        contribution(count),
        warning(count),
        extreme(count) {}
};

// Turns codes within each line's feature into a text column.
Column category_column(std::string name, Array<int32_t> codes, const Array<int32_t>& features,
                       const Schema& schema, const Rows& rows) {
  Strings labels;
  std::vector<std::vector<int32_t>> recoded(schema.features.size());
  for (size_t line = 0; line < codes.size(); ++line) {
    if (codes[line] < 0) continue;
    const auto code = static_cast<size_t>(codes[line]);
    std::vector<int32_t>& known = recoded[features[line]];
    if (known.size() <= code) known.resize(code + 1, missing_code);
    if (known[code] < 0)
      known[code] = labels.add(category_label(schema, rows, features[line], code));
    codes[line] = known[code];
  }
  return Column::of_codes(std::move(name), std::move(codes), std::move(labels));
}

int32_t as_code(double cell) {
  return is_missing(cell) ? missing_code : static_cast<int32_t>(cell);
}

}  // namespace

Column feature_column(const Schema& schema, Array<int32_t> features) {
  Strings names;
  for (const Feature& feature : schema.features) names.add(feature.name);
  return Column::of_codes("feature", std::move(features), std::move(names));
}

Table explanation_table(const Model& model, const Batch& batch, const Explanations& explanations,
                        const ExplainOptions& shown, const Context& context) {
  const size_t width = shown.features.size();
  if (batch.size() * width > limits::rows) {
    fail(Fault::limit, "the result would pass the limit of ", limits::rows,
         R"( rows; choose fewer "rows" or "columns")");
  }
  const std::vector<Cutoffs> cutoffs = group_cutoffs(model, batch.rows, shown.levels, context);
  Lines lines(batch.size() * width);
  const auto write = [&](size_t line, size_t row, size_t j) {
    constexpr Levels no_cutoffs{missing_real, missing_real};
    const int32_t group = group_of(batch.rows, row);
    const double* limits =
        group >= 0 && cutoffs[group].rows() > 0 ? cutoffs[group][j] : no_cutoffs.data();
    const bool categorical = model.schema.features[j].categorical;
    const double value = (*batch.rows.values)[row][j];
    const double expected = explanations.expected[row][j];
    const auto band = band_of(explanations.deviation[row][j], limits);
    lines.row[line] = row;
    lines.feature[line] = static_cast<int32_t>(j);
    lines.value[line] = categorical ? missing_real : value;
    lines.expected[line] = categorical ? missing_real : expected;
    lines.category[line] = categorical ? as_code(value) : missing_code;
    lines.expected_category[line] = categorical ? as_code(expected) : missing_code;
    lines.deviation[line] = explanations.deviation[row][j];
    lines.contribution[line] = explanations.contribution[row][j];
    lines.warning[line] = limits[0];
    lines.extreme[line] = limits[1];
    lines.band[line] = band ? static_cast<int32_t>(*band) : missing_code;
  };
  parallel_for(context, "writing", batch.size(), 1 + 50'000 / width,
               [&](size_t begin, size_t end, size_t) {
                 Positions order = shown.features;
                 for (size_t row = begin; row < end; ++row) {
                   order_by_contribution(explanations.contribution[row], order);
                   for (size_t i = 0; i < width; ++i) write(row * width + i, row, order[i]);
                 }
               });

  Column category = category_column("category", std::move(lines.category), lines.feature,
                                    model.schema, batch.rows);
  Column expected_category =
      category_column("expected_category", std::move(lines.expected_category), lines.feature,
                      model.schema, batch.rows);
  Table result = batch.start_result(model, lines.row, context);
  result.add(feature_column(model.schema, std::move(lines.feature)));
  result.add(Column::of_reals("value", std::move(lines.value)));
  result.add(Column::of_reals("expected", std::move(lines.expected)));
  result.add(std::move(category));
  result.add(std::move(expected_category));
  result.add(Column::of_reals("deviation", std::move(lines.deviation)));
  result.add(Column::of_reals("contribution", std::move(lines.contribution)));
  result.add(Column::of_reals("cutoff_warning", std::move(lines.warning)));
  result.add(Column::of_reals("cutoff_extreme", std::move(lines.extreme)));
  result.add(
      Column::of_codes("band", std::move(lines.band), Strings({"normal", "warning", "extreme"})));
  return result;
}

}  // namespace odx
