#include "schema/records/separation.hpp"

#include "base/quantiles.hpp"

namespace odx {

std::vector<double> log_sizes(const std::vector<double>& numbers) {
  std::vector<double> sizes;
  for (const double number : numbers) {
    if (std::isfinite(number) && number != 0) sizes.push_back(std::abs(number));
  }
  // A zero counts as a little under the small values.
  const double floor = sizes.empty() ? 1 : quantile(sizes, 0.05) / 2;
  return mapped(numbers, [floor](double number) {
    return std::isfinite(number) ? std::log(std::abs(number) + floor) : missing_real;
  });
}

Separation::Separation(const Partition& groups, const std::vector<double>& sizes)
    : means(groups.groups) {
  std::vector<double> counts(groups.groups);
  double squares = 0;
  for (size_t row = 0; row < sizes.size(); ++row) {
    if (groups.codes[row] < 0 || is_missing(sizes[row])) continue;
    ++counts[groups.codes[row]];
    means[groups.codes[row]] += sizes[row];
    squares += sizes[row] * sizes[row];
  }
  const double rows = sum_of(counts);
  const double total = squares - sum_of(means) * sum_of(means) / rows;
  double within = squares;
  double filled = 0;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  for (size_t group = 0; group < counts.size(); ++group) {
    if (counts[group] == 0) continue;
    ++filled;
    means[group] /= counts[group];
    within -= counts[group] * means[group] * means[group];
    if (counts[group] < 3) continue;
    least = std::min(least, means[group]);
    greatest = std::max(greatest, means[group]);
  }
  if (rows <= filled || !(total > 1e-12 * squares)) return;
  share = 1 - (within / (rows - filled)) / (total / (rows - 1));
  ratio = std::exp(std::max(0.0, greatest - least));
}

double partial_correlation(const Partition& groups, const std::vector<double>& first,
                           const std::vector<double>& second) {
  const std::vector<double> first_means = Separation(groups, first).means;
  const std::vector<double> second_means = Separation(groups, second).means;
  double products = 0;
  double first_squares = 0;
  double second_squares = 0;
  for (size_t row = 0; row < first.size(); ++row) {
    const int32_t group = groups.codes[row];
    if (group < 0 || is_missing(first[row]) || is_missing(second[row])) continue;
    const double a = first[row] - first_means[group];
    const double b = second[row] - second_means[group];
    products += a * b;
    first_squares += a * a;
    second_squares += b * b;
  }
  const double scale = std::sqrt(first_squares * second_squares);
  return scale > 0 ? products / scale : 0;
}

}  // namespace odx
