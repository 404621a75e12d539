// Scoring one row in the cell view.
#include <algorithm>
#include <cmath>

#include "detectors/cells/cell_view.hpp"

namespace odx {
namespace {

// Lifts the scores of ordinary rows clear of 0, where the logarithm below would bend them.
constexpr double evidence_lift = 6;

// log(1 + exp(x))
double soft_hinge(double x) { return x > 30 ? x : std::log1p(std::exp(x)); }

}  // namespace

CellView::Judge::Judge(const CellView& view) : view_(view), above_(view.reference_.width()) {
  for (auto* figures : {&raw_, &contribution_, &deviation_, &expected_, &support_}) {
    figures->resize(view.reference_.width());
  }
}

void CellView::Judge::measure_block(const Block& block, const double* row, const double* pull,
                                    Detail detail) {
  const size_t width = block.features.size();
  z_.resize(width);
  stress_.resize(width);
  fits_.resize(width);
  hidden_.clear();
  for (uint32_t j = 0; j < width; ++j) {
    z_[j] = block.scales[j].apply(row[block.features[j]]);
    stress_[j] = view_.stress_[block.features[j]];
    if (is_missing(z_[j]) || block.scales[j].is_wild(z_[j])) hidden_.push_back(j);
  }

  // A wrong cell makes the cells that go with it look wrong too. So the worst one is set aside
  // while it is clearly discordant, and the row is predicted again.
  constexpr int most_set_aside = 3;
  constexpr double discordant_evidence = 4;
  for (int round = 0;; ++round) {
    predictor_.predict(block.mixture, z_.data(), hidden_, pull, stress_.data(), fits_.data());
    uint32_t worst = 0;
    double worst_evidence = discordant_evidence;
    for (uint32_t j = 0; j < width; ++j) {
      if (is_missing(z_[j])) continue;
      const uint32_t feature = block.features[j];
      raw_[feature] = -std::log(fits_[j].density);
      above_[feature] = fits_[j].residual > 0 ? 1 : 0;
      deviation_[feature] = fits_[j].z;
      if (evidence(feature) > worst_evidence &&
          !std::binary_search(hidden_.begin(), hidden_.end(), j)) {
        worst_evidence = evidence(feature);
        worst = j + 1;
      }
      if (detail == Detail::expectations) expected_[feature] = z_[j] - fits_[j].residual;
    }
    if (worst == 0 || round == most_set_aside) break;
    hidden_.insert(std::lower_bound(hidden_.begin(), hidden_.end(), worst - 1), worst - 1);
  }
  for (size_t j = 0; j < width && detail == Detail::expectations; ++j) {
    double& expected = expected_[block.features[j]];
    if (!is_missing(expected)) expected = block.scales[j].invert(expected);
  }
}

void CellView::Judge::measure(const double* row, Detail detail) {
  std::fill(raw_.begin(), raw_.end(), missing_real);
  for (size_t j = 0; j < deviation_.size(); ++j)
    deviation_[j] = is_missing(row[j]) ? missing_real : 0;
  if (detail == Detail::expectations) {
    std::fill(expected_.begin(), expected_.end(), missing_real);
    support_ = view_.support_;
  }
  const int32_t fitted = view_.fitted_.find(row);
  is_fitted_ = fitted >= 0;
  for (const Block& block : view_.blocks_) {
    measure_block(block, row, fitted >= 0 ? block.mixture.pull[fitted] : nullptr, detail);
  }
  // A feature's cells are together, and the one that is most surprised speaks for it.
  const auto& cells = view_.categories_;
  for (size_t begin = 0, end = 0; begin < cells.size(); begin = end) {
    const CategoryCell* speaker = &cells[begin];
    double chance = 1;
    for (; end < cells.size() && cells[end].feature == speaker->feature; ++end) {
      const double own = cells[end].chance(row);
      if (own < chance) std::tie(speaker, chance) = std::pair(&cells[end], own);
    }
    if (!is_missing(row[speaker->feature])) measure_category(*speaker, chance, row, detail);
  }
}

void CellView::Judge::measure_category(const CategoryCell& cell, double chance, const double* row,
                                       Detail detail) {
  const size_t j = cell.feature;
  const double surprise = -std::log(chance) * std::sqrt(view_.stress_[j]);
  // A mixture has judged a flag too, which only it can do for a value that is neither of the two.
  if (cell.level(row) < cell.levels.size() || !(raw_[j] > surprise)) {
    raw_[j] = surprise;
    above_[j] = 0;
    deviation_[j] = std::sqrt(surprise);
  }
  if (detail == Detail::parts) return;
  const size_t line = cell.line(row);
  expected_[j] = cell.levels[cell.commonest[line]];
  support_[j] = std::min(support_[j], cell.counts[line][cell.commonest[line]] - 1);
}

bool CellView::Judge::has_gross_cell() const {
  for (size_t j = 0; j < deviation_.size(); ++j) {
    if (deviation_[j] > view_.gross_[j] * std::sqrt(view_.stress_[j])) return true;
  }
  return false;
}

const Finding& CellView::Judge::find(const double* row, Detail detail) {
  measure(row, detail);
  finding_ = {missing_real,      missing_real,     contribution_.data(),
              deviation_.data(), expected_.data(), support_.data()};
  double largest = -HUGE_VAL;
  double cells = 0;
  double weighted = 0;
  for (size_t j = 0; j < raw_.size(); ++j) {
    weighted += view_.stress_[j] > 0 ? 1 : 0;
    if (is_missing(raw_[j])) continue;
    largest = std::max(largest, evidence(j));
    ++cells;
  }
  if (cells == 0) return finding_;

  // The score pools the cells' evidence. It is split by a measure that is proportional to the
  // evidence once that is large, so that two wrong cells are both named.
  double pooled = 0;
  double parts = 0;
  const double unit = std::exp(std::clamp(largest, 0.0, 700.0));
  for (size_t j = 0; j < raw_.size(); ++j) {
    contribution_[j] = 0;
    if (is_missing(raw_[j])) continue;
    const double relative = std::exp(evidence(j) - largest);
    pooled += relative;
    contribution_[j] = evidence(j) > 0 ? 1 + evidence(j) : relative * unit;
    parts += contribution_[j];
  }
  const double level = largest + std::log(pooled) + evidence_lift;
  finding_.least_score = soft_hinge(level);
  finding_.score =
      cells < weighted ? soft_hinge(level + std::log(weighted / cells)) : finding_.least_score;
  for (double& contribution : contribution_) contribution *= finding_.score / parts;
  return finding_;
}

}  // namespace odx
