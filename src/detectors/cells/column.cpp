#include "detectors/cells/column.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// Whether far more patients have a value than have each of the few beside it, or it lies far
// beyond them.
bool is_pile(const std::vector<PatientCount>& counts, size_t at) {
  const double own = counts[at].patients;
  if (counts.size() < 2 || own < fewest_patients - 1e-9) return false;
  if (counts.size() == 2) return true;
  double beside = 0;
  double gap = HUGE_VAL;
  for (size_t i = at - std::min<size_t>(at, 2); i < std::min(at + 3, counts.size()); ++i) {
    if (i == at) continue;
    beside = std::max(beside, counts[i].patients);
    gap = std::min(gap, std::abs(counts[i].value - counts[at].value));
  }
  const size_t middle =
      std::min(counts.size() / 2, counts.size() - 2) - (at > 0 && counts.size() == 3 ? 1 : 0);
  const double step = counts[middle + 1].value - counts[middle].value;
  // Not a whole number, which counts and steps could equal exactly.
  constexpr double far_more = 7.5;
  return own > far_more * beside || gap > far_more * step;
}

// Codes, limits of detection and true zeros lie at a column's ends, or are its commonest value.
std::vector<PatientCount> piles_of(const std::vector<PatientCount>& counts) {
  const size_t commonest =
      std::max_element(counts.begin(), counts.end(),
                       [](auto& a, auto& b) { return a.patients < b.patients - 1e-9; }) -
      counts.begin();
  std::vector<PatientCount> piles;
  for (size_t at = 0; at < counts.size(); ++at) {
    const bool is_candidate = at == 0 || at + 1 == counts.size() || at == commonest;
    if (is_candidate && is_pile(counts, at)) piles.push_back(counts[at]);
  }
  return piles;
}

}  // namespace

ColumnModel ColumnModel::fit(const std::vector<PatientCount>& counts,
                             const std::vector<double>& sorted, const FeatureScale& overall,
                             std::vector<double>& measured) {
  ColumnModel column;
  const bool categorical = column.categorical = overall.categorical;
  for (const PatientCount& count : counts) column.patients += count.patients;
  std::vector<PatientCount> own = counts;
  if (categorical) {
    std::stable_sort(own.begin(), own.end(), [](auto& a, auto& b) {
      return std::round(a.patients * 1e6) > std::round(b.patients * 1e6);
    });
    own.resize(std::min(own.size(), most_states - 1));
  } else if (!counts.empty()) {
    own = piles_of(counts);
  }
  double rest = column.patients;
  for (const PatientCount& count : own) {
    column.values.push_back(count.value);
    column.shares.push_back(count.patients / (column.patients + 0.5));
    rest -= count.patients;
  }
  column.shares.push_back((rest + 0.5) / (column.patients + 0.5));
  column.is_doubtful.assign(column.states(), 0);

  measured.clear();
  size_t distinct = 0;
  for (const PatientCount& count : counts) {
    if (column.state_of(count.value) < own.size()) continue;
    ++distinct;
    if (!categorical) continue;
    column.rare_shares.resize(static_cast<size_t>(count.value) + 1, 0);
    // Less the patient who is asked about.
    column.rare_shares.back() = std::max(count.patients - 1, 0.0) / (rest + 0.5);
  }
  if (categorical) return column;

  std::copy_if(sorted.begin(), sorted.end(), std::back_inserter(measured),
               [&](double value) { return column.state_of(value) == own.size(); });
  column.is_measured =
      distinct > 2 && (measured.size() == sorted.size() ? static_cast<double>(sorted.size())
                                                        : rest) >= 2 * fewest_patients;
  if (!column.is_measured) {
    column.low = column.high = overall.median;
    const bool varies = distinct > 2 || sorted.empty();
    column.scale = NumberScale::vague(
        column.low, std::max(std::abs(column.low), varies ? 2 * overall.spread : 0));
    return column;
  }
  column.low = sorted_quantile(measured, rare_share);
  column.high = sorted_quantile(measured, 1 - rare_share);
  const double spread = sorted_quantile(measured, 0.75) - sorted_quantile(measured, 0.25);
  for (size_t state = 0; state < own.size(); ++state) {
    const double gap = std::max(column.low - own[state].value, own[state].value - column.high);
    column.is_doubtful[state] =
        gap > spread * (1 + 1e-7) && column.shares[state] < most_wrong ? 1 : 0;
  }
  return column;
}

double ColumnModel::share_among_rare(double value) const {
  const auto code = static_cast<size_t>(value);
  const double unseen = 0.5 / (shares.back() * (patients + 0.5));
  return std::min(1.0, unseen + (code < rare_shares.size() ? rare_shares[code] : 0));
}

}  // namespace odx
