#include "features/sentinels.hpp"

#include <algorithm>
#include <array>

#include "base/quantiles.hpp"

namespace odx {
namespace {

bool is_usual_code(double value) {
  constexpr std::array<double, 20> codes = {9,    77,    88,     97,      98,   99,   777,
                                            888,  997,   998,    999,     7777, 8888, 9998,
                                            9999, 99999, 999999, 9999999, 99.9, 999.9};
  return value == 0 || value == -1 || value == -7 || value == -8 ||
         std::find(codes.begin(), codes.end(), std::abs(value)) != codes.end();
}

// A cheap test that columns of counts fail at once: they have values that are next to nothing.
bool zero_could_be_apart(const Numbers& numbers, double high) {
  if (numbers.is_whole && numbers.greatest < 10) return false;
  const double tiny = (high > 0 ? high : numbers.greatest) / 16;
  const double near_zero = numbers.is_whole ? std::max(tiny, 2.0) : tiny;
  return std::none_of(numbers.values.begin(), numbers.values.end(),
                      [near_zero](double value) { return value > 0 && value < near_zero; });
}

// Whether `code` lies beyond the ascending `others` by more than they would reach on their own.
bool lies_apart(double code, const std::vector<double>& others) {
  const double gap = std::max(others.front() - code, code - others.back());
  const double spread = sorted_quantile(others, 0.75) - sorted_quantile(others, 0.25);
  size_t distinct = 1;
  for (size_t i = 1; i < others.size(); ++i) distinct += others[i] > others[i - 1] ? 1 : 0;
  const double step = (sorted_quantile(others, 0.95) - sorted_quantile(others, 0.05)) /
                      static_cast<double>(distinct);
  if (code == 0) return distinct >= 10 && gap > spread && gap > 4 * step && gap > others[0] / 2;
  // Nothing else is negative, so no measurement is.
  if (code < 0 && others.front() >= 0) return distinct >= 20 || (distinct >= 2 && gap > 2 * step);
  return distinct >= 2 && gap > 2 * spread && gap > 3 * std::max(step, 1.0);
}

}  // namespace

Sentinels find_sentinels(const Numbers& numbers, double high) {
  const bool low_is_code = numbers.least <= 0 && is_usual_code(numbers.least) &&
                           (numbers.least < 0 || zero_could_be_apart(numbers, high));
  const bool high_is_code = numbers.greatest > 0 && is_usual_code(numbers.greatest);
  if (!low_is_code && !high_is_code) return {};

  std::vector<double> sorted = numbers.values;
  sort_values(sorted);
  // Codes come in families, such as 998 and 999, so all those at either end are held out at once.
  auto begin = sorted.begin();
  auto end = sorted.end();
  while (begin != end && *begin <= 0 && is_usual_code(*begin) &&
         (*begin < 0 || numbers.least == 0)) {
    begin = std::upper_bound(begin, end, *begin);
  }
  while (begin != end && end[-1] > 0.7 * numbers.greatest && is_usual_code(end[-1])) {
    end = std::lower_bound(begin, end, end[-1]);
  }
  const std::vector<double> others(begin, end);
  Sentinels found;
  if (others.size() < 10) return found;
  const auto judge = [&](auto pile, auto last) {
    while (pile != last) {
      const auto next = std::upper_bound(pile, last, *pile);
      // One or two such values are more likely errors, which the detectors will flag.
      if (next - pile >= 3 && lies_apart(*pile, others)) {
        found.codes.push_back(*pile);
        found.count += next - pile;
      }
      pile = next;
    }
  };
  judge(sorted.begin(), begin);
  judge(end, sorted.end());
  return found;
}

}  // namespace odx
