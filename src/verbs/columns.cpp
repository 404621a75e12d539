// odx_columns: each column's role, with the reason for it.
#include "verbs/verb.hpp"

namespace odx {

extern const VerbOf<Table, const Model&> columns_verb;

namespace {

Table columns(const Model& model, Options& options, Context& context) {
  options.finish();
  const Schema& schema = model.schema;
  const std::vector<double> learned =
      model.case_base ? model.case_base->weights() : std::vector<double>();
  Array<double> weights(schema.sources.size(), missing_real);
  std::vector<const Feature*> numeric(schema.sources.size());
  std::vector<std::string> commonest(schema.sources.size());
  std::vector<Role> roles = mapped(schema.sources, &Source::role);
  for (size_t j = 0; j < schema.features.size(); ++j) {
    const Feature& feature = schema.features[j];
    if (feature.is_watched) {
      roles[feature.source] = Role::ignored;
      continue;
    }
    weights[feature.source] = model.case_base ? learned[j] : feature.weight;
    if (feature.categorical) {
      commonest[feature.source] = feature.categories.labels[static_cast<size_t>(feature.typical)];
    } else {
      numeric[feature.source] = &feature;
    }
  }
  const auto texts = [&](std::string Source::*text) {
    std::vector<std::string> cells;
    cells.reserve(schema.sources.size());
    for (const Source& source : schema.sources) cells.push_back(source.*text);
    return cells;
  };
  const auto figures = [&](double Feature::*figure) {
    return [&, figure](size_t i) {
      return numeric[i] == nullptr ? missing_real : numeric[i]->*figure;
    };
  };

  Result result(columns_verb, {schema.sources.size(), {}, {}}, context);
  result.add(Column::of_texts("name", texts(&Source::name)));
  result.fill(
      "role",
      [&](size_t i) { return schema.sources[i].name == schema.time ? Role::time : roles[i]; },
      {"numeric", "categorical", "id", "outcome", "effect", "by", "ignored", "time", "test",
       "result", "unit"});
  result.add(Column::of_texts("note", texts(&Source::note)));
  result.fill("missing", [&](size_t i) { return schema.sources[i].missing; });
  result.fill("low", figures(&Feature::low));
  result.fill("typical", figures(&Feature::typical));
  result.fill("high", figures(&Feature::high));
  result.add(Column::of_reals("weight", std::move(weights)));
  result.add(Column::of_texts("typical_category", commonest));
  return result.finish();
}

}  // namespace

extern const VerbOf<Table, const Model&> columns_verb{
    {"odx_columns",
     {},
     {as_text("name"), as_text("role"), as_text("note"), as_integer("missing"), as_real("low"),
      as_real("typical"), as_real("high"), as_real("weight"), as_text("typical_category")}},
    columns};

}  // namespace odx
