// odx_evaluate: a case base's proposals, or a detector's flags, against what is known to be true.
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "batch/assessment.hpp"
#include "batch/cases.hpp"
#include "cbr/confusion.hpp"
#include "verbs/by_visit.hpp"
#include "verbs/truth.hpp"
#include "verbs/verb.hpp"

namespace odx {

extern const RowsVerb evaluate_verb;

namespace {

// The leading class has the confidence, and the others share the rest as they share the vote. With
// no vote for any of them, they share it as they do the cases.
void fill_chances(const Decision& decision, const double* shares, const std::vector<size_t>& sizes,
                  std::vector<double>& chances) {
  const bool has_best = decision.best != missing_code;
  const bool has_rivals = has_best && shares[decision.best] < 1 - tie_tolerance;
  std::fill(chances.begin(), chances.end(), 0);
  for (size_t c = 0; c < sizes.size(); ++c) {
    if (static_cast<int32_t>(c) == decision.best) continue;
    chances[c] = has_rivals ? shares[c] : static_cast<double>(sizes[c]);
  }
  const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
  const double rest = has_best ? 1 - decision.confidence : 1;
  for (double& chance : chances) chance = total > 0 ? chance * rest / total : 0;
  if (has_best) chances[decision.best] = decision.confidence;
}

void note_unknown(const Confusion& confusion, size_t rows, std::string_view what,
                  Context& context) {
  if (confusion.rows() == 0) fail(Fault::data, "no row has a known ", what, " to compare with");
  if (confusion.rows() == rows) return;
  context.note(concat("Not counted: ", counted(rows - confusion.rows(), "row"), " whose ", what,
                      " is missing."));
}

Table evaluate_proposals(const Model& model, const Table* table, const DecisionRule& rule,
                         Context& context) {
  const Batch batch = Batch::read(model, table, {}, {false, true}, context);
  const Decisions decisions = propose(model, batch, rule, true, context);
  Categories outcomes = model.schema.outcomes;
  const std::vector<std::string>& unseen = batch.rows.unseen_outcomes;
  outcomes.labels.insert(outcomes.labels.end(), unseen.begin(), unseen.end());
  if (!unseen.empty()) {
    context.note(concat("No stored case has the outcomes ", quoted_list(unseen), "."));
  }
  if (table == nullptr && model.case_base->is_pruned()) {
    context.note(
        "This case base was pruned to its hardest cases, so leaving each out understates its "
        "accuracy. Evaluate it on a table of other cases.");
  }
  Confusion confusion(outcomes.labels.size());
  std::vector<double> chances(outcomes.labels.size());
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch.rows.outcome[i] == missing_code) continue;
    const Decision& decision = decisions.rows[i];
    fill_chances(decision, decisions.chances[i], model.case_base->precedents().class_sizes(),
                 chances);
    confusion.add(batch.rows.outcome[i],
                  decision.status == Status::ok ? decision.best : missing_code, chances);
  }
  note_unknown(confusion, batch.size(), "outcome", context);
  Array<int32_t> classes(outcomes.labels.size());
  std::iota(classes.begin(), classes.end(), 0);
  return confusion.table(outcomes.column("class", classes), classes);
}

Table evaluate_flags(const Model& model, const Table* table, const Truth& truth, Context& context) {
  const Array<int32_t> known = truth.flags(model, table);
  const std::vector<Verdict> verdicts =
      judge(model, Batch::read(model, table, {}, {}, context), context);
  Confusion confusion(2);
  const std::vector<double> cleared{1, 0};
  const std::vector<double> flagged{0, 1};
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (known[i] == missing_code) continue;
    const Verdict& verdict = verdicts[i];
    confusion.add(known[i],
                  verdict.is_judged() ? static_cast<int32_t>(verdict.outlier) : missing_code,
                  verdict.outlier ? flagged : cleared);
  }
  note_unknown(confusion, verdicts.size(), "truth", context);
  return confusion.table(Column::of_texts("class", {"outlier", "inlier"}), {1, 0});
}

Table evaluate(const Model& model, const Table* table, Options& options, Context& context) {
  if (const std::optional<Truth> truth = Truth::read(options)) {
    options.finish(R"( with "truth")");
    return Result(evaluate_verb, evaluate_flags(model, table, *truth, context), context).finish();
  }
  if (model.of_visits) {
    return answer_on_visits(evaluate_verb, model, table, {false, true}, options, context);
  }
  case_base_of(model, concat(R"(without "truth", )", options.verb()));
  const DecisionRule rule = read_decision(model, &options);
  options.finish(" with this classifier");
  return Result(evaluate_verb, evaluate_proposals(model, table, rule, context), context).finish();
}

}  // namespace

extern const RowsVerb evaluate_verb{
    {"odx_evaluate",
     {"truth", "positive", "rule", "priors", "thresholds", "costs", "floor", "threads"},
     {as_given("class"), as_integer("tp"), as_integer("fp"), as_integer("tn"), as_integer("fn"),
      as_real("sensitivity"), as_real("specificity"), as_real("accuracy"), as_real("error"),
      as_real("mse"), as_integer("declined"), as_real("overall"), as_real("baseline")}},
    evaluate};

}  // namespace odx
