// Without a deciding column the same vote is worth much less. So the chances of a row that lacks a
// heavy column are calibrated on cases that lack it too.
#include <algorithm>

#include "cbr/case_base.hpp"

namespace odx {
namespace {

constexpr size_t trials_a_gap = 600;

// By class, about how many cases lack the feature. That a test was not ordered may itself tell of
// the outcome, but a few gaps are no evidence, so each class is drawn towards the rate of all.
std::vector<double> sizes_without(const Precedents& cases, size_t feature) {
  const std::vector<double> having = cases.having(feature);
  const double rate = 1 - sum_of(having) / static_cast<double>(cases.size());
  constexpr auto few = static_cast<double>(Precedents::fewest_of_a_class);
  return mapped(all_positions(having.size()), [&](uint32_t c) {
    const auto size = static_cast<double>(cases.class_sizes()[c]);
    return size * (size - having[c] + few) / (rate * size + few);
  });
}

// The cases that really lack the feature, and others until each class has as many as in `sample`.
Positions cases_without(const Precedents& cases, const Positions& at_random,
                        const Positions& sample, size_t feature) {
  const auto lacks = [&](uint32_t i) { return is_missing(cases.values()[i][feature]); };
  Positions chosen = filtered(at_random, lacks);
  std::vector<ptrdiff_t> wanted(cases.class_count());
  for (const uint32_t i : sample) ++wanted[cases.classes()[i]];
  for (const uint32_t i : chosen) --wanted[cases.classes()[i]];
  for (const uint32_t i : sample) {
    if (!lacks(i) && wanted[cases.classes()[i]]-- > 0) chosen.push_back(i);
  }
  return chosen;
}

}  // namespace

Positions CaseBase::heavy_features() const {
  constexpr size_t most = 8;
  constexpr double least_share = 0.03;
  const double total = sum_of(stakes_);
  Positions features = filtered(precedents_.named_order(),
                                [&](uint32_t j) { return stakes_[j] > least_share * total; });
  std::stable_sort(features.begin(), features.end(),
                   [&](uint32_t a, uint32_t b) { return stakes_[a] > stakes_[b]; });
  features.resize(std::min(features.size(), most));
  return features;
}

void CaseBase::calibrate_gaps(const Trying& trying, const HeldOutRisks& risks,
                              const Context& context) {
  const Precedents& source = trying.source;
  const Positions sample = trying.grid.sample_with_rare(source, trials_a_gap);
  const Positions at_random = trying.grid.sample(usual_sample);
  std::vector<std::pair<double, GapChances>> found;
  for (const uint32_t j : heavy_features()) {
    const Positions cases = cases_without(source, at_random, sample, j);
    std::vector<Trial> trials = try_cases(without(j, trying.ask(cases)), source, cases, context);
    risks.score(source, trials, j);
    const std::vector<double> sizes = sizes_without(source, j);
    Chances own(trials, sizes, kind_->has_posteriors);
    const double gain = own.gain_over(chances_, trials, sizes);
    if (gain > 0) found.push_back({gain, {j, std::move(own)}});
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  gap_chances_ = mapped(found, [](const auto& each) { return each.second; });
}

const GapChances* CaseBase::gap_of(const double* row) const {
  const auto gap =
      std::find_if(gap_chances_.begin(), gap_chances_.end(),
                   [&](const GapChances& each) { return is_missing(row[each.feature]); });
  return gap == gap_chances_.end() ? nullptr : &*gap;
}

const Chances& CaseBase::calibration_of(const double* row) const {
  const GapChances* gap = gap_of(row);
  return gap != nullptr ? gap->chances : chances_;
}

// No trial was as thin as a row that keeps under half of the weight that the trials had. The less
// it keeps, the nearer its chances come to the base rates.
void CaseBase::find_chances(const double* row, double observed, const double* shares,
                            std::vector<double>& chances) const {
  std::fill(chances.begin(), chances.end(), 0);
  risks_.add(row, chances.data());
  const GapChances* gap = gap_of(row);
  const Chances& calibration = gap != nullptr ? gap->chances : chances_;
  calibration(shares, chances.data(), chances.size(), chances.data());
  const double least = least_weight_ - (gap != nullptr ? stakes_[gap->feature] / 2 : 0);
  if (observed < least && is_thin(row)) calibration.dilute(observed / least, chances);
}

}  // namespace odx
