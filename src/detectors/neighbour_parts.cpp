#include "detectors/neighbour_parts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace odx {
namespace {

// One wrong value's nearest row is often another. Drops the (value, share) pairs that lie far from
// the weighted median of all, and returns how many.
double drop_wild_votes(std::vector<std::pair<double, double>>& votes, double spread) {
  const double far = 8 * spread;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const auto& vote : votes) {
    least = std::min(least, vote.first);
    most = std::max(most, vote.first);
  }
  if (votes.size() < 3 || most - least <= far) return 0;
  std::sort(votes.begin(), votes.end());
  double half = 0;
  for (const auto& vote : votes) half += vote.second / 2;
  auto middle = votes.begin();
  for (double passed = middle->second; passed < half - tie_tolerance;) passed += (++middle)->second;
  const size_t count = votes.size();
  const auto is_wild = [median = middle->first, far](const auto& vote) {
    return std::abs(vote.first - median) > far;
  };
  votes.erase(std::remove_if(votes.begin(), votes.end(), is_wild), votes.end());
  return static_cast<double>(count - votes.size());
}

// The lowest of the codes that have the largest share. `tallies` is all 0 before and after.
double commonest_code(const std::vector<std::pair<double, double>>& votes,
                      std::vector<double>& tallies) {
  double most = 0;
  for (const auto& [value, share] : votes) {
    const auto code = static_cast<size_t>(value);
    if (code >= tallies.size()) tallies.resize(code + 1, 0);
    most = std::max(most, tallies[code] += share);
  }
  double commonest = HUGE_VAL;
  for (const auto& vote : votes) {
    const double tally = std::exchange(tallies[static_cast<size_t>(vote.first)], 0);
    if (tally > 0 && tally + tie_tolerance >= most) commonest = std::min(commonest, vote.first);
  }
  return commonest;
}

}  // namespace

NeighbourParts::NeighbourParts(const ReferenceRows& reference, const Index& index)
    : reference_(reference), index_(index), figures_(4 * reference.width()) {}

const Finding& NeighbourParts::sum_up(const Neighbourhood& found, const double* shares,
                                      const double* weights) {
  double* contribution = figures_.data();
  double* deviation = contribution + reference_.width();
  finding_ = {missing_real, missing_real, contribution, deviation, nullptr, nullptr};
  query_ = found.query;
  if (found.size == 0) return finding_;
  index_.attribute(found, shares, weights, deviation, contribution);
  double score = 0;
  for (size_t i = 0; i < found.size; ++i) score += weights[i] * found[i].distance;
  finding_.score = score;
  finding_.least_score = score / index_.space().stretch(found.query);
  return finding_;
}

const Finding& NeighbourParts::find(const Neighbourhood& found, size_t k, Aggregate aggregate) {
  tie_weights(found, k, Aggregate::mean, shares_);
  if (aggregate != Aggregate::mean) tie_weights(found, k, aggregate, weights_);
  return sum_up(found, shares_.data(), (aggregate == Aggregate::mean ? shares_ : weights_).data());
}

const Finding& NeighbourParts::find_contributions(const Neighbourhood& found, size_t k,
                                                  Aggregate aggregate) {
  tie_weights(found, k, aggregate, weights_);
  size_t first = 0;
  while (first + 1 < found.size && weights_[first] == 0) ++first;
  const double* weights = weights_.data() + first;
  sum_up({found.query, found.first + first, found.size - first}, weights, weights);
  finding_.deviation = nullptr;
  return finding_;
}

const Finding& NeighbourParts::rescore(double score) {
  if (is_missing(finding_.score)) return finding_;
  const size_t width = reference_.width();
  double* contribution = figures_.data();
  double total = finding_.score;
  if (total == 0) {  // No column stands out, so those that the row has share equally.
    for (size_t j = 0; j < width; ++j) contribution[j] = is_missing(query_[j]) ? 0 : 1;
    total = std::max(1.0, std::accumulate(contribution, contribution + width, 0.0));
  }
  for (size_t j = 0; j < width; ++j) contribution[j] = contribution[j] / total * score;
  finding_.score = score;
  finding_.least_score = score / index_.space().stretch(query_);
  return finding_;
}

void NeighbourParts::expect_feature(const Neighbourhood& found, size_t feature, double patients) {
  const Matrix& values = *reference_.values;
  const size_t width = reference_.width();
  double& expected = figures_[2 * width + feature];
  votes_.clear();
  bool some_lack_it = false;
  for (size_t i = 0; i < found.size; ++i) {
    const double value = values[found[i].row][feature];
    some_lack_it = some_lack_it || is_missing(value);
    if (shares_[i] > 0 && !is_missing(value)) votes_.emplace_back(value, shares_[i]);
  }
  if (some_lack_it) patients = reference_.patients_with(feature, patients_);
  expected = missing_real;
  double dropped = 0;
  if (reference_.scaling.features[feature].categorical) {
    if (!votes_.empty()) expected = commonest_code(votes_, tallies_);
  } else if (!votes_.empty()) {
    dropped = drop_wild_votes(votes_, reference_.scaling.features[feature].spread);
    double sum = 0;
    double weight = 0;
    for (const auto& [value, share] : votes_) {
      sum += share * (value - votes_.front().first);  // so that equal values give that value
      weight += share;
    }
    expected = votes_.front().first + sum / weight;
  }

  figures_[3 * width + feature] = patients - dropped;
}

const Finding& NeighbourParts::expect(const Neighbourhood& found, const Exclusion& exclusion) {
  if (is_missing(finding_.score)) return finding_;
  patients_.clear();
  for (size_t i = 0; i < found.size; ++i) {
    if (shares_[i] == 0) continue;
    members_.assign(1, found[i].row);
    if (!reference_.patients.empty() || found[i].count > 1) {
      constexpr size_t enough_copies = 32;  // Counting too few patients errs on the safe side.
      members_.clear();
      index_.members(found[i], exclusion, enough_copies, members_);
    }
    for (const uint32_t row : members_) patients_.emplace_back(reference_.unit(row), row);
  }
  if (!reference_.patients.empty()) std::sort(patients_.begin(), patients_.end());
  const size_t width = reference_.width();
  double patients = 0;
  for (size_t i = 0; i < patients_.size(); ++i) {
    patients += i == 0 || patients_[i].first != patients_[i - 1].first ? 1 : 0;
  }
  for (size_t j = 0; j < width; ++j) expect_feature(found, j, patients);
  finding_.expected = figures_.data() + 2 * width;
  finding_.support = figures_.data() + 3 * width;
  return finding_;
}

std::vector<NeighbourParts> parts_for_workers(const ReferenceRows& reference, const Index& index,
                                              size_t queries, const Context& context) {
  return {worker_count(context, queries), NeighbourParts(reference, index)};
}

void NeighbourDetector::assess(const Queries& queries, Detail detail, const Context& context,
                               const Receive& receive) const {
  auto workers = parts_for_workers(reference_, index_, queries.size(), context);
  const auto visit = [&](size_t row, const Neighbourhood& found, size_t worker) {
    const Finding& finding = find(found, workers[worker]);
    if (detail == Detail::expectations) workers[worker].expect(found, queries.exclusions[row]);
    receive(row, finding);
  };
  const Matrix points = reference_.scaling.apply(*queries.values, context);
  index_.search(points, queries.exclusions, reach(), context, visit);
}

void NeighbourDetector::assess_training(Aggregate aggregate, const Context& context,
                                        const Receive& receive) {
  const size_t k = reach().k;
  auto workers = parts_for_workers(reference_, index_, reference_.size(), context);
  for (size_t i = 0; i < workers.size(); ++i)
    kept_.emplace_back(reference_.width(), k, reference_.size() / workers.size());
  index_.search_self(reach(), context, [&](size_t row, const Neighbourhood& found, size_t worker) {
    if (kept_[worker].keep_neighbours(row, found))
      return receive(row, workers[worker].find_contributions(found, k, aggregate));
    Finding finding = workers[worker].find(found, k, aggregate);
    kept_[worker].keep_deviations(row, found.size == 0 ? nullptr : finding.deviation);
    finding.deviation = nullptr;
    receive(row, finding);
  });
}

Matrix NeighbourDetector::take_deviations(const Context& context) const {
  if (kept_.empty()) return {};
  Matrix deviations(reference_.size(), reference_.width());
  for (const KeptDeviations& some : kept_) some.write(index_, context, deviations);
  kept_.clear();
  return deviations;
}

double least_gap(const Space& space) {
  double flag = 0;
  for (const Axis& axis : space.axes) flag = std::max(flag, axis.gap * (axis.categorical ? 1 : 2));
  return 1.25 * flag;
}

Metric load_metric(Reader& reader) {
  Metric metric{};
  reader(metric);
  reader.require(metric <= Metric::manhattan);
  return metric;
}

}  // namespace odx
