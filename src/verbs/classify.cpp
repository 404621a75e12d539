// odx_cbr_classify: a proposed outcome for each row, or the reason for declining.
#include "base/error.hpp"
#include "batch/cases.hpp"
#include "batch/changes.hpp"
#include "batch/decision_notes.hpp"
#include "batch/estimates.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb classify_verb;

namespace {

// A changed column may lie behind any proposal, so every row gets the batch's warning.
Column proposal_notes(const Model& model, const CheckedBatch& checked,
                      const std::vector<Decision>& decisions) {
  Column notes = checked.notes(all_positions(decisions.size()));
  const DecisionNotes reasons(model);
  for (size_t i = 0; i < decisions.size(); ++i) {
    const std::string why = reasons.of((*checked.batch.rows.values)[i], decisions[i]);
    if (why.empty()) continue;
    notes.codes[i] = notes.labels.add(notes.is_null(i) ? why : concat(why, "; ", notes.text(i)));
  }
  return notes;
}

void add_votes(const std::vector<std::string>& labels, const Decisions& decisions, Result& result) {
  for (size_t c = 0; c < labels.size(); ++c) {
    result.fill("vote_" + labels[c], [&](size_t i) { return decisions.chances[i][c]; });
  }
  for (size_t c = 0; c < labels.size(); ++c) {
    result.fill("cases_" + labels[c],
                [&](size_t i) { return static_cast<int64_t>(decisions.cases[i][c]); });
  }
}

// Only `best` is given for a row that is declined.
Table estimates_table(const Model& model, const CheckedBatch& checked, const Decisions& decisions,
                      const Context& context) {
  const std::vector<Decision>& rows = decisions.rows;
  const std::vector<Estimate> estimates = estimate_rows(model, checked.batch, decisions, context);
  Result result(classify_verb,
                checked.batch.start_result(model, all_positions(rows.size()), context), context);
  const auto add = [&](const char* name, double Estimate::*member) {
    result.fill(name, [&](size_t i) {
      return rows[i].status == Status::ok ? estimates[i].*member : missing_real;
    });
  };
  add("estimate", &Estimate::value);
  add("low", &Estimate::low);
  add("high", &Estimate::high);
  result.fill("status", [&](size_t i) { return rows[i].status; },
              {"ok", "no_precedent", "ambiguous", "insufficient_data"});
  result.add(
      Column::of_reals("best", result.cells<double>([&](size_t i) { return estimates[i].value; })));
  result.add(proposal_notes(model, checked, rows));
  return result.finish();
}

Table classify(const Model& model, const Table* table, Options& options, Context& context) {
  if (model.of_visits) {
    return answer_by_visit(classify_verb, model, table, BatchOptions::read(options), options,
                           context);
  }
  case_base_of(model, options.verb());
  const auto read = BatchOptions::read(options);
  const bool with_votes = options.flag("votes");
  if (with_votes) require_classes(model, "votes");
  const DecisionRule rule = read_decision(model, &options);
  options.finish(" with this classifier");
  const auto checked = CheckedBatch::read(model, table, read, {false, false}, context);
  const Decisions decisions =
      propose(model, checked.batch, rule, with_votes ? Breakdown::all : Breakdown::none, context);
  if (model.estimator) return estimates_table(model, checked, decisions, context);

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
    const std::vector<std::string>& labels = model.schema.outcomes.labels;
    for (size_t c = 0; c < labels.size(); ++c) {
      result.fill("share_" + labels[c], [&](size_t i) { return decisions.shares[i][c]; });
    }
  }
  return result.finish();
}

}  // namespace

extern const RowsVerb classify_verb{
    {"odx_cbr_classify",
     {"rows", "id", "changed", Option("votes", "false"), "rule", "priors", "thresholds", "costs",
      "floor", "threads"},
     {as_integer("row"), if_given("id"), as_given("class"), as_text("status"), as_given("best"),
      as_real("confidence"), as_text("note"), if_apt(as_real("estimate")), if_apt(as_real("low")),
      if_apt(as_real("high")), on_request(as_real("vote_*")), on_request(as_integer("cases_*")),
      on_request(as_integer("patients")), on_request(as_real("share_*"))}},
    classify};

}  // namespace odx
