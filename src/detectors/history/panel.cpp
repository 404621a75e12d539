#include "detectors/history/panel.hpp"

#include <algorithm>

#include "base/linalg.hpp"

namespace odx {
namespace {

// These bound the cost: the visits read, the lines on each side of a test's own within one, and
// the tests that are tried as partners.
constexpr size_t most_visits = 1500;
constexpr uint32_t widest_reach = 64;
constexpr size_t most_candidates = 24;
// The chi-squared that one of so many useless candidates passes in about one fit in a hundred.
constexpr double least_chi_squared = 12;
constexpr double freedom = 7;

using Square = std::array<Panel::Values, Panel::most_partners + 1>;

// Calls use(row, test, residual) for the other tests of the visits that hold `places`.
template <class Use>
void each_beside(const VisitResiduals& visits, const Positions& places, const Use& use) {
  for (size_t row = 0; row < places.size(); ++row) {
    const uint32_t place = places[row];
    const auto next = std::upper_bound(visits.starts.begin(), visits.starts.end(), place);
    const uint32_t begin = std::max(*(next - 1), place - std::min(place, widest_reach));
    for (uint32_t at = begin; at < std::min(*next, place + widest_reach); ++at) {
      if (at != place) use(row, visits.tests[at], visits.residuals[at]);
    }
  }
}

double clipped(double residual) { return std::clamp(residual, -3.0, 3.0); }

// The tests that are most correlated with this one.
Positions candidates_of(const VisitResiduals& visits, const Positions& places) {
  const size_t tests = visits.test_count;
  std::vector<std::array<double, 2>> sums(tests);
  each_beside(visits, places, [&](size_t row, uint32_t test, double residual) {
    sums[test][0] += clipped(residual) * clipped(visits.residuals[places[row]]);
    sums[test][1] += clipped(residual) * clipped(residual);
  });
  std::vector<std::pair<double, uint32_t>> ranked;
  for (uint32_t test = 0; test < tests; ++test) {
    const auto [product, squares] = sums[test];
    if (squares > 0) ranked.emplace_back(-product * product / (squares + 1), test);
  }
  std::sort(ranked.begin(), ranked.end());
  Positions candidates;
  for (size_t k = 0; k < std::min(ranked.size(), most_candidates); ++k)
    candidates.push_back(ranked[k].second);
  return candidates;
}

// Forward selection among the columns after the first. A missing residual counts as 0, so a test
// gains by being there often.
Positions select_columns(const Matrix& rows) {
  Matrix filled(rows.rows(), rows.columns());
  for (size_t i = 0; i < rows.rows() * rows.columns(); ++i) {
    filled.data()[i] = is_missing(rows.data()[i]) ? 0 : clipped(rows.data()[i]);
  }
  Matrix gram = cross_product(filled);
  const size_t width = gram.rows();
  Positions chosen;
  while (chosen.size() < Panel::most_partners) {
    uint32_t best = 0;
    double best_gain =
        least_chi_squared * gram[0][0] / static_cast<double>(rows.rows() - chosen.size());
    for (uint32_t k = 1; k < width; ++k) {
      const double gain = gram[0][k] * gram[0][k] / (gram[k][k] + 1);
      if (gain > best_gain + 1e-9) std::tie(best, best_gain) = std::pair(k, gain);
    }
    if (best == 0) break;
    chosen.push_back(best);
    const std::vector<double> pivot(gram[best], gram[best] + width);
    for (size_t a = 0; a < width; ++a) {
      for (size_t b = 0; b < width; ++b) gram[a][b] -= pivot[a] * pivot[b] / pivot[best];
    }
  }
  return chosen;
}

// Sweeps `precision` on the missing values. The rest of it is then the precision of the others;
// between missing ones it is minus their covariance given the others; and across, minus the slopes.
Square swept(const Matrix& precision, const Panel::Values& values, size_t first) {
  const size_t width = precision.rows();
  Square m;
  for (size_t a = 0; a < width; ++a) std::copy_n(precision[a], width, m[a].begin());
  for (size_t k = first; k < width; ++k) {
    if (!is_missing(values[k])) continue;
    const double inverse = 1 / m[k][k];
    const Panel::Values pivot = m[k];
    for (size_t a = 0; a < width; ++a) {
      for (size_t b = 0; b < width; ++b) m[a][b] -= pivot[a] * inverse * pivot[b];
    }
    for (size_t a = 0; a < width; ++a) m[a][k] = m[k][a] = pivot[a] * inverse;
    m[k][k] = -inverse;
  }
  return m;
}

double dot(const Panel::Values& a, const Panel::Values& b, size_t width) {
  double sum = 0;
  for (size_t k = 0; k < width; ++k) sum += a[k] * b[k];
  return sum;
}

}  // namespace

Panel Panel::fit(const VisitResiduals& visits, Positions all_places) {
  // A sample that is stratified by the test's own residual, and so follows from the values.
  std::stable_sort(all_places.begin(), all_places.end(), [&](uint32_t a, uint32_t b) {
    return visits.residuals[a] < visits.residuals[b];
  });
  Positions places;
  const size_t stride = 1 + all_places.size() / most_visits;
  for (size_t i = stride / 2; i < all_places.size(); i += stride) places.push_back(all_places[i]);
  const Positions candidates = candidates_of(visits, places);
  if (candidates.empty() || places.size() < 3 * most_partners) return {};
  Matrix rows(places.size(), candidates.size() + 1, missing_real);
  for (size_t row = 0; row < places.size(); ++row) rows[row][0] = visits.residuals[places[row]];
  std::vector<uint8_t> column_of(visits.test_count, 0);
  for (size_t k = 0; k < candidates.size(); ++k)
    column_of[candidates[k]] = static_cast<uint8_t>(k + 1);
  each_beside(visits, places, [&](size_t row, uint32_t test, double residual) {
    if (column_of[test] > 0) rows[row][column_of[test]] = residual;
  });
  Panel panel;
  std::vector<Values> chosen(places.size());
  for (size_t row = 0; row < places.size(); ++row) chosen[row][0] = rows[row][0];
  for (const uint32_t column : select_columns(rows)) {
    panel.partners_.push_back(candidates[column - 1]);
    for (size_t row = 0; row < places.size(); ++row)
      chosen[row][panel.partners_.size()] = rows[row][column];
  }
  if (!panel.partners_.empty()) panel.learn(chosen);
  return panel;
}

// EM, from independent tests.
void Panel::learn(const std::vector<Values>& rows) {
  const size_t width = partners_.size() + 1;
  const auto diagonal = [width](double value) {
    Matrix matrix(width, width, 0);
    for (size_t k = 0; k < width; ++k) matrix[k][k] = value;
    return matrix;
  };
  precision_ = diagonal(1);
  constexpr int rounds = 6;
  for (int round = 0; round < rounds; ++round) {
    // Half an imagined visit of independent tests keeps a relation from being taken for exact.
    Matrix sums = diagonal(0.5);
    for (const Values& row : rows) {
      const Square m = swept(precision_, row, 0);
      Values seen{};
      for (size_t k = 0; k < width; ++k) seen[k] = is_missing(row[k]) ? 0 : row[k];
      Values filled = seen;
      double distance = 0;
      double count = 0;
      for (size_t k = 0; k < width; ++k) {
        const double product = dot(m[k], seen, width);
        if (is_missing(row[k])) {
          filled[k] = -product;
        } else {
          distance += seen[k] * product;
          ++count;
        }
      }
      const double weight = (freedom + count) / (freedom + distance);
      for (size_t a = 0; a < width; ++a) {
        for (size_t b = 0; b < width; ++b) {
          sums[a][b] += weight * filled[a] * filled[b] -
                        (is_missing(row[a]) && is_missing(row[b]) ? m[a][b] : 0);
        }
      }
    }
    for (size_t i = 0; i < width * width; ++i) sums.data()[i] /= static_cast<double>(rows.size());
    variance_ = sums[0][0];
    invert_positive_definite(sums);
    precision_ = std::move(sums);
  }
}

Panel::Conditional Panel::given(Values values) const {
  if (partners_.empty()) return {};
  const size_t width = partners_.size() + 1;
  const Square m = swept(precision_, values, 1);
  values[0] = 0;
  double count = 0;
  for (size_t k = 1; k < width; ++k) {
    count += is_missing(values[k]) ? 0 : 1;
    if (is_missing(values[k])) values[k] = 0;
  }
  values[0] = -dot(m[0], values, width) / m[0][0];
  double distance = 0;
  for (size_t k = 1; k < width; ++k) distance += values[k] * dot(m[k], values, width);
  // Where the partners are far from what was expected of them, so may this test be.
  return {values[0],
          (freedom + std::max(distance, 0.0)) / (freedom + count) / (m[0][0] * variance_)};
}

}  // namespace odx
