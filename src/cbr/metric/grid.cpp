#include "cbr/metric/grid.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/distributions.hpp"
#include "base/hash.hpp"
#include "base/quantiles.hpp"
#include "dataset/sample.hpp"

namespace odx {
namespace {

constexpr int knots_a_side = 24;
constexpr double knot_spacing = 0.125;  // in normal scores

// A float drops the last bits, in which maths libraries differ.
double portable(double value) { return static_cast<float>(value); }

void place_knots(std::vector<double> values, std::vector<double>& knots,
                 std::vector<double>& scores) {
  if (values.empty()) return;
  sort_values(values);
  const auto last = static_cast<double>(values.size() - 1);
  const auto add = [&](double value) {
    if (!knots.empty() && value <= knots.back()) return;
    const auto [from, to] = std::equal_range(values.begin(), values.end(), value);
    const auto twice_rank = static_cast<double>((from - values.begin()) + (to - values.begin()));
    knots.push_back(value);
    scores.push_back(portable(-normal_tail_inverse(twice_rank / (2 * (last + 1)))));
  };
  for (int step = -knots_a_side; step <= knots_a_side; ++step) {
    const double from_end = std::floor(portable(normal_tail(std::abs(step) * knot_spacing)) * last);
    add(values[static_cast<size_t>(step <= 0 ? from_end : last - from_end)]);
  }
  add(values.back());
  if (values.front() < knots.front()) {
    knots.insert(knots.begin(), values.front());
    scores.insert(scores.begin(), scores.front() - knot_spacing);
  }
}

// A category counts by how often it occurs, so that its label does not matter.
std::vector<uint64_t> hash_cases(const Precedents& precedents, const Grid& grid,
                                 const Context& context) {
  const Matrix& values = precedents.values();
  std::vector<Positions> frequencies(precedents.width());
  for (size_t j = 0; j < precedents.width(); ++j) {
    if (!precedents.scale(j).categorical) continue;
    frequencies[j].resize(precedents.category_count(j));
    for (const double code : values.observed(j)) ++frequencies[j][static_cast<size_t>(code)];
  }
  std::vector<uint64_t> hashes(precedents.size());
  parallel_each(context, "ordering cases", hashes.size(), 4096, [&](size_t i, size_t) {
    for (const uint32_t j : precedents.named_order()) {
      const int32_t at = grid.position(j, values[i][j]);
      hashes[i] = mix(hashes[i], at < 0 || frequencies[j].empty() ? at : frequencies[j][at]);
    }
  });
  return hashes;
}

Positions rank_classes(const Precedents& precedents, const std::vector<uint64_t>& hashes) {
  const std::vector<size_t>& sizes = precedents.class_sizes();
  std::vector<uint64_t> keys(sizes.size());
  for (size_t i = 0; i < hashes.size(); ++i) keys[precedents.classes()[i]] += hashes[i];
  Positions order = all_positions(sizes.size());
  std::sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
    return std::tie(sizes[b], keys[a], a) < std::tie(sizes[a], keys[b], b);
  });
  Positions ranks(order.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// Tells equal cases apart by their outcome and their patient's other visits. Those that differ only
// within a step of the grid draw their lots in the order of their values.
Positions order_cases(const Precedents& precedents, const Positions& class_ranks,
                      std::vector<uint64_t> hashes) {
  Positions order = all_positions(hashes.size());
  for (const uint32_t i : order) hashes[i] = mix(hashes[i], class_ranks[precedents.classes()[i]]);
  const std::vector<int32_t>& patients = precedents.reference().patients;
  if (!patients.empty()) {
    std::vector<uint64_t> histories(*std::max_element(patients.begin(), patients.end()) + 1);
    const auto repeats = [&](uint32_t i) { return precedents.visits(patients[i]) > 1; };
    for (const uint32_t i : order) {
      if (repeats(i)) histories[patients[i]] += hashes[i];
    }
    for (const uint32_t i : order) {
      if (repeats(i)) hashes[i] = mix(hashes[i], histories[patients[i]]);
    }
  }
  const Matrix& values = precedents.values();
  const auto precedes = [&](uint32_t a, uint32_t b) {
    if (hashes[a] != hashes[b]) return hashes[a] < hashes[b];
    for (const uint32_t j : precedents.named_order()) {
      if (values[a][j] < values[b][j]) return true;
      if (values[b][j] < values[a][j]) return false;
    }
    return a < b;
  };
  // The hashes are spread evenly, so their first bits nearly sort them.
  const auto bucket = [&](uint32_t i) { return (hashes[i] >> 32U) * order.size() >> 32U; };
  const PositionLists buckets = PositionLists::by_key(order.size(), mapped(order, bucket));
  order = buckets.all();
  auto from = order.begin();
  for (size_t b = 0; b < order.size(); ++b) {
    const auto to = from + static_cast<ptrdiff_t>(buckets[b].size());
    std::sort(from, to, precedes);
    from = to;
  }
  return take(order, draw_lots(take(hashes, order), order.size()));
}

}  // namespace

Grid Grid::of(const Precedents& precedents, const Context& context) {
  Grid grid;
  grid.knots.resize(precedents.width());
  grid.normal_scores.resize(precedents.width());
  parallel_for(context, "ranking columns", precedents.width(), 1, [&](size_t j, size_t, size_t) {
    if (precedents.scale(j).categorical) return;
    place_knots(precedents.values().observed(j), grid.knots[j], grid.normal_scores[j]);
  });
  std::vector<uint64_t> hashes = hash_cases(precedents, grid, context);
  grid.class_ranks = rank_classes(precedents, hashes);
  grid.order = order_cases(precedents, grid.class_ranks, std::move(hashes));
  return grid;
}

int32_t Grid::position(size_t feature, double value) const {
  if (is_missing(value)) return absent;
  const std::vector<double>& at = knots[feature];
  if (at.empty()) return static_cast<int32_t>(value);
  // The value may be the next knot itself.
  const size_t knot = std::max<size_t>(count_below(at, value), 1) - 1;
  const auto below = at.begin() + static_cast<ptrdiff_t>(knot);
  const auto whole = static_cast<int32_t>(below - at.begin()) * steps;
  if (below + 1 == at.end()) return whole;
  // Decimal data never lands on this rounding boundary, where a change of units could tip it.
  constexpr double boundary = 0.4142135623730951;
  return whole + static_cast<int32_t>((value - *below) / (below[1] - *below) * steps + boundary);
}

Positions Grid::sample_with_rare(const Precedents& precedents, size_t most) const {
  const Positions rare = precedents.rare_classes();
  if (rare.empty()) return sample(most);
  const std::vector<size_t>& sizes = precedents.class_sizes();
  std::vector<size_t> quotas(sizes.size());
  size_t left = precedents.size();
  for (const uint32_t c : rare) {
    quotas[c] =
        std::min(sizes[c], std::max(most / (2 * rare.size()), most * sizes[c] / order.size()));
    left -= sizes[c];
  }
  const size_t room = std::max(most / 2, most - std::min(most, sum_of(quotas)));
  for (size_t c = 0; c < sizes.size(); ++c) {
    if (quotas[c] == 0) quotas[c] = std::min(sizes[c], room * sizes[c] / left + 1);
  }
  // As in a case-control study, more than a few controls for each case add little but cost.
  constexpr size_t controls = 5;
  constexpr size_t fewest_controls = 2000;
  size_t& largest =
      quotas[std::min_element(class_ranks.begin(), class_ranks.end()) - class_ranks.begin()];
  largest = std::min(largest, std::max(fewest_controls, controls * (sum_of(quotas) - largest)));
  std::vector<size_t> taken(sizes.size());
  Positions cases;
  for (const uint32_t i : order) {
    const uint32_t c = precedents.classes()[i];
    if (taken[c]++ < quotas[c]) cases.push_back(i);
  }
  return cases;
}

Positions Grid::folds(const Precedents& precedents) const {
  std::unordered_map<int32_t, uint32_t> of_patient;
  Positions dealt = class_ranks;
  Positions fold_of(order.size());
  for (const uint32_t i : order) {
    const int32_t patient = precedents.reference().patient(i);
    if (const auto found = of_patient.find(patient); found != of_patient.end()) {
      fold_of[i] = found->second;
      continue;
    }
    fold_of[i] = dealt[precedents.classes()[i]]++ % fold_count;
    if (precedents.visits(patient) > 1) of_patient[patient] = fold_of[i];
  }
  return fold_of;
}

Positions Grid::sample(size_t most) const {
  return {order.begin(), order.begin() + static_cast<ptrdiff_t>(std::min(most, order.size()))};
}

}  // namespace odx
