#include "cbr/confusion.hpp"

#include <algorithm>

#include "base/quantiles.hpp"

namespace odx {
namespace {

// Twice the number of pairs in which the class's own case scores higher; a tie counts half.
int64_t twice_concordant(std::vector<double> own, std::vector<double> others) {
  sort_values(others);
  sort_values(own);
  int64_t count = 0;
  size_t below = 0;
  size_t up_to = 0;
  for (const double score : own) {
    while (below < others.size() && others[below] < score) ++below;
    while (up_to < others.size() && others[up_to] <= score) ++up_to;
    count += static_cast<int64_t>(below + up_to);
  }
  return count;
}

}  // namespace

void Confusion::rank(size_t truth, const std::vector<double>& scores) {
  for (size_t c = 0; c < classes_.size(); ++c) {
    if (is_missing(scores[c])) continue;
    (c == truth ? classes_[c].own_scores : classes_[c].other_scores).push_back(scores[c]);
  }
}

void Confusion::add(size_t truth, int32_t proposed, const std::vector<double>& chances) {
  ++rows_;
  ++classes_[truth].cases;
  if (proposed == missing_code) {
    ++classes_[truth].declined;
  } else if (static_cast<size_t>(proposed) == truth) {
    ++classes_[truth].hits;
  } else {
    ++classes_[proposed].false_alarms;
  }
  for (size_t c = 0; c < classes_.size(); ++c) {
    const double miss = chances[c] - (c == truth ? 1 : 0);
    classes_[c].squares += miss * miss;
  }
}

Table Confusion::table(Column names, const Array<int32_t>& shown) const {
  Table result{shown.size(), {}, {}};
  result.add(std::move(names));
  const auto add_counts = [&](const char* name, const auto& of) {
    Array<int64_t> cells;
    for (const int32_t c : shown) cells.push_back(of(classes_[c]));
    result.add(Column::of_integers(name, std::move(cells)));
  };
  // A rate with nothing to count is 0 over 0, which is missing.
  const auto add_rates = [&](const char* name, const auto& part, const auto& whole) {
    Array<double> cells;
    for (const int32_t c : shown) {
      cells.push_back(static_cast<double>(part(classes_[c])) /
                      static_cast<double>(whole(classes_[c])));
    }
    result.add(Column::of_reals(name, std::move(cells)));
  };
  const auto all = [&](const Counts&) { return static_cast<int64_t>(rows_); };
  const auto cases = [](const Counts& c) { return c.cases; };
  const auto others = [&](const Counts& c) { return all(c) - c.cases; };
  const auto tp = [](const Counts& c) { return c.hits; };
  const auto fp = [](const Counts& c) { return c.false_alarms; };
  const auto tn = [&](const Counts& c) { return others(c) - c.false_alarms; };
  const auto fn = [](const Counts& c) { return c.cases - c.hits; };
  int64_t hits = 0;
  int64_t commonest = 0;
  for (const Counts& c : classes_) {
    hits += c.hits;
    commonest = std::max(commonest, c.cases);
  }
  add_counts("tp", tp);
  add_counts("fp", fp);
  add_counts("tn", tn);
  add_counts("fn", fn);
  add_rates("sensitivity", tp, cases);
  add_rates("specificity", tn, others);
  add_rates(
      "accuracy", [&](const Counts& c) { return tp(c) + tn(c); }, all);
  add_rates(
      "error", [&](const Counts& c) { return fp(c) + fn(c); }, all);
  add_rates(
      "mse", [](const Counts& c) { return c.squares; }, all);
  add_counts("declined", [](const Counts& c) { return c.declined; });
  add_rates(
      "overall", [&](const Counts&) { return hits; }, all);
  add_rates(
      "baseline", [&](const Counts&) { return commonest; }, all);
  add_rates("ppv", tp, [&](const Counts& c) { return tp(c) + fp(c); });
  add_rates("npv", tn, [&](const Counts& c) { return tn(c) + fn(c); });
  add_rates(
      "auc", [](const Counts& c) { return twice_concordant(c.own_scores, c.other_scores); },
      [](const Counts& c) { return 2 * c.own_scores.size() * c.other_scores.size(); });
  return result;
}

}  // namespace odx
