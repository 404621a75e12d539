#include "cbr/estimates/estimator.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "cbr/estimates/far_outcomes.hpp"
#include "cbr/giveaways.hpp"

namespace odx {
namespace {

constexpr double tail_share = (1 - interval_level) / 2;
constexpr size_t effect_folds = 5;

void require_distance(const Cases& cases, const CaseOptions& options) {
  std::string option;
  if (options.drop_outliers) option = "drop_outliers";
  if (!options.decision.costs.empty()) option = "costs";
  if (options.kind != &distance_classifier)
    option = concat("classifier ", in_quotes(options.kind->name));
  if (option.empty()) return;
  fail(Fault::option, option, " needs classes, but the outcome ",
       in_quotes(cases.schema.outcome.value_or("")),
       " is a measurement: leave that option out, or make the outcome categorical in types");
}

}  // namespace

std::shared_ptr<const Estimator> Estimator::fit(const Cases& cases, const Measurement& measurement,
                                                const CaseOptions& options,
                                                const DetectorOptions& detection,
                                                const CaseBase* frozen, bool finds_codes,
                                                Context& context) {
  require_distance(cases, options);
  const GradedCases graded = measurement.graded(cases);
  const Cases by_grade{graded.schema, graded.rows, cases.patients};
  labelled_rows(by_grade, context);  // for its notes
  auto fitted = std::make_shared<Estimator>();
  fitted->measurement_ = measurement;
  fitted->fit_grades(cases, options, detection, frozen, context);
  if (finds_codes) {
    const std::vector<double> codes =
        stray_codes(cases.schema, *fitted->base_, fitted->outcomes_, context);
    if (!codes.empty()) {
      fitted->measurement_.leave_out(codes);
      // A frozen distance was learned for the grades as they are.
      if (frozen == nullptr) fitted->measurement_.grade_again(cases);
      fitted->fit_grades(cases, options, detection, frozen, context);
    }
  }
  fitted->outcomes_ = drawn_in(cases.schema, *fitted->base_, fitted->outcomes_, context);
  fitted->find_range();
  const Grid grid = Grid::of(fitted->base_->precedents(), context);
  if (frozen == nullptr)
    note_giveaways(cases, fitted->base_->precedents(), grid, fitted->outcomes_, context);
  fitted->learn_effects(grid, context);
  fitted->calibrate(grid.sample(usual_sample), options.k, context);
  return fitted;
}

void Estimator::fit_grades(const Cases& cases, const CaseOptions& options,
                           const DetectorOptions& detection, const CaseBase* frozen,
                           const Context& context) {
  const GradedCases graded = measurement_.graded(cases);
  // The notes of this fit would speak of classes that the user never gave.
  Context quiet = context;
  base_ = CaseBase::fit({graded.schema, graded.rows, cases.patients}, options, detection, frozen,
                        nullptr, quiet);
  outcomes_ = take(measurement_.read(cases.schema, cases.rows), base_->precedents().rows());
}

void Estimator::find_range() {
  least_ = *std::min_element(outcomes_.begin(), outcomes_.end());
  most_ = *std::max_element(outcomes_.begin(), outcomes_.end());
  const auto is_piled = [&](double end) {
    return static_cast<double>(std::count(outcomes_.begin(), outcomes_.end(), end)) >
           std::max(1.0, tail_share * static_cast<double>(outcomes_.size()));
  };
  has_floor_ = is_piled(least_);
  has_ceiling_ = is_piled(most_);
}

void Estimator::learn_effects(const Grid& grid, const Context& context) {
  const Precedents& precedents = base_->precedents();
  shapes_ = effect_shapes(precedents, grid);
  std::unordered_map<int64_t, uint8_t> of_patient;
  folds_.resize(precedents.size());
  for (const uint32_t i : grid.order) {
    const auto next = static_cast<uint8_t>(of_patient.size() % effect_folds);
    folds_[i] = of_patient.emplace(precedents.reference().unit(i), next).first->second;
  }
  constexpr size_t most_cells = 2'000'000;
  const Positions sample =
      grid.sample(std::clamp<size_t>(most_cells / (shapes_.size() + 1), 1000, 50'000));
  effects_.resize(effect_folds + 1);
  parallel_each(context, "adapting outcomes", effects_.size(), 1, [&](size_t fold, size_t) {
    const Positions others = filtered(sample, [&](uint32_t i) { return folds_[i] != fold; });
    effects_[fold] =
        fit_effects(precedents, grid, shapes_, outcomes_, others.empty() ? sample : others);
  });
}

// Split conformal intervals (Lei and others, 2018), each end by itself, since outcomes are skewed.
void Estimator::calibrate(const Positions& sample, std::optional<size_t> given_k,
                          const Context& context) {
  const Queries queries = Queries::of_training(base_->precedents().reference(), sample);
  std::vector<Adapted> chosen;
  double least_squares = HUGE_VAL;
  for (const size_t k : given_k ? std::vector{*given_k} : std::vector<size_t>{32, 12, 5}) {
    std::vector<Adapted> trials = adapt(queries, k, context, nullptr);
    double misses = 0;
    double products = 0;
    double surpluses = 0;
    for (size_t i = 0; i < sample.size(); ++i) {
      if (is_missing(trials[i].expected)) continue;
      const double miss = outcomes_[sample[i]] - trials[i].expected;
      misses += miss * miss;
      products += miss * trials[i].surplus;
      surpluses += trials[i].surplus * trials[i].surplus;
    }
    const double trust = surpluses > 0 ? std::clamp(products / surpluses, 0.0, 1.0) : 0;
    const double squares = misses - trust * (2 * products - trust * surpluses);
    if (!chosen.empty() && squares >= least_squares) continue;
    least_squares = squares;
    chosen = std::move(trials);
    k_ = k;
    trust_ = trust;
  }
  const Positions tried =
      positions_where(sample.size(), [&](size_t i) { return !is_missing(chosen[i].expected); });
  const auto miss = [&](uint32_t i) { return outcomes_[sample[i]] - value_of(chosen[i]); };
  for (const uint32_t i : tried) {
    usual_scatter_ += std::abs(miss(i)) / static_cast<double>(tried.size());
  }
  double rises = 0;
  double runs = 0;
  for (const uint32_t i : tried) {
    const double run = value_of(chosen[i]) - effects_.back().mean;
    rises += run * (std::abs(miss(i)) - usual_scatter_);
    runs += run * run;
  }
  scatter_slope_ = runs > 0 ? rises / runs : 0;
  std::vector<double> scores = mapped(tried, [&](uint32_t i) {
    const double width = width_of(chosen[i]);
    return width > 0 ? miss(i) / width : 0;
  });
  sort_values(scores);
  // With too few trials to tell where an end lies, it is that of all the outcomes.
  const auto outside = static_cast<size_t>(
      static_cast<double>(scores.size() + 1) * (1 - interval_level) / 2 + tie_tolerance);
  below_ = outside == 0 ? -HUGE_VAL : std::min(scores[outside - 1], 0.0);
  above_ = outside == 0 ? HUGE_VAL : std::max(scores[scores.size() - outside], 0.0);
}

std::vector<Estimator::Adapted> Estimator::adapt(const Queries& queries, size_t k,
                                                 const Context& context, Matrix* parts) const {
  const Precedents& precedents = base_->precedents();
  const Index& index = base_->similarity().index(context);
  std::vector<Adapted> answers(queries.size());
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t) {
    const double* row = (*queries.values)[query];
    const auto is_gap = [&](const EffectShape& shape) { return is_missing(row[shape.feature]); };
    if (found.size == 0 || all_of(shapes_, is_gap)) return;
    Positions own;
    precedents.excluded(queries.exclusions[query], own);
    const Effects& effects = own.empty() ? effects_.back() : effects_[folds_[own.front()]];
    const auto shares = shares_of_cases(index, found, queries.exclusions[query], k);
    std::vector<double> residuals =
        mapped(shares, [&](const auto& each) { return outcomes_[each.first] - effects.mean; });
    Adapted& answer = answers[query];
    answer.expected = effects.mean;
    for (size_t a = 0; a < shapes_.size(); ++a) {
      const EffectShape& shape = shapes_[a];
      double mean = 0;
      double squares = 0;
      for (size_t n = 0; n < shares.size(); ++n) {
        const double cell = precedents.values()[shares[n].first][shape.feature];
        const double height = shape.locate(cell).height(effects.heights[a]);
        residuals[n] -= height;
        mean += shares[n].second * height;
        squares += shares[n].second * height * height;
      }
      // What a row does not tell is taken from its precedents.
      const Footing at = shape.locate(row[shape.feature]);
      const bool is_told = at.slot != shape.gap_slot;
      const bool has_height = is_told || (shape.knows_gaps && is_gap(shape));
      const double part = has_height ? at.height(effects.heights[a]) : mean;
      answer.expected += part;
      if (!is_told) answer.unknown += std::max(squares - mean * mean, 0.0);
      if (parts != nullptr && has_height) (*parts)[query][shape.feature] = part;
    }
    for (size_t n = 0; n < shares.size(); ++n) {
      answer.surplus += shares[n].second * residuals[n];
      answer.scatter += shares[n].second * std::abs(residuals[n]);
      if (outcomes_[shares[n].first] == least_) answer.at_least += shares[n].second;
      if (outcomes_[shares[n].first] == most_) answer.at_most += shares[n].second;
    }
  };
  base_->similarity().search(queries, {Reach::Kind::rows, k}, context, visit);
  return answers;
}

double Estimator::value_of(const Adapted& adapted) const {
  return std::clamp(adapted.expected + trust_ * adapted.surplus, least_, most_);
}

// A mean absolute error. The precedents' own scatter borrows some cases' worth of the one
// that is usual for such an estimate, since costs and stays scatter more where they are high.
double Estimator::width_of(const Adapted& adapted) const {
  constexpr double borrowed = 8;
  constexpr double of_a_normal_variance = 0.6366;  // 2 / pi
  const auto k = static_cast<double>(k_);
  const double rise = scatter_slope_ * (value_of(adapted) - effects_.back().mean);
  const double usual = std::max(usual_scatter_ + rise, usual_scatter_ / 4);
  const double scatter = (k * adapted.scatter + borrowed * usual) / (k + borrowed);
  return std::sqrt(scatter * scatter + of_a_normal_variance * adapted.unknown);
}

std::vector<Estimate> Estimator::estimate(const Queries& queries, const Context& context,
                                          Matrix* parts) const {
  if (parts != nullptr) *parts = Matrix(queries.size(), base_->precedents().width(), 0);
  const Queries asked = base_->precedents().among_cases(queries);
  return mapped(adapt(asked, k_, context, parts), [&](const Adapted& adapted) {
    if (is_missing(adapted.expected)) return Estimate{};
    const double value = value_of(adapted);
    const double width = width_of(adapted);
    // An end of the range that holds more than a tail's share, as a cost of 0 may, is that tail's
    // quantile. No multiple of the scatter would find it.
    const bool is_floored = has_floor_ && adapted.at_least > tail_share;
    const bool is_capped = has_ceiling_ && adapted.at_most > tail_share;
    return Estimate{value, is_floored ? least_ : std::fmax(value + below_ * width, least_),
                    is_capped ? most_ : std::fmin(value + above_ * width, most_)};
  });
}

void Estimator::save(Writer& writer) const {
  writer(measurement_, outcomes_, shapes_, effects_, folds_, k_, trust_, usual_scatter_,
         scatter_slope_, below_, above_);
  base_->save(writer);
}

std::shared_ptr<const Estimator> Estimator::load(Reader& reader, const Cases& cases) {
  auto loaded = std::make_shared<Estimator>();
  Estimator& self = *loaded;
  reader(self.measurement_, self.outcomes_, self.shapes_, self.effects_, self.folds_, self.k_,
         self.trust_, self.usual_scatter_, self.scatter_slope_, self.below_, self.above_);
  const GradedCases graded = self.measurement_.graded(cases);
  self.base_ = CaseBase::load(reader, {graded.schema, graded.rows, cases.patients});
  const Precedents& precedents = self.base_->precedents();
  reader.require(
      self.outcomes_.size() == precedents.size() && std::isfinite(self.scatter_slope_) &&
      all_of(self.outcomes_, [](double outcome) { return std::isfinite(outcome); }) &&
      self.k_ >= 1 && self.k_ <= limits::k && self.trust_ >= 0 && self.trust_ <= 1 &&
      self.usual_scatter_ >= 0 && self.below_ <= 0 && self.above_ >= 0 &&
      self.effects_.size() == effect_folds + 1 && self.folds_.size() == precedents.size() &&
      all_of(self.folds_, [](uint8_t fold) { return fold < effect_folds; }) &&
      all_of(self.effects_, [&](const Effects& each) { return each.suits(self.shapes_); }) &&
      all_of(self.shapes_,
             [&](const EffectShape& shape) { return shape.feature < precedents.width(); }));
  self.find_range();
  return loaded;
}

}  // namespace odx
