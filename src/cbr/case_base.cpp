#include "cbr/case_base.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "cbr/giveaways.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {
namespace {

void check_classes(const Cases& cases) {
  const size_t count = cases.schema.outcomes.labels.size();
  if (count <= limits::classes) return;
  fail(Fault::limit, "the outcome ", in_quotes(cases.schema.outcome.value_or("")), " has ", count,
       " different values, and the limit is ", limits::classes,
       ": group them into classes or, if it is a measurement, make it numeric in types");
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
                                              const DetectorOptions& detection,
                                              const CaseBase* frozen, const Pruning* pruning,
                                              Context& context) {
  check_classes(cases);
  // Refuses a misspelt class now, not at the first query.
  const DecisionRule rule =
      DecisionRule::resolve(options.decision, cases.schema.outcomes, frozen != nullptr);
  const Scaling scaling =
      frozen != nullptr
          ? frozen->precedents_.reference().scaling
          : Scaling::fit(cases.schema.features, *cases.rows.values, detection.scale, context);
  auto base = std::make_shared<CaseBase>();
  Precedents& precedents = base->precedents_;
  precedents = Precedents(cases, labelled_rows(cases, context), scaling);
  if (options.drop_outliers) {
    precedents =
        Precedents(cases, without_outliers(cases, precedents, detection, context), scaling);
  }
  note_classes(cases, precedents, context);

  if (frozen != nullptr && frozen->kind_ != options.kind) frozen = nullptr;
  // Pruned cases are no fair sample, and a few more cases are no reason to change the rule.
  const bool keeps_tuning = frozen != nullptr && precedents.size() / 2 < frozen->tuned_on_;
  const Grid grid = Grid::of(precedents, context);
  std::vector<Trial> trials = base->learn(
      options, grid, frozen != nullptr ? &frozen->similarity().measure() : nullptr,
      keeps_tuning ? std::optional(frozen->classifier_->vote_rule()) : std::nullopt, context);
  if (keeps_tuning) {
    base->keep_tuning(*frozen, pruning, context);
  } else {
    base->tune(options, rule, grid, trials, context);
    base->note_unproposed(cases.schema, rule, trials, context);
  }
  if (frozen != nullptr) {
    base->weights_ = frozen->weights_;
  } else {
    base->weigh_features(grid, trials);
    note_giveaways(cases, precedents, grid, {}, context);
  }
  return base;
}

std::vector<Trial> CaseBase::learn(const CaseOptions& options, const Grid& grid,
                                   const CaseMeasure* measure, std::optional<VoteRule> vote,
                                   Context& context) {
  kind_ = options.kind;
  fences_ = Fences(precedents_, context);
  class_ranks_ = grid.class_ranks;
  sample_ = grid.sample(usual_sample);
  std::vector<Trial> trials;
  classifier_ = kind_->fit({precedents_, fences_, grid, options, measure, vote, trials}, context);
  stakes_ = similarity().measure().stakes();
  weights_ = mapped(similarity().measure().scaling.features, &FeatureScale::weight);
  least_weight_ = least_weight(mapped(all_positions(precedents_.size()), [&](uint32_t i) {
    return observed_weight(precedents_.values()[i]);
  }));
  return trials;
}

void CaseBase::save(Writer& writer) const {
  writer(precedents_.rows(), precedents_.reference().scaling, fences_, class_ranks_, sample_,
         least_weight_, weights_, tuned_on_, risks_, chances_, gap_chances_, blind_spots_,
         spare_features_, is_pruned_);
  writer.section({kind_->name, kind_->version}, [&](Writer& to) { classifier_->save(to); });
}

std::shared_ptr<const CaseBase> CaseBase::load(Reader& reader, const Cases& cases) {
  auto base = std::make_shared<CaseBase>();
  Positions rows;
  Scaling scaling;
  reader(rows, scaling, base->fences_, base->class_ranks_, base->sample_, base->least_weight_,
         base->weights_, base->tuned_on_, base->risks_, base->chances_, base->gap_chances_,
         base->blind_spots_, base->spare_features_, base->is_pruned_);
  base->restore_precedents(cases, std::move(rows), std::move(scaling));
  reader.require(base->class_ranks_.size() == base->precedents_.class_count() &&
                 base->fences_.suits(base->precedents_) && base->risks_.suits(base->precedents_) &&
                 base->weights_.size() == base->precedents_.width());
  Positions sample = base->sample_;
  std::sort(sample.begin(), sample.end());
  reader.require(!sample.empty() && sample.back() < base->precedents_.size() &&
                 std::adjacent_find(sample.begin(), sample.end()) == sample.end());
  reader.section(sections_of(all_classifiers()), [&](size_t kind) {
    base->kind_ = all_classifiers()[kind];
    base->classifier_ = base->kind_->load(reader, base->precedents_, base->fences_);
  });
  reader.require(base->similarity().measure().suits(cases.schema.features));
  base->stakes_ = base->similarity().measure().stakes();
  return base;
}

void CaseBase::restore_precedents(const Cases& cases, Positions rows, Scaling scaling) {
  const size_t classes = cases.schema.outcomes.labels.size();
  const auto has_outcome = [&](uint32_t row) {
    return row < cases.rows.outcome.size() && cases.rows.outcome[row] != missing_code;
  };
  require_intact(scaling.suits(cases.schema.features) && !rows.empty() &&
                 classes <= limits::classes && all_of(rows, has_outcome) &&
                 std::adjacent_find(rows.begin(), rows.end(), std::greater_equal<>()) ==
                     rows.end());
  for (const uint32_t j : spare_features_) require_intact(j < cases.schema.features.size());
  for (const GapChances& gap : gap_chances_)
    require_intact(gap.feature < cases.schema.features.size());
  for (const BlindSpot& spot : blind_spots_) {
    require_intact(spot.feature < cases.schema.features.size() && spot.outcome < classes);
  }
  precedents_ = Precedents(cases, std::move(rows), std::move(scaling));
}

std::vector<std::vector<Neighbour>> CaseBase::retrieve(const Queries& queries, size_t k,
                                                       const Context& context) const {
  std::vector<std::vector<Neighbour>> lists(queries.size());
  const Queries asked = precedents_.among_cases(queries);
  const Index& index = similarity().index(context);
  const auto visit = [&](size_t i, const Neighbourhood& found, size_t) {
    // With nothing to compare, every case would be at a distance of 0.
    if (observed_weight((*queries.values)[i]) == 0) return;
    lists[i] = list_rows(index, found, asked.exclusions[i], k);
    for (Neighbour& neighbour : lists[i]) neighbour.row = precedents_.rows()[neighbour.row];
  };
  similarity().search(asked, {Reach::Kind::rows, k}, context, visit);
  return lists;
}

}  // namespace odx
