#include "detectors/columnwise/tails.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/quantiles.hpp"

namespace odx {
namespace {

// A number's part, from minus the logs of the shares at or below it and at or above it.
struct TailPart {
  TailRule rule;
  int skew;
  double weight;

  double of(double left, double right) const {
    const double skewed = skew > 0 ? right : skew < 0 ? left : left + right;
    const double other = rule == TailRule::copod ? (left + right) / 2 : std::max(left, right);
    return weight * std::max(skewed, other);
  }
};

double bounded_weight(const FeatureScale& scale) {
  return std::min(scale.weight, limits::magnitude);
}

Matrix by_column(const Matrix& rows, const Context& context) {
  constexpr size_t block_rows = 32;
  Matrix columns(rows.columns(), rows.rows());
  parallel_for(context, "ranking", rows.rows(), block_rows * (1 + 4000 / rows.columns()),
               [&](size_t begin, size_t end, size_t) {
                 for (; begin < end; begin += block_rows) {
                   const size_t last = std::min(begin + block_rows, end);
                   for (size_t j = 0; j < rows.columns(); ++j) {
                     for (size_t row = begin; row < last; ++row) columns[j][row] = rows[row][j];
                   }
                 }
               });
  return columns;
}

}  // namespace

Tails::Tails(const ReferenceRows& reference, TailRule rule, Parts& parts, const Context& context)
    : reference_(reference),
      rule_(rule),
      margins_(reference, context),
      columns_(reference.width()),
      logs_(reference.size() + 1, 0) {
  for (size_t count = 2; count < logs_.size(); ++count)
    logs_[count] = std::log(static_cast<double>(count));
  const size_t rows = reference.size();
  const size_t groups = std::clamp<size_t>(columns_.size() / 4, 1, 32);
  parts = {by_column(*reference.values, context), Matrix(groups, rows, 0)};
  const Visits visits = repeated_patients();
  patients_ = rows;
  for (const Positions& theirs : visits.rows) patients_ -= theirs.size() - 1;
  std::vector<Workspace> spaces(worker_count(context, groups));
  // Each group takes its columns in turn, so that its sum does not depend on the threads.
  const Context quiet{{}, nullptr, 0, rows * groups < 20'000 ? 1 : spaces.size()};
  for (size_t first = 0; first < columns_.size(); first += groups) {
    context.progress("ranking", static_cast<double>(first) / static_cast<double>(columns_.size()));
    parallel_each(quiet, "ranking", std::min(groups, columns_.size() - first), 1,
                  [&](size_t group, size_t worker) {
                    learn_column(first + group, visits, spaces[worker], parts.own[first + group],
                                 parts.held_out[group]);
                  });
  }
}

double Tails::part(size_t feature, double value, bool is_known_patient) const {
  if (is_missing(value)) return missing_real;
  const Ranks& ranks = columns_[feature].ranks;
  const size_t place = count_below(ranks.values, value);
  const bool is_met = place < ranks.values.size() && ranks.values[place] == value;
  const Counts counts{ranks.below[place], ranks.below[place + (is_met ? 1 : 0)], ranks.count()};
  return part(feature, value, counts,
              is_known_patient && is_met ? std::nullopt : std::optional(no_patient));
}

Tails::Visits Tails::repeated_patients() const {
  PatientRows rows;
  for (uint32_t row = 0; row < reference_.patients.size(); ++row)
    rows.emplace_back(reference_.unit(row), row);
  std::sort(rows.begin(), rows.end());
  Visits visits{{}, std::vector<uint8_t>(reference_.size(), 0)};
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].first != rows[i - 1].first) continue;
    if (visits.has_others[rows[i - 1].second] == 0) visits.rows.push_back({rows[i - 1].second});
    visits.rows.back().push_back(rows[i].second);
    visits.has_others[rows[i - 1].second] = visits.has_others[rows[i].second] = 1;
  }
  return visits;
}

double Tails::part(size_t feature, double value, const Counts& counts,
                   std::optional<int64_t> left_out) const {
  const TailPart rule{rule_, columns_[feature].skew,
                      bounded_weight(reference_.scaling.features[feature])};
  if (reference_.scaling.features[feature].categorical)
    return rule.weight * margins_.rarity(feature, counts.at_or_below - counts.below);
  double left = logs_[counts.all] - logs_[counts.at_or_below];
  double right = logs_[counts.all] - logs_[counts.all - counts.below];
  // Past the last sound value, the tail goes on as an exponential one through the median and that
  // value would.
  if (left_out) (left > right ? left : right) *= margins_.times_as_far(feature, value, *left_out);
  return rule.of(left, right);
}

void Tails::tabulate(size_t j, Array<std::array<double, 2>>& parts) const {
  const Ranks& ranks = columns_[j].ranks;
  const uint32_t* below = ranks.below.data();
  const uint32_t all = ranks.count();
  const size_t distinct = ranks.values.size();
  const bool is_numeric = !reference_.scaling.features[j].categorical;
  const TailPart rule{rule_, columns_[j].skew, bounded_weight(reference_.scaling.features[j])};
  const double* logs = logs_.data();
  parts.resize(distinct + 1);
  for (size_t place = 0; place < distinct; ++place) {
    const uint32_t lower = below[place + 1];
    const uint32_t higher = all - below[place];
    if (is_numeric && lower > 1 && higher > 1) {
      parts[place] = {rule.of(logs[all] - logs[lower], logs[all] - logs[higher]),
                      rule.of(logs[all - 1] - logs[lower - 1], logs[all - 1] - logs[higher - 1])};
      continue;
    }
    // A value that is alone at an end lies past those of all the other rows.
    const int64_t patient = margins_.patient_at_end(j, place > 0);
    parts[place] = {part(j, ranks.values[place], {below[place], lower, all}, std::nullopt),
                    part(j, ranks.values[place], {below[place], lower - 1, all - 1}, patient)};
  }
  parts.back() = {missing_real, 0};
}

void Tails::learn_column(size_t j, const Visits& visits, Workspace& space, double* own,
                         double* held_out) {
  const Ranks& ranks = columns_[j].ranks = space.ranker.rank(own, reference_.size());
  columns_[j].skew = ranks.skew();
  const Array<uint32_t>& places = space.ranker.places();
  tabulate(j, space.parts);
  const auto* parts = space.parts.data();
  const auto gap = static_cast<uint32_t>(ranks.values.size());
  for (size_t row = 0; row < places.size(); ++row) {
    const auto [with_row, without_row] = parts[std::min(places[row], gap)];
    own[row] = with_row;
    if (visits.has_others[row] == 0) held_out[row] += without_row;
  }

  Positions theirs;
  for (const Positions& rows : visits.rows) {
    theirs.clear();
    for (const uint32_t row : rows) {
      if (places[row] != ColumnRanker::no_place) theirs.push_back(places[row]);
    }
    std::sort(theirs.begin(), theirs.end());
    for (const uint32_t row : rows) {
      if (places[row] == ColumnRanker::no_place) continue;
      const auto [first, last] = std::equal_range(theirs.begin(), theirs.end(), places[row]);
      const uint32_t place = places[row];
      const Counts others{ranks.below[place] - static_cast<uint32_t>(first - theirs.begin()),
                          ranks.below[place + 1] - static_cast<uint32_t>(last - theirs.begin()),
                          ranks.count() - static_cast<uint32_t>(theirs.size())};
      held_out[row] += part(j, ranks.values[place], others, reference_.unit(row));
    }
  }
}

}  // namespace odx
