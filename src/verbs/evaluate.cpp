// odx_evaluate: a case base's proposals, or a detector's flags, against what is known to be true.
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "batch/assessment.hpp"
#include "batch/cases.hpp"
#include "batch/estimates.hpp"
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

void note_unknown(size_t known, size_t rows, std::string_view what, Context& context) {
  if (known == 0) fail(Fault::data, "no row has a known ", what, " to compare with");
  if (known == rows) return;
  context.note(
      concat("Not counted: ", counted(rows - known, "row"), " whose ", what, " is missing."));
}

Table evaluate_proposals(const Model& model, const Table* table, const DecisionRule& rule,
                         Context& context) {
  const Batch batch = Batch::read(model, table, {}, {false, true}, context);
  const Decisions decisions = propose(model, batch, rule, Breakdown::chances, context);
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
  std::vector<double> votes(outcomes.labels.size(), missing_real);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch.rows.outcome[i] == missing_code) continue;
    const Decision& decision = decisions.rows[i];
    fill_chances(decision, decisions.chances[i], model.case_base->precedents().class_sizes(),
                 chances);
    confusion.add(batch.rows.outcome[i],
                  decision.status == Status::ok ? decision.best : missing_code, chances);
    std::copy_n(decisions.chances[i], decisions.chances.columns(), votes.begin());
    confusion.rank(batch.rows.outcome[i], votes);
  }
  note_unknown(confusion.rows(), batch.size(), "outcome", context);
  Array<int32_t> classes(outcomes.labels.size());
  std::iota(classes.begin(), classes.end(), 0);
  return confusion.table(outcomes.column("class", classes), classes);
}

// Over the rows that get an estimate. `baseline` is the RMSE of always naming their mean.
Table evaluate_estimates(const Model& model, const Table* table, const DecisionRule& rule,
                         Context& context) {
  const Batch batch = Batch::read(model, table, {}, {false, true}, context);
  const Decisions decisions = propose(model, batch, rule, Breakdown::none, context);
  const std::vector<Estimate> estimates = estimate_rows(model, batch, decisions, context);
  const std::vector<double> truths = model.estimator->measurement().read(model.schema, batch.rows);
  const Positions known =
      positions_where(truths.size(), [&](size_t i) { return !is_missing(truths[i]); });
  note_unknown(known.size(), batch.size(), "outcome", context);
  const Positions judged =
      filtered(known, [&](uint32_t i) { return decisions.rows[i].status == Status::ok; });
  const auto mean_of = [&](const auto& term) {
    return sum_of(mapped(judged, term)) / static_cast<double>(judged.size());
  };
  const auto miss = [&](uint32_t i) { return truths[i] - estimates[i].value; };
  const double mean = mean_of([&](uint32_t i) { return truths[i]; });
  Table result{1, {}, {}};
  const auto add = [&](const char* name, double value) {
    result.add(Column::of_reals(name, {value}));
  };
  add("rmse", std::sqrt(mean_of([&](uint32_t i) { return miss(i) * miss(i); })));
  add("mae", mean_of([&](uint32_t i) { return std::abs(miss(i)); }));
  add("coverage", mean_of([&](uint32_t i) {
        return truths[i] >= estimates[i].low && truths[i] <= estimates[i].high ? 1.0 : 0.0;
      }));
  result.add(Column::of_integers("declined", {static_cast<int64_t>(known.size() - judged.size())}));
  add("baseline", std::sqrt(mean_of([&](uint32_t i) { return std::pow(truths[i] - mean, 2); })));
  return result;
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
    const double p_value = verdict.is_judged() ? verdict.p_value : missing_real;
    confusion.rank(known[i], {p_value, -p_value});
  }
  note_unknown(confusion.rows(), verdicts.size(), "truth", context);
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
  const auto evaluate_cases = model.estimator ? evaluate_estimates : evaluate_proposals;
  return Result(evaluate_verb, evaluate_cases(model, table, rule, context), context).finish();
}

}  // namespace

extern const RowsVerb evaluate_verb{
    {"odx_evaluate",
     {"truth", "positive", "rule", "priors", "thresholds", "costs", "floor", "threads"},
     {as_given("class"), as_integer("tp"), as_integer("fp"), as_integer("tn"), as_integer("fn"),
      as_real("sensitivity"), as_real("specificity"), as_real("accuracy"), as_real("error"),
      as_real("mse"), as_integer("declined"), as_real("overall"), as_real("baseline"),
      as_real("ppv"), as_real("npv"), as_real("auc"), if_apt(as_real("rmse")),
      if_apt(as_real("mae")), if_apt(as_real("coverage"))}},
    evaluate};

}  // namespace odx
