// COPOD and ECOD (Li and others, 2020 and 2022): each cell's part is minus the log of the share of
// its column that lies as far out, and the score is their sum. Tied values count in full on both
// sides. Nothing is stored, since the ranks follow from the training rows.
#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "base/quantiles.hpp"
#include "detectors/columnwise/margins.hpp"
#include "detectors/columnwise/ranks.hpp"
#include "detectors/columnwise/sums.hpp"
#include "detectors/detector.hpp"

namespace odx {
namespace {

enum class TailRule : uint8_t { copod, ecod };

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

// Between rows and columns, cells are copied so many rows at a time.
constexpr size_t block_rows = 32;

void copy_block(const Matrix& columns, size_t first, size_t count, Matrix& rows) {
  const size_t width = columns.rows();
  for (size_t j = 0; j < width; ++j) {
    const double* from = columns[j] + first;
    double* to = rows[0] + j;
    for (size_t i = 0; i < count; ++i) to[i * width] = from[i];
  }
}

// The empirical distributions of the columns, and the parts that they give.
class Tails {
 public:
  // One column a training row.
  struct Parts {
    Matrix own;  // one row a feature; missing where the cell is
    // As if the row's patient were not among the training rows; each row sums some features.
    Matrix held_out;
  };

  Tails(const ReferenceRows& reference, TailRule rule, Parts& parts, const Context& context)
      : reference_(reference),
        rule_(rule),
        margins_(reference, context),
        columns_(reference.width()),
        logs_(reference.size() + 1, 0) {
    for (size_t count = 2; count < logs_.size(); ++count)
      logs_[count] = std::log(static_cast<double>(count));
    const size_t rows = reference.size();
    const size_t groups = std::clamp<size_t>(columns_.size() / 4, 1, 32);
    parts = {transposed(*reference.values, context), Matrix(groups, rows, 0)};
    const Visits visits = repeated_patients();
    std::vector<Workspace> spaces(worker_count(context, groups));
    // Each group takes its columns in turn, so that its sum does not depend on the threads.
    const Context quiet{{}, nullptr, 0, rows * groups < 20'000 ? 1 : spaces.size()};
    for (size_t first = 0; first < columns_.size(); first += groups) {
      context.progress("ranking",
                       static_cast<double>(first) / static_cast<double>(columns_.size()));
      parallel_each(quiet, "ranking", std::min(groups, columns_.size() - first), 1,
                    [&](size_t group, size_t worker) {
                      learn_column(first + group, visits, spaces[worker], parts.own[first + group],
                                   parts.held_out[group]);
                    });
    }
  }

  const Margins& margins() const { return margins_; }

  double part(size_t feature, double value) const {
    if (is_missing(value)) return missing_real;
    const Ranks& ranks = columns_[feature].ranks;
    const size_t place = count_below(ranks.values, value);
    const bool is_met = place < ranks.values.size() && ranks.values[place] == value;
    const Counts counts{ranks.below[place], ranks.below[place + (is_met ? 1 : 0)], ranks.count()};
    return part(feature, value, counts, no_patient);
  }

 private:
  struct Distribution {
    Ranks ranks;
    int skew = 0;
  };
  struct Visits {
    std::vector<Positions> rows;      // of each patient who has several
    std::vector<uint8_t> has_others;  // by row
  };
  struct Workspace {
    ColumnRanker ranker;
    Array<std::array<double, 2>> parts;
  };
  // Of the values that a cell is held against.
  struct Counts {
    uint32_t below;
    uint32_t at_or_below;
    uint32_t all;
  };

  static Matrix transposed(const Matrix& rows, const Context& context) {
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

  Visits repeated_patients() const {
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

  double part(size_t feature, double value, const Counts& counts, int64_t patient) const {
    const TailPart rule = rule_of(feature);
    if (reference_.scaling.features[feature].categorical)
      return rule.weight * margins_.rarity(feature, counts.at_or_below - counts.below);
    double left = logs_[counts.all] - logs_[counts.at_or_below];
    double right = logs_[counts.all] - logs_[counts.all - counts.below];
    // No value lies as far out, so the tail goes on as an exponential one through the median and
    // the last value would.
    if (counts.at_or_below == 0) left *= margins_.times_as_far(feature, value, patient);
    if (counts.below == counts.all) right *= margins_.times_as_far(feature, value, patient);
    return rule.of(left, right);
  }

  TailPart rule_of(size_t feature) const {
    const double weight = reference_.scaling.features[feature].weight;
    return {rule_, columns_[feature].skew, std::min(weight, limits::magnitude)};
  }

  // For each distinct value, its part with and without one of the rows that have it; lastly a
  // gap's.
  void tabulate(size_t j, Array<std::array<double, 2>>& parts) const {
    const Ranks& ranks = columns_[j].ranks;
    const uint32_t* below = ranks.below.data();
    const uint32_t all = ranks.count();
    const size_t distinct = ranks.values.size();
    const bool is_numeric = !reference_.scaling.features[j].categorical;
    const TailPart rule = rule_of(j);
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
      parts[place] = {part(j, ranks.values[place], {below[place], lower, all}, no_patient),
                      part(j, ranks.values[place], {below[place], lower - 1, all - 1}, patient)};
    }
    parts.back() = {missing_real, 0};
  }

  // `own` comes with the column's values, and `held_out` is added to.
  void learn_column(size_t j, const Visits& visits, Workspace& space, double* own,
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

  const ReferenceRows& reference_;
  TailRule rule_;
  Margins margins_;
  std::vector<Distribution> columns_;
  std::vector<double> logs_;  // of each count, and 0 for none
};

class TailSum : public Detector {
 public:
  TailSum(const ReferenceRows& reference, TailRule rule) : reference_(reference), rule_(rule) {}

  void learn(const Context& context, const Receive& receive) {
    Tails::Parts parts;
    tails_.get([&] { return std::make_unique<const Tails>(reference_, rule_, parts, context); });
    const Matrix& values = *reference_.values;
    const GapStretch* stretch = nullptr;
    if (!values.is_complete())
      stretch = &stretch_.get([&] { return GapStretch(parts.own, context); });
    std::vector<double> held_out(values.rows());
    const size_t width = values.columns();
    parallel_for(context, "scoring", values.rows(), 1 + 100'000 / width,
                 [&](size_t begin, size_t end, size_t) {
                   Matrix block(block_rows, width);
                   std::vector<double> shares(width);
                   for (size_t row = begin; row < end; ++row) {
                     const size_t at = (row - begin) % block_rows;
                     if (at == 0)
                       copy_block(parts.own, row, std::min(block_rows, end - row), block);
                     receive(row, add_up(values[row], block[at], stretch, shares.data()));
                     double sum = 0;
                     for (size_t i = 0; i < parts.held_out.rows(); ++i)
                       sum += parts.held_out[i][row];
                     held_out[row] =
                         stretch == nullptr ? sum : std::max(sum, stretch->whole(sum, values[row]));
                   }
                 });
    parts = {};
    held_out_ = calibrate_held_out(reference_, std::move(held_out), shape());
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    const Tails& tails = this->tails(context);
    const Matrix& values = *queries.values;
    const GapStretch* stretch = nullptr;
    if (!values.is_complete())
      stretch = &stretch_.get([&] { return learn_stretch(tails, context); });
    const size_t width = values.columns();
    const bool expects = detail == Detail::expectations;
    const double* support = expects ? tails.margins().support().data() : nullptr;
    // A column at a time, whose searches then share the cache and run side by side.
    parallel_for(context, "scoring", values.rows(), 1 + 30'000 / width,
                 [&](size_t begin, size_t end, size_t) {
                   Matrix parts(end - begin, width);
                   for (size_t j = 0; j < width; ++j) {
                     for (size_t row = begin; row < end; ++row)
                       parts[row - begin][j] = tails.part(j, values[row][j]);
                   }
                   std::vector<double> shares(width);
                   for (size_t row = begin; row < end; ++row) {
                     Finding finding =
                         add_up(values[row], parts[row - begin], stretch, shares.data());
                     finding.expected = expects ? tails.margins().typical().data() : nullptr;
                     finding.support = support;
                     receive(row, finding);
                   }
                 });
  }

  void save(Writer& /*writer*/) const override {}
  Calibration calibrate(std::vector<double>&& scores) const override {
    return held_out_ ? *held_out_ : Calibration(std::move(scores), shape());
  }
  bool expects_the_typical() const override { return true; }

 private:
  // No rare value or category adds more than this.
  ScoreShape shape() const {
    return {0, largest_weight(reference_.scaling) *
                   std::log(2 * static_cast<double>(reference_.size()))};
  }

  const Tails& tails(const Context& context) const {
    return *tails_.get([&] {
      Tails::Parts unused;
      return std::make_unique<const Tails>(reference_, rule_, unused, context);
    });
  }

  GapStretch learn_stretch(const Tails& tails, const Context& context) const {
    const Matrix& values = *reference_.values;
    Matrix parts(values.columns(), values.rows());
    parallel_each(context, "gaps", parts.rows(), 1 + 30'000 / values.rows(), [&](size_t j, size_t) {
      for (size_t row = 0; row < values.rows(); ++row)
        parts[j][row] = tails.part(j, values[row][j]);
    });
    return {parts, context};
  }

  // `stretch` may be null if the row is complete.
  Finding add_up(const double* values, const double* parts, const GapStretch* stretch,
                 double* shares) const {
    const double sum = std::accumulate(parts, parts + reference_.width(), 0.0);
    if (stretch == nullptr || !is_missing(sum)) return {sum, sum, parts, parts};
    double present = 0;
    for (size_t j = 0; j < reference_.width(); ++j) present += is_missing(parts[j]) ? 0 : parts[j];
    const double score = std::max(present, stretch->whole(present, values));
    share_out(score, parts, values, reference_.scaling, shares);
    return {score, present, shares, parts};
  }

  const ReferenceRows& reference_;
  TailRule rule_;
  Lazy<std::unique_ptr<const Tails>> tails_;
  Lazy<GapStretch> stretch_;
  std::optional<Calibration> held_out_;  // only after a fit
};

template <TailRule rule>
Fitter configure_tails(Options& /*options*/, bool /*classifier_takes_k*/) {
  return [](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto detector = std::make_unique<TailSum>(reference, rule);
    detector->learn(context, receive);
    return detector;
  };
}

template <TailRule rule>
std::unique_ptr<Detector> load_tails(Reader& /*reader*/, const ReferenceRows& reference) {
  return std::make_unique<TailSum>(reference, rule);
}

}  // namespace

extern const Method copod_method{"copod", false, true, configure_tails<TailRule::copod>,
                                 load_tails<TailRule::copod>};
extern const Method ecod_method{"ecod", false, true, configure_tails<TailRule::ecod>,
                                load_tails<TailRule::ecod>};

}  // namespace odx
