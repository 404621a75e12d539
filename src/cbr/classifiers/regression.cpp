// Least squares on the class indicators, refitted without the cases whose Cook's distance is above
// 1 (Szczepaniak and Duraj, 2018). A missing cell counts as its column's mean.
#include <algorithm>

#include "base/error.hpp"
#include "base/linalg.hpp"
#include "cbr/classifiers/classifier.hpp"
#include "regression/least_squares.hpp"

namespace odx {
namespace {

// A case of this leverage alone decides a parameter.
constexpr double full_leverage = 1 - 1e-9;

LeastSquares fit_indicators(const Precedents& precedents, const Positions& cases,
                            const Context& context) {
  std::vector<Positions> categories;
  for (size_t j = 0; j < precedents.width(); ++j)
    categories.push_back(all_positions(precedents.category_count(j)));
  const auto respond = [&](uint32_t i, double* indicators) {
    std::fill_n(indicators, precedents.class_count(), 0);
    indicators[precedents.classes()[i]] = 1;
  };
  LeastSquares fit = LeastSquares::fit(
      Design::of(precedents.values(), cases, precedents.named_order(), categories),
      precedents.values(), cases, precedents.class_count(), respond, context);
  if (fit.rank() >= cases.size()) {
    fail(Fault::data, "the regression has as many parameters as there are cases (", cases.size(),
         R"(): name fewer features, or use classifier "distance" or "bayes")");
  }
  return fit;
}

// Calls `visit` with each case's position in `cases`, its leverage and its basis.
void for_each_basis(const Precedents& precedents, const LeastSquares& fit, const Positions& cases,
                    const Context& context,
                    const std::function<void(size_t, double, const double*)>& visit) {
  parallel_for(context, "measuring leverage", cases.size(), 2048, [&](size_t i, size_t to, size_t) {
    std::vector<double> basis(fit.rank());
    for (; i < to; ++i)
      visit(i, fit.basis(precedents.values()[cases[i]], basis.data()), basis.data());
  });
}

// The cases whose Cook's distance is at most 1 for every indicator. No class is emptied.
Positions uninfluential(const Precedents& precedents, const Fences& fences, const LeastSquares& fit,
                        const Context& context) {
  const Positions all = all_positions(precedents.size());
  std::vector<double> squares;  // of each indicator's residuals
  for (size_t c = 0; c < precedents.class_count(); ++c) {
    const double explained = dot_product(fit.effects[c], fit.effects[c], fit.rank());
    squares.push_back(std::max(static_cast<double>(precedents.class_sizes()[c]) - explained, 1e-9));
  }
  std::vector<uint8_t> sways(all.size());
  for_each_basis(precedents, fit, all, context, [&](size_t i, double h, const double* basis) {
    if (h >= full_leverage) {
      // Past reckoning for a wild number, and undefined for the only case of a category.
      sways[i] = fences.has_gross_cell(precedents, i) ? 1 : 0;
      return;
    }
    for (size_t c = 0; c < squares.size(); ++c) {
      const double residual = (precedents.classes()[i] == c ? 1 : 0) - fit.fitted(basis, c);
      if (cooks_distance(residual, h, squares[c], all.size(), fit.rank()) > 1) sways[i] = 1;
    }
  });
  std::vector<size_t> steady(precedents.class_count());
  for (const uint32_t i : all) steady[precedents.classes()[i]] += 1 - sways[i];
  const Positions kept = filtered(
      all, [&](uint32_t i) { return sways[i] == 0 || steady[precedents.classes()[i]] == 0; });
  return kept.size() > fit.rank() ? kept : all;
}

// How much a feature moves the fitted values: the variance of the part that is due to its terms.
std::vector<double> importance_of(const Precedents& precedents, const LeastSquares& fit,
                                  const Positions& sample) {
  Matrix slopes(precedents.class_count(), fit.rank());
  for (size_t c = 0; c < slopes.rows(); ++c) {
    for (size_t t = 0; t < fit.rank(); ++t) slopes[c][t] = fit.fitted(fit.inverse[t], c);
  }
  const std::vector<Term>& terms = fit.design.terms;
  std::vector<double> importance(precedents.width());
  std::vector<double> cells(fit.rank());
  for (const uint32_t i : sample) {
    fit.design.expand(precedents.values()[i], cells.data());
    for (size_t from = 0, to = 0; from < terms.size(); from = to) {
      while (to < terms.size() && terms[to].feature == terms[from].feature) ++to;
      for (size_t c = 0; c < slopes.rows(); ++c) {
        const double part = dot_product(&cells[from + 1], &slopes[c][from + 1], to - from);
        importance[terms[from].feature] += part * part / static_cast<double>(sample.size());
      }
    }
  }
  return importance;
}

// The fit as it would be without some cases, in the basis of the whole fit: there the cross product
// of the design is I - Z'Z, with Z the bases of those cases. For one thread.
class ReducedFit {
 public:
  ReducedFit(const Precedents& precedents, const LeastSquares& fit)
      : precedents_(&precedents), fit_(&fit), basis_(fit.rank()), solved_(fit.rank()) {}

  void leave_out(const Positions& cases) {
    bases_ = Matrix(cases.size(), fit_->rank());
    outcomes_ = take(precedents_->classes(), cases);
    for (size_t i = 0; i < cases.size(); ++i)
      fit_->basis(precedents_->values()[cases[i]], bases_[i]);
    if (cases.empty()) return;
    // With few cases, Woodbury's identity leaves a smaller matrix to invert: I - ZZ'.
    inverse_ = is_few() ? Matrix(cases.size(), cases.size()) : cross_product(bases_);
    for (size_t a = 0; a < inverse_.rows(); ++a) {
      for (size_t b = 0; b < inverse_.rows(); ++b) {
        if (is_few()) inverse_[a][b] = dot_product(bases_[a], bases_[b], fit_->rank());
        inverse_[a][b] = (a == b ? 1 + 1e-10 : 0) - inverse_[a][b];
      }
    }
    invert_positive_definite(inverse_);
  }

  // Writes the fitted indicators, and returns the leverage.
  double predict(const double* row, std::vector<double>& fitted) {
    const size_t rank = fit_->rank();
    fit_->basis(row, basis_.data());
    solved_ = basis_;
    if (is_few()) {
      overlaps_.resize(bases_.rows());
      for (size_t a = 0; a < bases_.rows(); ++a)
        overlaps_[a] = dot_product(bases_[a], basis_.data(), rank);
      for (size_t a = 0; a < bases_.rows(); ++a) {
        const double factor = dot_product(inverse_[a], overlaps_.data(), bases_.rows());
        for (size_t t = 0; t < rank; ++t) solved_[t] += factor * bases_[a][t];
      }
    } else {
      for (size_t t = 0; t < rank; ++t) solved_[t] = dot_product(inverse_[t], basis_.data(), rank);
    }
    for (size_t c = 0; c < fitted.size(); ++c) fitted[c] = fit_->fitted(solved_.data(), c);
    for (size_t a = 0; a < bases_.rows(); ++a) {
      fitted[outcomes_[a]] -= dot_product(bases_[a], solved_.data(), rank);
    }
    return dot_product(basis_.data(), solved_.data(), rank);
  }

 private:
  bool is_few() const { return bases_.rows() <= fit_->rank(); }

  const Precedents* precedents_;
  const LeastSquares* fit_;
  Matrix bases_;
  Positions outcomes_;
  Matrix inverse_;
  std::vector<double> basis_, solved_, overlaps_;
};

// Fitted indicators add up to 1 but may be negative. False if no class that has a case is left.
bool to_shares(const std::vector<double>& cases, std::vector<double>& fitted) {
  double total = 0;
  for (size_t c = 0; c < fitted.size(); ++c) {
    if (cases[c] == 0 || !(fitted[c] > 0)) fitted[c] = 0;
    total += fitted[c];
  }
  if (total == 0 || !std::isfinite(total)) return false;
  for (double& share : fitted) share /= total;
  return true;
}

class IndicatorRegression : public Classifier {
 public:
  using Classifier::Classifier;

  void weigh(const Queries& queries, const DecisionRule& decision, const Context& context,
             const ReceivePrediction& receive) const override;
  // The column's part in the difference between the two fitted indicators.
  void add_support(const double* row, size_t best, size_t rival, const Context& /*context*/,
                   double* amounts) const override {
    std::vector<double> cells(fit_.rank());
    fit_.design.expand(row, cells.data());
    for (size_t t = 1; t < cells.size(); ++t) {
      const double slope = fit_.fitted(fit_.inverse[t], best) - fit_.fitted(fit_.inverse[t], rival);
      amounts[fit_.design.terms[t - 1].feature] += slope * cells[t];
    }
  }
  void save(Writer& writer) const override {
    writer(similarity_.measure(), fit_, dropped_, most_leverage_);
  }

  static std::unique_ptr<const Classifier> fit(const TrainingCases& training, Context& context);
  static std::unique_ptr<const Classifier> load(Reader& reader, const Precedents& precedents,
                                                const Fences& /*fences*/) {
    CaseMeasure measure;
    reader(measure);
    auto loaded = std::make_unique<IndicatorRegression>(precedents, std::move(measure));
    reader(loaded->fit_, loaded->dropped_, loaded->most_leverage_);
    reader.require(loaded->fit_.effects.rows() == precedents.class_count());
    for (const Term& term : loaded->fit_.design.terms)
      reader.require(term.feature < precedents.width());
    for (const uint32_t i : loaded->dropped_) reader.require(i < precedents.size());
    return loaded;
  }

 private:
  LeastSquares fit_;
  Positions dropped_;  // for their Cook's distance
  double most_leverage_ = 0;
};

std::unique_ptr<const Classifier> IndicatorRegression::fit(const TrainingCases& training,
                                                           Context& context) {
  const Precedents& precedents = training.precedents;
  const Positions all = all_positions(precedents.size());
  LeastSquares fit = fit_indicators(precedents, all, context);
  const Positions kept = uninfluential(precedents, training.fences, fit, context);
  Positions dropped;
  std::set_difference(all.begin(), all.end(), kept.begin(), kept.end(),
                      std::back_inserter(dropped));
  if (!dropped.empty()) {
    fit = fit_indicators(precedents, kept, context);
    context.note(concat("The regression was refitted without ", counted(dropped.size(), "case"),
                        " whose Cook's distance is above 1."));
  }
  const Positions sample =
      filtered(training.grid.sample_with_rare(precedents, cases_for_importance),
               [&](uint32_t i) { return !training.fences.has_gross_cell(precedents, i); });
  auto fitted = std::make_unique<IndicatorRegression>(
      precedents, weighted_measure(training, importance_of(precedents, fit, sample)));

  // The root of a leverage is a distance; h / (1 - h) is what a case would have as a new row.
  std::vector<double> distances(kept.size());
  for_each_basis(precedents, fit, kept, context, [&](size_t i, double h, const double*) {
    distances[i] = h < full_leverage ? std::sqrt(h / (1 - h)) : 1;
  });
  const double farthest = remote_distance(std::move(distances));
  fitted->most_leverage_ = farthest * farthest;
  fitted->fit_ = std::move(fit);
  fitted->dropped_ = std::move(dropped);
  return fitted;
}

void IndicatorRegression::weigh(const Queries& queries, const DecisionRule& /*decision*/,
                                const Context& context, const ReceivePrediction& receive) const {
  const Precedents& precedents = similarity_.precedents();
  std::vector<double> sizes(precedents.class_sizes().begin(), precedents.class_sizes().end());
  for (const uint32_t i : dropped_) --sizes[precedents.classes()[i]];
  struct Scratch {
    ReducedFit fit;
    std::vector<double> shares, cases;
  };
  std::vector<Scratch> scratches(worker_count(context, queries.size()),
                                 {{precedents, fit_}, sizes, sizes});
  const auto work = [&](Positions left_out, const Positions& group, size_t worker) {
    auto& [fit, shares, cases] = scratches[worker];
    left_out = filtered(std::move(left_out), [&](uint32_t i) { return !contains(dropped_, i); });
    cases = sizes;
    for (const uint32_t i : left_out) --cases[precedents.classes()[i]];
    fit.leave_out(left_out);
    for (const uint32_t query : group) {
      const double leverage = fit.predict((*queries.values)[query], shares);
      if (!to_shares(cases, shares)) continue;
      receive(query, {shares.data(), cases.data(), !(leverage <= most_leverage_)}, worker);
    }
  };
  for_each_exclusion(precedents, queries, context, work);
}

}  // namespace

const ClassifierKind regression_classifier{
    "regression", false, false, nullptr, IndicatorRegression::fit, IndicatorRegression::load};

}  // namespace odx
