// odx_cbr_classify: a proposed outcome for each row, or the reason for declining.
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/changes.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb classify_verb;

namespace {

// The features whose absence is worth a note even beside a proposal: those that most cases have,
// and that hold a tenth of the weight and twice their share of it.
std::vector<bool> deciding_features(const Schema& schema, const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double least =
      total * std::max(0.1, std::min(0.25, 2 / static_cast<double>(used_features(schema).size())));
  std::vector<bool> decides;
  for (size_t j = 0; j < weights.size(); ++j) {
    const size_t gaps = schema.sources[schema.features[j].source].missing;
    decides.push_back(weights[j] >= least && 2 * gaps < schema.filled_rows);
  }
  return decides;
}

// Names the columns behind a refusal or a doubt, and quotes no cell.
std::string decision_note(const Model& model, const std::vector<double>& weights,
                          const std::vector<bool>& decides, const double* row,
                          const Decision& decision) {
  const std::vector<Feature>& features = model.schema.features;
  if (decision.gross_feature != missing_code) {
    return concat(in_quotes(features[decision.gross_feature].name),
                  is_missing(row[decision.gross_feature]) ? " is outside its limits"
                                                          : " is far outside the cases' range");
  }
  if (decision.needed_feature != missing_code) {
    return concat("lacks ", in_quotes(features[decision.needed_feature].name),
                  ", which is needed to rule out another outcome");
  }
  const bool is_thin = decision.status == Status::insufficient_data;
  Positions lacking;
  for (const uint32_t j : model.case_base->precedents().named_order()) {
    if (is_missing(row[j]) && (is_thin ? weights[j] > 0 : decides[j])) lacking.push_back(j);
  }
  if (lacking.empty()) return is_thin ? "no other patient's case is there to compare with" : "";
  std::stable_sort(lacking.begin(), lacking.end(),
                   [&](uint32_t a, uint32_t b) { return weights[a] > weights[b]; });
  std::vector<std::string> names;
  for (const uint32_t j : lacking) names.push_back(features[j].name);
  return concat("lacks ", quoted_list(names, 4));
}

// A changed column may lie behind any proposal, so every row gets the batch's warning.
Column proposal_notes(const Model& model, const CheckedBatch& checked,
                      const std::vector<Decision>& decisions) {
  Column notes = checked.notes(all_positions(decisions.size()));
  const std::vector<double>& weights = model.case_base->stakes();
  const std::vector<bool> decides = deciding_features(model.schema, weights);
  for (size_t i = 0; i < decisions.size(); ++i) {
    const std::string why =
        decision_note(model, weights, decides, (*checked.batch.rows.values)[i], decisions[i]);
    if (why.empty()) continue;
    notes.codes[i] = notes.labels.add(notes.is_null(i) ? why : concat(why, "; ", notes.text(i)));
  }
  return notes;
}

void add_votes(const std::vector<std::string>& labels, const Decisions& decisions, Result& result) {
  for (size_t c = 0; c < labels.size(); ++c) {
    result.fill("vote_" + labels[c], [&](size_t i) { return decisions.shares[i][c]; });
  }
  for (size_t c = 0; c < labels.size(); ++c) {
    result.fill("cases_" + labels[c],
                [&](size_t i) { return static_cast<int64_t>(decisions.cases[i][c]); });
  }
}

Table classify(const Model& model, const Table* table, Options& options, Context& context) {
  if (model.of_visits) {
    return answer_by_visit(classify_verb, model, table, BatchOptions::read(options), options,
                           context);
  }
  case_base_of(model, options.verb());
  const auto read = BatchOptions::read(options);
  const bool with_votes = options.flag("votes");
  const DecisionRule rule = read_decision(model, &options);
  options.finish(" with this classifier");
  const auto checked = CheckedBatch::read(model, table, read, {false, false}, context);
  const Decisions decisions = propose(model, checked.batch, rule, with_votes, context);

  const std::vector<Decision>& rows = decisions.rows;
  const auto best = [&](size_t i) { return rows[i].best; };
  const auto proposed = [&](size_t i) {
    return rows[i].status == Status::ok ? best(i) : missing_code;
  };
  Result result(classify_verb,
                checked.batch.start_result(model, all_positions(rows.size()), context), context);
  result.add(model.schema.outcomes.column("class", result.cells<int32_t>(proposed)));
  result.fill("status", [&](size_t i) { return rows[i].status; },
              {"ok", "no_precedent", "ambiguous", "insufficient_data"});
  result.add(model.schema.outcomes.column("best", result.cells<int32_t>(best)));
  result.fill("confidence", [&](size_t i) { return rows[i].confidence; });
  result.add(proposal_notes(model, checked, rows));
  if (with_votes) {
    add_votes(model.schema.outcomes.labels, decisions, result);
    const Queries queries = checked.batch.queries(model, false);
    result.add(Column::of_integers("patients", patients_behind(model, queries, context)));
  }
  return result.finish();
}

}  // namespace

extern const RowsVerb classify_verb{
    {"odx_cbr_classify",
     {"rows", "id", "changed", Option("votes", "false"), "rule", "priors", "thresholds", "floor",
      "threads"},
     {as_integer("row"), if_given("id"), as_given("class"), as_text("status"), as_given("best"),
      as_real("confidence"), as_text("note"), on_request(as_real("vote_*")),
      on_request(as_integer("cases_*")), on_request(as_integer("patients"))}},
    classify};

}  // namespace odx
