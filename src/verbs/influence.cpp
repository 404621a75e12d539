// odx_influence: regression diagnostics, one line a row.
#include "regression/influence.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "schema/read/headings.hpp"
#include "schema/read/pairs.hpp"
#include "table/text.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const VerbOf<Table, const Table&> influence_verb;

namespace {

struct InfluenceOptions {
  SchemaOptions columns;
  std::string response;
  InfluenceCutoff cutoff;
  bool by_coefficient;
  std::vector<std::string> ordered;
  std::map<std::string, std::vector<std::string>> levels;

  static InfluenceOptions read(Options& options) {
    const std::optional<std::string> response = options.text("response");
    const size_t cutoff = options.choice("cutoff", {"default", "small", "large"}).value();
    const bool by_coefficient = options.flag("coefficients");
    const SchemaOptions columns = SchemaOptions::read_for_regression(options);
    const auto ordered = options.texts("ordered").value_or(std::vector<std::string>{});
    std::map<std::string, std::vector<std::string>> levels;
    if (auto by_name = options.object("levels")) {
      for (const std::string& name : by_name->keys()) {
        if (auto labels = by_name->labels(name))
          levels[std::string(bare_heading(name))] = std::move(*labels);
      }
    }
    options.finish();
    if (!response) fail(Fault::option, R"(odx_influence needs "response": the column to predict)");
    if (columns.features &&
        std::count(columns.features->begin(), columns.features->end(), response) > 0) {
      fail(Fault::option, in_quotes(*response), " is the response: leave it out of features");
    }
    return {columns,        *response, static_cast<InfluenceCutoff>(cutoff),
            by_coefficient, ordered,   levels};
  }
};

size_t feature_named(const Schema& schema, const std::string& name) {
  const auto is_it = [&](const Feature& feature) { return feature.name == bare_heading(name); };
  return std::find_if(schema.features.begin(), schema.features.end(), is_it) -
         schema.features.begin();
}

const Column& column_named(const Table& table, const char* option, const std::string& name) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) {
    if (bare_heading(column.name) == bare_heading(name)) return column;
    names.push_back(column.name);
  }
  fail(Fault::option, option, " names ", in_quotes(name), ", which is not a column of the table; ",
       name_advice(name, names));
}

// The response is read as one more feature.
TrainingSet read_with_response(const Table& table, InfluenceOptions options, Context& context) {
  SchemaOptions& columns = options.columns;
  const Column& response = column_named(table, "response", options.response);
  if (response.type == ColumnType::boolean) columns.types[options.response] = Role::numeric;
  // A named predictor that has levels keeps them, though they look like 1:8 or 3+4.
  for (const std::string& name : columns.features.value_or(std::vector<std::string>{})) {
    const Column* column = table.find(name);
    const bool is_factor = column != nullptr && column->type == ColumnType::category;
    if (is_factor || options.levels.count(name) > 0) columns.unsplit.push_back(name);
  }
  if (!columns.features) {
    TrainingSet chosen = read_training_table(table, columns, context);
    if (feature_named(chosen.schema, options.response) < chosen.schema.features.size())
      return chosen;
    columns.features.emplace();
    for (const Feature& feature : chosen.schema.features) columns.features->push_back(feature.name);
  }
  columns.features->push_back(options.response);
  return read_training_table(table, columns, context);
}

// Named ones keep their order, since that decides which of two aliased ones is kept. A column that
// most rows lack is not chosen, since each gap costs its whole row.
Positions predictors_of(const Schema& schema, const InfluenceOptions& options, size_t response,
                        Context& context) {
  Positions predictors;
  if (const auto& named = options.columns.features) {
    for (const std::string& name : *named) {
      for (const uint32_t j : features_named(schema, name)) predictors.push_back(j);
    }
    return predictors;
  }
  std::vector<std::string> sparse;
  for (uint32_t j = 0; j < schema.features.size(); ++j) {
    if (j == response) continue;
    if (2 * schema.sources[schema.features[j].source].missing > schema.filled_rows) {
      sparse.push_back(schema.features[j].name);
    } else {
      predictors.push_back(j);
    }
  }
  if (!sparse.empty()) {
    context.note(
        concat("Not used as predictors, since most rows lack them: ", quoted_list(sparse), "."));
  }
  return predictors;
}

std::vector<Positions> complete_rows_by_group(const TrainingSet& set, const Positions& predictors,
                                              size_t response, Context& context) {
  const Matrix& values = *set.rows.values;
  std::vector<Positions> groups(std::max<size_t>(1, set.schema.groups.size()));
  size_t incomplete = 0;
  for (uint32_t row = 0; row < values.rows(); ++row) {
    const int32_t group = group_of(set.rows, row);
    const auto lacks = [&](size_t j) { return is_missing(values[row][j]); };
    if (group < 0 || lacks(response) || std::any_of(predictors.begin(), predictors.end(), lacks)) {
      ++incomplete;
    } else {
      groups[group].push_back(row);
    }
  }
  if (incomplete > 0) {
    context.note(concat("Left out of the fit, with missing measures: ", counted(incomplete, "row"),
                        " with a missing value."));
  }
  return groups;
}

// A factor keeps the order of its levels, so that its baseline is the one the user chose. The
// option `levels` gives an order to any column; categories that it lacks come last.
Positions levels_of(const Feature& feature, const Column& column, const InfluenceOptions& options) {
  Positions codes = all_positions(feature.categories.labels.size());
  std::vector<size_t> places(codes.size(), SIZE_MAX);
  const auto order_as = [&](const auto& labels) {
    places.assign(codes.size(), SIZE_MAX);
    for (size_t level = labels.size(); level-- > 0;) {
      const int32_t code = feature.categories.find(trimmed(labels[level]));
      if (code != missing_code) places[code] = level;
    }
  };
  if (column.type == ColumnType::category) order_as(column.labels);
  if (const auto given = options.levels.find(feature.name); given != options.levels.end()) {
    order_as(given->second);
  }
  std::stable_sort(codes.begin(), codes.end(),
                   [&](uint32_t a, uint32_t b) { return places[a] < places[b]; });
  return codes;
}

Positions ordered_features(const Schema& schema, const Table& table,
                           const InfluenceOptions& options) {
  Positions ordered;
  for (const std::string& name : options.ordered) {
    ordered.push_back(feature_named(schema, column_named(table, "ordered", name).name));
  }
  return ordered;
}

Influence measure_groups(const Table& table, const TrainingSet& set, const Positions& predictors,
                         size_t response, const InfluenceOptions& options, Context& context) {
  const Matrix& values = *set.rows.values;
  for (const auto& given : options.levels) column_named(table, "levels", given.first);
  std::vector<Positions> categories;
  ColumnFinder finder(table);
  for (const Feature& feature : set.schema.features) {
    categories.push_back(
        levels_of(feature, *finder.find(set.schema.sources[feature.source]), options));
  }
  const Positions ordered = ordered_features(set.schema, table, options);
  const double centre = set.schema.features[response].typical;
  const auto respond = [&](uint32_t row, double* cell) { *cell = values[row][response] - centre; };
  Influence measures(values.rows(), options.by_coefficient);
  const std::vector<Positions> groups = complete_rows_by_group(set, predictors, response, context);
  size_t unfitted = 0;
  for (const Positions& rows : groups) {
    const Design design = Design::of(values, rows, predictors, categories, ordered);
    const LeastSquares fit = LeastSquares::fit(design, values, rows, 1, respond, context);
    if (rows.size() < fit.rank() + 2) {
      if (++unfitted < groups.size()) continue;
      fail(Fault::data, "a regression with ", counted(design.width(), "parameter"),
           " needs at least ", design.width() + 2, " rows with no missing value, but has ",
           rows.size(), groups.size() > 1 ? " in a group" : "", ": name fewer features");
    }
    if (fit.rank() < design.width()) {
      context.note(concat("Left out, since the other columns account for them: ",
                          counted(design.width() - fit.rank(), "parameter"), "."));
    }
    measures.measure(fit, values, rows, respond, options.cutoff, context);
  }
  if (unfitted > 0) context.note(concat("Too small to fit: ", counted(unfitted, "group"), "."));
  return measures;
}

std::string coefficient_name(const Schema& schema, const Positions& ordered, int32_t feature,
                             int32_t category) {
  if (feature < 0) return "dfbetas_(Intercept)";
  const Feature& named = schema.features[feature];
  if (category >= 0 && std::count(ordered.begin(), ordered.end(), feature) > 0) {
    constexpr std::array low_degrees{".L", ".Q", ".C"};  // as R names them
    return concat("dfbetas_", named.name,
                  category <= 3 ? low_degrees[category - 1] : concat("^", category));
  }
  return concat("dfbetas_", named.name,
                category < 0 ? "" : "_" + named.categories.labels[category]);
}

Table influence(const Table& table, Options& options, Context& context) {
  const InfluenceOptions read = InfluenceOptions::read(options);
  const TrainingSet set = read_with_response(table, read, context);
  const size_t response = feature_named(set.schema, read.response);
  if (response == set.schema.features.size()) {
    fail(Fault::data, "the response ", in_quotes(read.response),
         " holds two numbers in each cell; put the one to predict in a column of its own");
  }
  if (set.schema.features.at(response).categorical) {
    fail(Fault::data, "the response ", in_quotes(read.response),
         " holds categories, but must be numeric; to predict a class, fit with \"outcome\"");
  }
  Influence measures = measure_groups(
      table, set, predictors_of(set.schema, read, response, context), response, read, context);

  Result result(influence_verb, {table.rows, {}, {}}, context);
  result.fill("row", [&](size_t row) { return row + context.first_row; });
  if (set.rows.id) result.add(set.rows.id->take(all_positions(table.rows), "id"));
  result.add(Column::of_reals("residual", std::move(measures.residual)));
  result.add(Column::of_reals("leverage", std::move(measures.leverage)));
  result.add(Column::of_reals("cooks_d", std::move(measures.cooks_d)));
  result.add(Column::of_reals("dffits", std::move(measures.dffits)));
  result.add(Column::of_reals("dfbetas", std::move(measures.dfbetas)));
  result.add(Column::of_booleans("outlier", std::move(measures.outlier)));
  result.add(Column::of_reals("studentised", std::move(measures.studentised)));
  result.add(Column::of_reals("cooks_cutoff", std::move(measures.cooks_cutoff)));
  result.add(Column::of_reals("studentised_cutoff", std::move(measures.studentised_cutoff)));
  const Positions ordered = ordered_features(set.schema, table, read);
  for (auto& [term, changes] : measures.coefficients) {
    result.add(Column::of_reals(coefficient_name(set.schema, ordered, term.first, term.second),
                                std::move(changes)));
  }
  return result.finish();
}

}  // namespace

extern const VerbOf<Table, const Table&> influence_verb{
    {"odx_influence",
     {"response", "features", "id", "by", "types", "missing", "decimal", "ordered", "levels",
      Option("cutoff", R"("default")"), Option("coefficients", "false"), "threads"},
     {as_integer("row"), if_given("id"), as_real("residual"), as_real("leverage"),
      as_real("cooks_d"), as_real("dffits"), as_real("dfbetas"), as_boolean("outlier"),
      as_real("studentised"), as_real("cooks_cutoff"), as_real("studentised_cutoff"),
      on_request(as_real("dfbetas_*"))}},
    influence};

}  // namespace odx
