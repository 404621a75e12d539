#include "checks/batch_check.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "checks/magnitudes.hpp"

namespace odx {
namespace {

constexpr size_t landmark_count = landmark_shares.size();

// So many of so many rows.
struct Share {
  double part = 0;
  double whole = 0;

  Share(double some, double all) : part(some), whole(all) {}
  Share(size_t some, size_t all) : Share(static_cast<double>(some), static_cast<double>(all)) {}
  Share over(double divisor) const { return {part / divisor, whole / divisor}; }
  double value() const { return whole > 0 ? part / whole : 0; }
  std::string percent() const { return rounded_text(100 * value(), 2) + "%"; }
};

// Half the G statistic for "both have one rate". Chance passes t about once in exp(t) times.
double surprise(const Share& a, const Share& b) {
  const double rate = (a.part + b.part) / (a.whole + b.whole);
  const auto term = [](double seen, double expected) {
    return seen > 0 ? seen * std::log(seen / expected) : 0;
  };
  const auto terms = [&](const Share& share) {
    return term(share.part, share.whole * rate) +
           term(share.whole - share.part, share.whole * (1 - rate));
  };
  return terms(a) + terms(b);
}

// How many of a batch's numbers lie on each side of each landmark.
struct LandmarkCounts {
  uint32_t observed;
  std::array<uint32_t, landmark_count> below{};
  std::array<uint32_t, landmark_count> above{};

  LandmarkCounts(const std::vector<double>& values, const double* marks) : observed(values.size()) {
    for (const double value : values) {
      for (size_t i = 0; i < landmark_count; ++i) {
        below[i] += value < marks[i] ? 1 : 0;
        above[i] += value > marks[i] ? 1 : 0;
      }
    }
  }

  // No one number is commoner than this: the most that lie on one landmark, or between two.
  size_t fullest_stretch() const {
    uint32_t most = std::max(below.front(), above.back());
    for (size_t i = 0; i < landmark_count; ++i) {
      most = std::max(most, observed - below[i] - above[i]);
      const uint32_t up_to = observed - above[i];
      if (i + 1 < landmark_count && below[i + 1] > up_to)
        most = std::max(most, below[i + 1] - up_to);
    }
    return most;
  }
};

// A change is a problem if it is both large and beyond chance.
class FeatureCheck {
 public:
  explicit FeatureCheck(const Comparison& comparison)
      : feature_(comparison.feature),
        values_(comparison.values),
        training_(comparison.training),
        batch_(comparison.batch),
        correlation_(comparison.correlation),
        // About one clean batch in 10,000 would pass this, over all the comparisons made.
        threshold_(std::log(1e4 * static_cast<double>(comparison.comparisons))) {}

  std::optional<BatchProblem> run() const {
    const Share gaps(batch_.rows - values_.size(), batch_.rows);
    const Share usual_gaps(training_.rows - training_.observed, training_.rows);
    if (has_grown(gaps, usual_gaps, values_.empty() ? 0 : 0.25)) {
      return problem("missing", gaps.percent(), " of its values are missing, against ",
                     usual_gaps.percent(), " in training");
    }
    if (feature_.categorical) return category_problem();
    const LandmarkCounts tally(values_, feature_.landmarks.data());
    if (auto stuck = stuck_number(tally)) return stuck;
    const std::optional<std::string> shift = widest_shift(tally);
    std::optional<BatchProblem> far = far_part(tally.above.back(), true);
    if (!far) far = far_part(tally.below.front(), false);
    if (!shift || (far && far->problem == "units")) return far;
    return numeric_problem(values_, *shift);
  }

 private:
  template <class... Pieces>
  BatchProblem problem(const char* word, const Pieces&... detail) const {
    return {feature_.name, word, concat(detail...)};
  }

  // A patient's rows say less than as many patients would, by Kish's design effect. Whether a value
  // is missing, stuck or of some category may well be the same in all of them.
  bool is_beyond_chance(const Share& now, const Share& before, double correlation = 1) const {
    const auto design_effect = [correlation](const Extent& extent) {
      return 1 + (extent.patient_rows - 1) * correlation;
    };
    return surprise(now.over(design_effect(batch_)), before.over(design_effect(training_))) >
           threshold_;
  }

  bool has_grown(const Share& now, const Share& before, double by, double correlation = 1) const {
    return now.value() > before.value() + by && is_beyond_chance(now, before, correlation);
  }

  Share of_training(double share) const {
    const auto observed = static_cast<double>(training_.observed);
    return {std::min(observed, share * observed), observed};
  }

  // Whether one value has taken the place of nine in ten of the others, or holds most of a column
  // in which no value had over a quarter.
  bool is_stuck(size_t count, const Share& before) const {
    const double usual = before.value();
    const bool was_varied = !feature_.categorical && usual <= 0.25;
    return has_grown({count, values_.size()}, before, was_varied ? 0.25 : 0.9 * (1 - usual));
  }

  BatchProblem stuck_problem(size_t count, const Share& before) const {
    return problem("stuck", Share(count, values_.size()).percent(),
                   " of its values are the same, against at most ", before.percent(),
                   " in training");
  }

  std::optional<BatchProblem> stuck_number(const LandmarkCounts& tally) const {
    const Share before = of_training(std::max(0.25, feature_.tied_share));
    if (!is_stuck(tally.fullest_stretch(), before)) return std::nullopt;
    std::vector<double> values = values_;
    const double median = quantile(values, 0.5);
    const size_t count = std::count(values.begin(), values.end(), median);
    if (!is_stuck(count, before)) return std::nullopt;
    return stuck_problem(count, before);
  }

  // A part of the batch that lies far out in one tail, while the rest is as in training.
  // So many values are `beyond` the outermost landmark.
  std::optional<BatchProblem> far_part(size_t beyond, bool is_high) const {
    const std::vector<double>& before = feature_.landmarks;
    const size_t observed = values_.size();
    const double tail = landmark_shares.front();
    if (feature_.is_date ||
        !(is_high ? feature_.high > 0 && feature_.low >= 0 : feature_.low > 0) ||
        beyond == observed ||
        !has_grown({beyond, observed}, of_training(tail), 0.02, correlation_)) {
      return std::nullopt;
    }
    std::vector<double> rest = values_;
    sort_values(rest);
    if (!is_high) std::reverse(rest.begin(), rest.end());
    const double edge = is_high ? 2 * feature_.high : feature_.low / 2;
    const auto first_far = std::find_if(rest.begin(), rest.end(), [&](double value) {
      return is_high ? value > edge : value < edge;
    });
    std::vector<double> part(first_far, rest.end());
    rest.erase(first_far, rest.end());
    const Share share(part.size(), observed);
    const double middle = quantile(rest, 0.5);
    if (share.value() < 1.5 * tail || 2 * part.size() < beyond || middle < before[2] ||
        middle > before[4]) {
      return std::nullopt;
    }
    const std::vector<double> now =
        quantiles(part, {landmark_shares.begin(), landmark_shares.end()});
    const std::optional<double> factor = now[1] < now[5] ? unit_factor(part, now) : std::nullopt;
    // If many of the changed values fall short of the edge, those past it overstate the factor.
    const bool is_whole = share.part >= 0.85 * (static_cast<double>(beyond) -
                                                tail * static_cast<double>(rest.size()));
    const std::string size =
        factor && is_whole
            ? concat("about ", rounded_text(*factor, 2), " times those in training")
            : concat("far ", is_high ? "above" : "below", " the usual range in training");
    return problem(factor ? "units" : "drift", share.percent(), " of its values are ", size,
                   factor ? ", as after a change of units in some rows" : "");
  }

  std::optional<BatchProblem> category_problem() const {
    const std::vector<size_t>& counts = feature_.counts;
    const size_t observed = values_.size();
    std::vector<size_t> seen(counts.size() + 1);  // the last is for the unseen categories
    for (const double code : values_) ++seen[std::min(counts.size(), static_cast<size_t>(code))];
    // Labels seen once tell how often new ones are to be expected (Good, 1953).
    const size_t lone = std::count(counts.begin(), counts.end(), size_t{1});
    const Share unseen(seen.back(), observed);
    const Share expected(lone, std::max(lone, training_.observed));
    if (has_grown(unseen, expected, 0.01 + std::min(expected.value(), 0.2))) {
      return problem("categories", unseen.percent(),
                     " of its values are categories that the model has not seen");
    }
    const size_t commonest = *std::max_element(seen.begin(), seen.end());
    const Share usual(std::min(counts[static_cast<size_t>(feature_.typical)], training_.observed),
                      training_.observed);
    if (is_stuck(commonest, usual)) return stuck_problem(commonest, usual);
    for (size_t code = 0; code < counts.size() && observed > 0; ++code) {
      const Share now(seen[code], observed);
      const Share before(std::min(counts[code], training_.observed), training_.observed);
      if (std::abs(now.value() - before.value()) > 0.3 && is_beyond_chance(now, before)) {
        return problem("drift", "one category has gone from ", before.percent(), " of the rows to ",
                       now.percent());
      }
    }
    return std::nullopt;
  }

  // At most a share p of the training values lie strictly under their p quantile, ties or not.
  std::optional<std::string> widest_shift(const LandmarkCounts& tally) const {
    std::optional<std::string> shift;
    double widest = 0;
    const auto compare = [&](size_t count, double most, const char* end) {
      const auto observed = static_cast<double>(training_.observed);
      const Share now(count, values_.size());
      const Share before(std::min(observed, most * observed + 1), observed);
      if (!has_grown(now, before, std::max(widest, most < 0.05 ? 0.15 : 0.25), correlation_))
        return;
      widest = now.value() - before.value();
      shift = concat(now.percent(), " of its values are as ", end, " as the ", end, "est ",
                     rounded_text(100 * most, 3), "% in training");
    };
    for (size_t i = 0; i < landmark_count; ++i) {
      compare(tally.below[i], landmark_shares[i], "low");
      compare(tally.above[i], 1 - landmark_shares[i], "high");
    }
    return shift;
  }

  BatchProblem numeric_problem(std::vector<double> values, const std::string& shift) const {
    const std::vector<double> now =
        quantiles(values, {landmark_shares.begin(), landmark_shares.end()});
    if (has_counted_on(now)) {
      return problem("counter", "its values carry on from where the training values end, as those ",
                     "of a counter or a date do; leave it out of the features");
    }
    // A handful of sick patients may share a high level, and show too little of their spread.
    constexpr double enough_patients = 20;
    const bool is_telling =
        static_cast<double>(values.size()) / batch_.patient_rows >= enough_patients ||
        now[3] > 2 * feature_.high || now[3] < feature_.low / 2;
    if (const auto factor = is_telling ? unit_factor(values, now) : std::nullopt) {
      return problem("units", "its values are about ", rounded_text(*factor, 2),
                     " times those in training, as after a change of units");
    }
    return problem("drift", shift);
  }

  // Whether evenly spread training values are followed by a batch that starts near their end.
  bool has_counted_on(const std::vector<double>& now) const {
    const std::vector<double>& before = feature_.landmarks;
    const double range = feature_.high - feature_.low;
    const bool is_even = before[4] - before[2] > 0.42 * range;  // 0.53 if flat, 0.34 if normal
    return is_even && range > 0 && now[0] >= before.back() && now[0] - before.back() < range / 2;
  }

  // The factor, if the level has changed by half or more and the spread has changed with it.
  std::optional<double> unit_factor(const std::vector<double>& values,
                                    const std::vector<double>& now) const {
    const std::vector<double>& before = feature_.landmarks;
    const size_t level = std::abs(before[3]) > (before[4] - before[2]) / 4 ? 3 : 5;
    if (!(now[level] / before[level] > 0)) return {};
    const double factor = mean_size(values, now) / feature_.mean_size;
    const double stretch = (now[5] - now[1]) / (before[5] - before[1]);
    if (feature_.is_date || !(factor > 0 && std::isfinite(factor)) || !(stretch > 0)) return {};
    const double change = std::log(factor);
    const bool spread_follows =
        std::isinf(stretch) || std::abs(std::log(stretch) - change) < 0.6 * std::abs(change);
    if (std::abs(change) < std::log(1.5) || !spread_follows) return {};
    return factor;
  }

  const Feature& feature_;
  const std::vector<double>& values_;
  Extent training_;
  Extent batch_;
  double correlation_;
  double threshold_;
};

}  // namespace

std::optional<BatchProblem> check_feature(const Comparison& comparison) {
  return FeatureCheck(comparison).run();
}

}  // namespace odx
