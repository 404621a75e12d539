#include "cbr/risk_scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/quantiles.hpp"
#include "regression/least_squares.hpp"

namespace odx {
namespace {

// These bound the cost.
constexpr size_t most_scores = 12;
constexpr size_t most_risk_cells = 600'000;
constexpr size_t most_risk_cases = 20'000;
constexpr size_t most_risk_categories = 32;
constexpr size_t most_sweeps = 30;

// A number has orthogonal polynomials in its normal score, and a category an indicator. The terms
// of one degree share a prior; categories have degree 0.
constexpr size_t highest_degree = 3;

struct RiskTerm {
  size_t curve = 0;
  size_t degree = 0;
  std::vector<double> heights;  // by knot or category
  std::vector<double> cells;    // by sampled case; their mean is 0, which a gap also has
  double largest = 0;           // of the cells, in size
};

// Centres the term, and makes a polynomial orthogonal to the curve's earlier ones and of unit
// variance. Passes over a term of which nothing is left.
void add_term(RiskTerm term, const std::vector<int32_t>& positions, std::vector<RiskTerm>& terms) {
  const int32_t steps = term.degree == 0 ? 1 : Grid::steps;
  double seen = 0;
  for (const int32_t at : positions) {
    const double along = static_cast<double>(at % steps) / steps;
    const double* below = &term.heights[std::max(at, 0) / steps];
    term.cells.push_back(at < 0 ? 0 : below[0] + (along > 0 ? along * (below[1] - below[0]) : 0));
    seen += at < 0 ? 0 : 1;
  }
  const size_t size = positions.size();
  const double mean = sum_of(term.cells) / std::max(seen, 1.0);
  for (double& height : term.heights) height -= mean;
  for (size_t i = 0; i < size; ++i) term.cells[i] -= positions[i] < 0 ? 0 : mean;
  for (const RiskTerm& lower : terms) {
    if (lower.curve != term.curve || term.degree == 0) continue;
    const double overlap = dot_product(lower.cells.data(), term.cells.data(), size) / seen;
    for (size_t i = 0; i < size; ++i) term.cells[i] -= overlap * lower.cells[i];
    for (size_t b = 0; b < term.heights.size(); ++b) term.heights[b] -= overlap * lower.heights[b];
  }
  const double squares = dot_product(term.cells.data(), term.cells.data(), size);
  if (squares < 1e-6) return;
  const double unit = term.degree == 0 ? 1 : std::sqrt(squares / seen);
  for (double& height : term.heights) height /= unit;
  for (double& cell : term.cells) term.largest = std::max(term.largest, std::abs(cell /= unit));
  terms.push_back(std::move(term));
}

// The commonest first, and then by their first case, so that their labels do not matter.
Positions common_categories(const std::vector<int32_t>& codes, size_t count) {
  std::vector<size_t> sizes(count);
  Positions found;
  for (const int32_t code : codes) {
    if (code >= 0 && sizes[code]++ == 0) found.push_back(code);
  }
  std::stable_sort(found.begin(), found.end(),
                   [&](uint32_t a, uint32_t b) { return sizes[a] > sizes[b]; });
  found.resize(std::min(found.size(), most_risk_categories));
  return found;
}

std::vector<RiskTerm> risk_terms(const Precedents& precedents, const Grid& grid,
                                 const Positions& sample) {
  std::vector<RiskTerm> terms;
  for (size_t curve = 0; curve < precedents.named_order().size(); ++curve) {
    const uint32_t j = precedents.named_order()[curve];
    const std::vector<int32_t> positions =
        mapped(sample, [&](uint32_t i) { return grid.position(j, precedents.values()[i][j]); });
    if (const size_t count = precedents.category_count(j); count > 0) {
      for (const uint32_t code : common_categories(positions, count)) {
        RiskTerm term{curve, 0, std::vector<double>(count), {}};
        term.heights[code] = 1;
        add_term(std::move(term), positions, terms);
      }
    }
    for (size_t degree = 1; degree <= highest_degree && degree < grid.knots[j].size(); ++degree) {
      // The bends are in a bounded score, so that a few extreme cases do not set them.
      const auto power = [&](double z) {
        return degree == 1 ? z : std::pow(z / std::sqrt(4 + z * z), degree);
      };
      add_term({curve, degree, mapped(grid.normal_scores[j], power), {}}, positions, terms);
    }
  }
  return terms;
}

// Logistic regression by coordinate descent. Each coefficient has a Student's t prior, so that one
// deciding column is not shrunk like the many faint ones. The priors' scales are learned with them
// (MacKay, 1992).
class RiskFit {
 public:
  // By sampled case: `is_used` is 1 or 0, and so is `has_outcome`.
  RiskFit(const std::vector<RiskTerm>& terms, std::vector<double> has_outcome,
          std::vector<double> is_used)
      : terms_(terms),
        has_outcome_(std::move(has_outcome)),
        is_used_(std::move(is_used)),
        slopes_(terms.size()),
        doubts_(terms.size()) {
    const size_t size = is_used_.size();
    const double events = dot_product(has_outcome_.data(), is_used_.data(), size);
    logits_.assign(size, std::log((events + 0.5) / (sum_of(is_used_) - events + 0.5)));
    weights_ = residuals_ = std::vector<double>(size);
    for (size_t sweep = 0; sweep < most_sweeps; ++sweep) {
      if (improve() < 0.01) break;
    }
  }
  const std::vector<double>& slopes() const { return slopes_; }
  double intercept() const { return intercept_; }  // less the log odds of the outcome

 private:
  void linearise() {
    for (size_t i = 0; i < logits_.size(); ++i) {
      const double chance = 1 / (1 + std::exp(-logits_[i]));
      weights_[i] = is_used_[i] * (chance * (1 - chance) + 1e-9);
      residuals_[i] = is_used_[i] * (has_outcome_[i] - chance);
    }
    total_weight_ = sum_of(weights_) + 1e-9;
    const double shift = std::clamp(sum_of(residuals_) / total_weight_, -1.0, 1.0);
    move(logits_, 0, shift);
    drift_ = 0;
  }

  void move(const std::vector<double>& cells, double step, double shift) {
    intercept_ += shift;
    for (size_t i = 0; i < logits_.size(); ++i) {
      const double change = step * cells[i] + shift;
      logits_[i] += change;
      residuals_[i] -= weights_[i] * change;
    }
  }

  // One sweep. Returns about how much the log-likelihood gained.
  double improve() {
    constexpr double freedom = 3;
    constexpr double trusted_change = 2;  // of a logit, before the quadratic is renewed
    std::array<double, highest_degree + 1> squares{};
    std::array<double, highest_degree + 1> determined{};
    double gain = 0;
    linearise();
    for (size_t t = 0; t < terms_.size(); ++t) {
      const RiskTerm& term = terms_[t];
      if (drift_ > trusted_change) linearise();
      double sum = 0;
      double information = 0;
      double pull = 0;
      for (size_t i = 0; i < logits_.size(); ++i) {
        const double weighted = weights_[i] * term.cells[i];
        sum += weighted;
        information += weighted * term.cells[i];
        pull += residuals_[i] * term.cells[i];
      }
      const double centre = sum / total_weight_;
      information = std::max(information - centre * sum, 0.0);
      double& slope = slopes_[t];
      const double variance = variances_[term.degree];
      const double precision = (freedom + 1) / (freedom * variance + slope * slope + doubts_[t]);
      doubts_[t] = 1 / (information + precision);
      const double longest = trusted_change / term.largest;
      const double step = std::clamp((pull - precision * slope) * doubts_[t], -longest, longest);
      move(term.cells, step, -step * centre);
      slope += step;
      drift_ += std::abs(step) * term.largest;
      gain += step * step / doubts_[t] / 2;
      squares[term.degree] += precision * variance * slope * slope;
      determined[term.degree] += information * doubts_[t];
    }
    for (size_t d = 0; d <= highest_degree; ++d) {
      variances_[d] = (squares[d] + first_variances[d]) / (determined[d] + 1);
    }
    return gain;
  }

  static constexpr std::array<double, highest_degree + 1> first_variances{0.1, 0.1, 0.01, 0.003};
  const std::vector<RiskTerm>& terms_;
  std::vector<double> has_outcome_, is_used_;
  std::vector<double> slopes_;
  std::vector<double> doubts_;  // their posterior variances
  std::array<double, highest_degree + 1> variances_ = first_variances;
  double intercept_ = 0;
  std::vector<double> logits_, weights_, residuals_;
  double total_weight_ = 0;
  double drift_ = 0;
};

}  // namespace

HeldOutRisks HeldOutRisks::fit(const Precedents& precedents, const Grid& grid,
                               const Context& context) {
  RiskScores blank;
  Positions& outcomes = blank.outcomes_;
  outcomes = precedents.rare_classes();
  if (outcomes.empty()) return {};
  std::sort(outcomes.begin(), outcomes.end(),
            [&](uint32_t a, uint32_t b) { return grid.class_ranks[a] < grid.class_ranks[b]; });
  outcomes.resize(std::min(outcomes.size(), most_scores));
  const size_t scores = outcomes.size();
  blank.intercepts_.resize(scores);
  for (const uint32_t j : precedents.named_order()) {
    const size_t heights = std::max(grid.knots[j].size(), precedents.category_count(j));
    blank.curves_.push_back({j, grid.knots[j], Matrix(heights, scores, 0)});
  }

  const Positions sample = grid.sample_with_rare(
      precedents, std::clamp(most_risk_cells / blank.curves_.size(), size_t{500}, most_risk_cases));
  const std::vector<RiskTerm> terms = risk_terms(precedents, grid, sample);
  Positions fold_of = grid.folds(precedents);
  std::vector<RiskScores> by_fold(Grid::fold_count, blank);
  const auto fit_one = [&](size_t job, size_t, size_t) {
    const size_t fold = job / scores;
    const size_t score = job % scores;
    const RiskFit fitted(
        terms,
        mapped(sample,
               [&](uint32_t i) { return precedents.classes()[i] == outcomes[score] ? 1.0 : 0.0; }),
        mapped(sample, [&](uint32_t i) { return fold_of[i] == fold ? 0.0 : 1.0; }));
    by_fold[fold].intercepts_[score] = fitted.intercept();
    for (size_t t = 0; t < terms.size(); ++t) {
      Matrix& heights = by_fold[fold].curves_[terms[t].curve].heights;
      for (size_t b = 0; b < heights.rows(); ++b) {
        heights[b][score] += fitted.slopes()[t] * terms[t].heights[b];
      }
    }
  };
  parallel_for(context, "scoring risks", Grid::fold_count * scores, 1, fit_one);
  return {std::move(by_fold), std::move(fold_of)};
}

void HeldOutRisks::score(const Precedents& precedents, std::vector<Trial>& trials,
                         std::optional<size_t> blanked) const {
  if (by_fold.empty()) return;
  std::vector<double> row(precedents.width());
  for (Trial& trial : trials) {
    std::copy_n(precedents.values()[trial.of_case], row.size(), row.begin());
    if (blanked) row[*blanked] = missing_real;
    trial.risks.assign(precedents.class_count(), 0);
    by_fold[fold_of[trial.of_case]].add(row.data(), trial.risks.data());
  }
}

RiskScores RiskScores::mean_of(const std::vector<RiskScores>& parts) {
  if (parts.empty()) return {};
  RiskScores mean = parts.front();
  const auto mean_at = [&](const auto& figure) {
    return sum_of(mapped(parts, figure)) / static_cast<double>(parts.size());
  };
  for (size_t score = 0; score < mean.outcomes_.size(); ++score) {
    mean.intercepts_[score] =
        mean_at([&](const RiskScores& part) { return part.intercepts_[score]; });
    for (size_t curve = 0; curve < mean.curves_.size(); ++curve) {
      Matrix& heights = mean.curves_[curve].heights;
      for (size_t b = 0; b < heights.rows(); ++b) {
        heights[b][score] =
            mean_at([&](const RiskScores& part) { return part.curves_[curve].heights[b][score]; });
      }
    }
  }
  return mean;
}

std::vector<double> RiskScores::contrast(const double* row, size_t width, size_t best,
                                         size_t rival) const {
  std::vector<double> parts(width);
  size_t classes = std::max(best, rival) + 1;
  for (const uint32_t c : outcomes_) classes = std::max<size_t>(classes, c + 1);
  std::vector<double> risks(classes);
  for (const RiskCurve& curve : curves_) {
    risks[best] = risks[rival] = 0;
    add(curve, row[curve.feature], risks.data());
    parts[curve.feature] = risks[best] - risks[rival];
  }
  return parts;
}

void RiskScores::add(const double* row, double* risks) const {
  for (size_t score = 0; score < outcomes_.size(); ++score) {
    risks[outcomes_[score]] += intercepts_[score];
  }
  for (const RiskCurve& curve : curves_) add(curve, row[curve.feature], risks);
}

// A curve is level beyond its knots.
void RiskScores::add(const RiskCurve& curve, double value, double* risks) const {
  const std::vector<double>& knots = curve.knots;
  if (is_missing(value)) return;
  if (knots.empty() && !(value >= 0 && value < static_cast<double>(curve.heights.rows()))) return;
  const size_t below = knots.empty() ? static_cast<size_t>(value)
                                     : std::max<size_t>(count_below(knots, value), 1) - 1;
  const size_t above = below + 1 < knots.size() ? below + 1 : below;
  const double along =
      above == below ? 0 : std::max(0.0, (value - knots[below]) / (knots[above] - knots[below]));
  for (size_t score = 0; score < outcomes_.size(); ++score) {
    risks[outcomes_[score]] +=
        (1 - along) * curve.heights[below][score] + along * curve.heights[above][score];
  }
}

std::vector<double> RiskScores::importance(const Precedents& precedents,
                                           const Positions& cases) const {
  std::vector<double> squares(precedents.width());
  std::vector<double> risks(precedents.class_count());
  for (const RiskCurve& curve : curves_) {
    for (const uint32_t i : cases) {
      add(curve, precedents.values()[i][curve.feature], risks.data());
      for (const uint32_t c : outcomes_) {
        squares[curve.feature] += risks[c] * risks[c] / static_cast<double>(cases.size());
        risks[c] = 0;
      }
    }
  }
  return squares;
}

bool RiskScores::suits(const Precedents& precedents) const {
  const auto is_moderate = [](double value) { return std::abs(value) <= 1e50; };
  const auto is_finite = [](double value) { return std::abs(value) <= largest_coordinate; };
  const auto is_sound = [&](const RiskCurve& curve) {
    const std::vector<double>& knots = curve.knots;
    bool holds =
        curve.feature < precedents.width() && curve.heights.columns() == outcomes_.size() &&
        (knots.empty() || knots.size() == curve.heights.rows()) && all_of(knots, is_finite) &&
        std::adjacent_find(knots.begin(), knots.end(), std::greater_equal<>()) == knots.end();
    for (size_t b = 0; holds && b < curve.heights.rows(); ++b) {
      holds = std::all_of(curve.heights[b], curve.heights[b] + outcomes_.size(), is_moderate);
    }
    return holds;
  };
  return intercepts_.size() == outcomes_.size() && all_of(intercepts_, is_moderate) &&
         (curves_.empty() || !outcomes_.empty()) &&
         all_of(outcomes_, [&](uint32_t c) { return c < precedents.class_count(); }) &&
         all_of(curves_, is_sound);
}

}  // namespace odx
