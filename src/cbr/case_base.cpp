#include "cbr/case_base.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t calibration_cases = 4096;

void check_classes(const Cases& cases) {
  const size_t count = cases.schema.outcomes.labels.size();
  if (count <= limits::classes) return;
  fail(Fault::limit, "the outcome ", in_quotes(cases.schema.outcome.value_or("")), " has ", count,
       " different values, and the limit is ", limits::classes, ": group them into classes");
}

void note_classes(const Cases& cases, const Precedents& precedents, Context& context) {
  const std::vector<size_t>& sizes = precedents.class_sizes();
  const auto lone = static_cast<size_t>(std::count(sizes.begin(), sizes.end(), 1));
  const std::string outcome = in_quotes(cases.schema.outcome.value_or(""));
  if (*std::max_element(sizes.begin(), sizes.end()) == precedents.size()) {
    context.note(concat("Every case has the same ", outcome, ", so no other can be proposed."));
  } else if (lone > 0) {
    context.note(concat("Only one case stands behind ", counted(lone, "value"), " of ", outcome,
                        "; left out, such a case cannot be classified rightly."));
  }
}

}  // namespace

std::shared_ptr<const CaseBase> CaseBase::fit(const Cases& cases, const CaseOptions& options,
                                              const ScreenOptions& screening,
                                              const CaseBase* frozen, Context& context) {
  check_classes(cases);
  // Refuses a misspelt class now, not at the first query.
  DecisionRule::resolve(options.decision, cases.schema.outcomes, frozen != nullptr);
  const Scaling scaling =
      frozen != nullptr
          ? frozen->precedents_.population().scaling
          : Scaling::fit(cases.schema.features, *cases.rows.values, screening.scale, context);
  auto base = std::make_shared<CaseBase>();
  Precedents& precedents = base->precedents_;
  precedents = Precedents(cases, labelled_rows(cases, context), scaling);
  if (options.drop_outliers) {
    precedents =
        Precedents(cases, without_outliers(cases, precedents, screening, context), scaling);
  }
  note_classes(cases, precedents, context);

  const Grid grid = Grid::of(precedents, context);
  base->kind_ = options.kind;
  base->fences_ = Fences(precedents, context);
  base->class_ranks_ = grid.class_ranks;
  if (frozen != nullptr && frozen->kind_ != options.kind) frozen = nullptr;
  // Pruned cases are no fair sample, and a few more cases are no reason to change the rule.
  const bool keeps_tuning = frozen != nullptr && precedents.size() / 2 < frozen->tuned_on_;
  std::vector<Trial> trials;
  base->classifier_ = options.kind->fit(
      {precedents, base->fences_, grid, options,
       frozen != nullptr ? frozen->classifier_.get() : nullptr, keeps_tuning, trials},
      context);
  base->stakes_ = base->similarity().measure().stakes();
  base->set_least_weight();
  base->tuned_on_ = keeps_tuning ? frozen->tuned_on_ : precedents.size();
  if (keeps_tuning) {
    base->confidence_ = frozen->confidence_;
  } else {
    if (trials.empty()) trials = base->try_cases(grid.sample(calibration_cases), context);
    base->confidence_ = Confidence(std::move(trials), options.kind->has_posteriors);
  }
  return base;
}

void CaseBase::set_least_weight() {
  std::vector<double> observed(precedents_.size());
  for (size_t i = 0; i < observed.size(); ++i) {
    observed[i] = observed_weight(precedents_.values()[i]);
  }
  least_weight_ = quantile(observed, 0.5) / 2 * (1 - tie_tolerance);
}

std::vector<Trial> CaseBase::try_cases(const Positions& cases, const Context& context) const {
  const DecisionRule plain{{}, std::vector<double>(precedents_.class_count()), 0};
  const Rulings rulings = propose_among_cases(Queries::of_training(precedents_.population(), cases),
                                              plain, false, context);
  std::vector<Trial> trials;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Ruling& ruling = rulings.rows[i];
    if (ruling.best == missing_code) continue;
    const bool is_right = static_cast<uint32_t>(ruling.best) == precedents_.classes()[cases[i]];
    trials.push_back({ruling.share, is_right ? 1.0 : 0.0});
  }
  return trials;
}

void CaseBase::save(Writer& writer) const {
  writer(std::string(kind_->name), precedents_.rows(), precedents_.population().scaling, fences_,
         class_ranks_, least_weight_, tuned_on_, confidence_);
  classifier_->save(writer);
}

std::shared_ptr<const CaseBase> CaseBase::load(Reader& reader, const Cases& cases) {
  auto base = std::make_shared<CaseBase>();
  std::string name;
  Positions rows;
  Scaling scaling;
  reader(name, rows, scaling, base->fences_, base->class_ranks_, base->least_weight_,
         base->tuned_on_, base->confidence_);
  for (const ClassifierKind* kind : all_classifiers()) {
    if (name == kind->name) base->kind_ = kind;
  }
  const size_t classes = cases.schema.outcomes.labels.size();
  const auto has_outcome = [&](uint32_t row) {
    return row < cases.rows.outcome.size() && cases.rows.outcome[row] != missing_code;
  };
  reader.require(base->kind_ != nullptr && scaling.suits(cases.schema.features) && !rows.empty() &&
                 classes <= limits::classes && base->class_ranks_.size() == classes &&
                 std::all_of(rows.begin(), rows.end(), has_outcome) &&
                 std::adjacent_find(rows.begin(), rows.end(), std::greater_equal<>()) ==
                     rows.end());
  base->precedents_ = Precedents(cases, std::move(rows), std::move(scaling));
  reader.require(base->fences_.suits(base->precedents_));
  base->classifier_ = base->kind_->load(reader, base->precedents_, base->fences_);
  reader.require(base->similarity().measure().suits(cases.schema.features));
  base->stakes_ = base->similarity().measure().stakes();
  return base;
}

std::vector<double> CaseBase::weights() const {
  std::vector<double> weights;
  for (const FeatureScale& scale : similarity().measure().scaling.features) {
    weights.push_back(scale.weight);
  }
  return weights;
}

std::vector<std::vector<Neighbour>> CaseBase::retrieve(const Queries& queries, size_t k,
                                                       const Context& context) const {
  auto lists = similarity().nearest(precedents_.among_cases(queries), k, context);
  for (size_t i = 0; i < lists.size(); ++i) {
    // With nothing to compare, every case would be at a distance of 0.
    if (observed_weight((*queries.values)[i]) == 0) lists[i].clear();
    for (Neighbour& neighbour : lists[i]) neighbour.row = precedents_.rows()[neighbour.row];
  }
  return lists;
}

}  // namespace odx
