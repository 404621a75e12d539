// Backfitting. A column's effect is a sum of orthogonal terms in groups: a line, bends, and levels.
// Each group is shrunk by its own marginal likelihood, so a column that tells nothing fades out.
#include "cbr/estimates/effects.hpp"

#include <array>
#include <utility>

#include "base/quantiles.hpp"

namespace odx {
namespace {

constexpr size_t bends = 8;
constexpr size_t most_sweeps = 30;

// A direction among a column's heights, whose squares over the cases add up to 1.
struct EffectTerm {
  double prior;      // its variance, relative to the others of its group
  double size = 0;   // fitted
  double noise = 0;  // the variance of that size
};

// Replaces each least-squares size by its posterior mean, and returns the degrees of freedom. The
// group's variance has a prior that is half on 0, and half spread evenly over its logarithm.
double shrink_terms(std::vector<EffectTerm>& terms) {
  constexpr size_t scales = 16;
  std::array<double, scales> evidence{};
  const auto kept = [&](const EffectTerm& term, size_t scale) {
    const double ratio =
        std::ldexp(term.prior, 2 * static_cast<int>(scale)) * terms.front().noise / term.noise;
    return ratio / (1 + ratio);
  };
  for (size_t scale = 0; scale < scales; ++scale) {
    for (const EffectTerm& term : terms) {
      const double share = kept(term, scale);
      evidence[scale] += (share * term.size * term.size / term.noise + std::log1p(-share)) / 2;
    }
  }
  const double most = std::max(0.0, *std::max_element(evidence.begin(), evidence.end()));
  for (double& each : evidence) each = std::exp(each - most) / scales;
  const double total = sum_of(evidence) + std::exp(-most);
  double freedom = 0;
  for (EffectTerm& term : terms) {
    double share = 0;
    for (size_t scale = 0; scale < scales; ++scale) {
      share += evidence[scale] / total * kept(term, scale);
    }
    term.size *= share;
    freedom += share;
  }
  return freedom;
}

class Smoother {
 public:
  Smoother(const Precedents& precedents, const Grid& grid, const EffectShape& shape,
           const Positions& sample)
      : heights_(shape.gap_slot + 1),
        squares_(heights_.size()),
        products_(heights_.size()),
        first_level_(shape.knots.size()) {
    for (const uint32_t i : sample) {
      const Footing at = shape.locate(precedents.values()[i][shape.feature]);
      footings_.push_back(at);
      const double onward = at.onward;
      squares_[at.slot] += (1 - onward) * (1 - onward);
      if (onward == 0) continue;
      squares_[at.slot + 1] += onward * onward;
      products_[at.slot] += onward * (1 - onward);
    }
    if (shape.knots.size() > 1) {
      add_curves(shape.knots, grid.normal_scores[shape.feature], precedents.scale(shape.feature));
    }
  }

  // Refits this column to what the others leave, and returns its degrees of freedom.
  double refit(std::vector<double>& residuals, double noise) {
    std::vector<double> sums = gram_times(heights_);
    std::vector<double> scatter(sums.size());
    for (size_t i = 0; i < residuals.size(); ++i) {
      const Footing at = footings_[i];
      sums[at.slot] += (1 - static_cast<double>(at.onward)) * residuals[i];
      scatter[at.slot + (at.onward > 0.5F ? 1 : 0)] += residuals[i] * residuals[i];
      if (at.onward != 0) sums[at.slot + 1] += at.onward * residuals[i];
    }
    std::vector<double> next(heights_.size());
    const double freedom = fit_curves(line_, sums, scatter, noise, next) +
                           fit_curves(bends_, sums, scatter, noise, next) +
                           fit_levels(sums, noise, next);
    for (size_t s = 0; s < next.size(); ++s) heights_[s] -= next[s];
    for (size_t i = 0; i < residuals.size(); ++i) residuals[i] += footings_[i].height(heights_);
    heights_ = std::move(next);
    return freedom;
  }

  std::vector<double> centred_heights() const {
    double mean = 0;
    for (const Footing at : footings_) mean += at.height(heights_);
    mean /= static_cast<double>(footings_.size());
    return mapped(heights_, [&](double height) { return height - mean; });
  }

 private:
  using Curve = std::vector<double>;

  static double inner(const Curve& a, const Curve& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  Curve gram_times(const Curve& curve) const {
    Curve product(curve.size());
    for (size_t s = 0; s < curve.size(); ++s) {
      product[s] += squares_[s] * curve[s];
      if (s + 1 == curve.size()) break;
      product[s] += products_[s] * curve[s + 1];
      product[s + 1] += products_[s] * curve[s];
    }
    return product;
  }

  // Cosines of the normal score follow the line, each made orthogonal to all before it.
  void add_curves(const std::vector<double>& knots, const std::vector<double>& scores,
                  const FeatureScale& scale) {
    std::vector<Curve> basis;
    const auto add = [&](const auto& height, std::vector<Curve>* group) {
      Curve curve(heights_.size());
      for (size_t s = 0; s < knots.size(); ++s) curve[s] = height(s);
      const double before = inner(curve, gram_times(curve));
      for (const Curve& earlier : basis) {
        const double overlap = inner(earlier, gram_times(curve));
        for (size_t s = 0; s < curve.size(); ++s) curve[s] -= overlap * earlier[s];
      }
      const double after = inner(curve, gram_times(curve));
      if (!(after > 1e-8 * before)) return;
      for (double& each : curve) each /= std::sqrt(after);
      basis.push_back(curve);
      if (group != nullptr) group->push_back(std::move(curve));
    };
    add([](size_t) { return 1.0; }, nullptr);
    // A wild cell must not take the line for itself.
    constexpr double farthest = 6;
    add(
        [&](size_t s) {
          return std::clamp((knots[s] - scale.median) / scale.spread, -farthest, farthest);
        },
        &line_);
    const double half_turn = std::acos(-1.0) / (scores.back() - scores.front());
    for (size_t bend = 1; bend <= bends; ++bend) {
      const double pace = static_cast<double>(bend) * half_turn;
      add([&](size_t s) { return std::cos(pace * (scores[s] - scores.front())); }, &bends_);
    }
  }

  // A curve that rests on the cases whose outcomes scatter most is that much less sure.
  static double fit_curves(const std::vector<Curve>& curves, const Curve& sums,
                           const Curve& scatter, double noise, Curve& heights) {
    if (curves.empty()) return 0;
    std::vector<EffectTerm> terms;
    for (const Curve& curve : curves) {
      const Curve squares = mapped(curve, [](double height) { return height * height; });
      terms.push_back({std::pow(static_cast<double>(terms.size() + 1), -3), inner(curve, sums),
                       std::max(noise, inner(squares, scatter))});
    }
    const double freedom = shrink_terms(terms);
    for (size_t t = 0; t < terms.size(); ++t) {
      for (size_t s = 0; s < heights.size(); ++s) heights[s] += terms[t].size * curves[t][s];
    }
    return freedom;
  }

  // The categories, and the gap.
  double fit_levels(const Curve& sums, double noise, Curve& heights) const {
    const Positions slots = positions_where(
        heights.size(), [&](size_t s) { return s >= first_level_ && squares_[s] > 0; });
    if (slots.empty()) return 0;
    const double largest =
        *std::max_element(squares_.begin() + static_cast<ptrdiff_t>(first_level_), squares_.end());
    std::vector<EffectTerm> terms = mapped(slots, [&](uint32_t s) {
      return EffectTerm{squares_[s] / largest, sums[s] / std::sqrt(squares_[s]), noise};
    });
    const double freedom = shrink_terms(terms);
    for (size_t t = 0; t < slots.size(); ++t) {
      heights[slots[t]] = terms[t].size / std::sqrt(squares_[slots[t]]);
    }
    return freedom;
  }

  std::vector<Footing> footings_;  // by case of the sample
  Curve heights_;
  Curve squares_;   // the diagonal of the slots' cross product
  Curve products_;  // and the cells next to it
  size_t first_level_;
  std::vector<Curve> line_;
  std::vector<Curve> bends_;
};

// Takes their mean out, and returns the sum of their squares.
double centre_residuals(std::vector<double>& residuals) {
  const double mean = sum_of(residuals) / static_cast<double>(residuals.size());
  double squares = 0;
  for (double& residual : residuals) {
    residual -= mean;
    squares += residual * residual;
  }
  return squares;
}

}  // namespace

Footing EffectShape::locate(double value) const {
  if (is_missing(value)) return {gap_slot, 0};
  if (knots.empty()) {
    return {value >= 0 && value < gap_slot ? static_cast<uint32_t>(value) : gap_slot, 0};
  }
  if (value <= knots.front()) return {0, 0};
  if (value >= knots.back()) return {gap_slot - 1, 0};
  const size_t below = count_below(knots, value) - 1;
  return {static_cast<uint32_t>(below),
          static_cast<float>((value - knots[below]) / (knots[below + 1] - knots[below]))};
}

bool EffectShape::is_sound() const {
  return (knots.empty() || knots.size() == gap_slot) &&
         all_of(knots, [](double knot) { return std::isfinite(knot); }) &&
         std::adjacent_find(knots.begin(), knots.end(), std::greater_equal<>()) == knots.end();
}

bool Effects::suits(const std::vector<EffectShape>& shapes) const {
  if (!std::isfinite(mean) || heights.size() != shapes.size()) return false;
  return all_of(all_positions(shapes.size()), [&](uint32_t a) {
    return heights[a].size() == size_t{shapes[a].gap_slot} + 1 &&
           all_of(heights[a], [](double height) { return std::isfinite(height); });
  });
}

std::vector<EffectShape> effect_shapes(const Precedents& precedents, const Grid& grid) {
  constexpr size_t fewest_gaps = 20;
  std::vector<EffectShape> shapes;
  for (const uint32_t j : precedents.named_order()) {
    if (precedents.scale(j).weight == 0) continue;
    const size_t slots = std::max(grid.knots[j].size(), precedents.category_count(j));
    const size_t gaps = precedents.size() - precedents.values().observed(j).size();
    shapes.push_back({j, grid.knots[j], static_cast<uint32_t>(slots), gaps >= fewest_gaps});
  }
  return shapes;
}

Effects fit_effects(const Precedents& precedents, const Grid& grid,
                    const std::vector<EffectShape>& shapes, const std::vector<double>& outcomes,
                    const Positions& sample) {
  std::vector<Smoother> smoothers = mapped(
      shapes, [&](const EffectShape& shape) { return Smoother(precedents, grid, shape, sample); });
  std::vector<double> residuals = take(outcomes, sample);
  const auto count = static_cast<double>(sample.size());
  const double mean = sum_of(residuals) / count;
  const double total = centre_residuals(residuals);
  double squares = total;
  double freedom = 1;
  for (size_t sweep = 0; sweep < most_sweeps && squares > 1e-12 * total; ++sweep) {
    const double noise = squares / std::max(count - freedom, 1.0);
    freedom = 1;
    for (Smoother& smoother : smoothers) freedom += smoother.refit(residuals, noise);
    const double before = std::exchange(squares, centre_residuals(residuals));
    if (std::abs(before - squares) < 1e-4 * squares) break;
  }
  return {mean, mapped(smoothers, &Smoother::centred_heights)};
}

}  // namespace odx
