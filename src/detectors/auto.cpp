// The default: two views under one p-value. The core view ranks unusual patients; the cell view
// outranks it only in its own far tail, where the wrong values are. docs/methods.md has the
// formulas.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/limits.hpp"
#include "base/row_slots.hpp"
#include "calibration/view_calibration.hpp"
#include "detectors/cells/cell_view.hpp"
#include "detectors/core_view.hpp"

namespace odx {
namespace {

constexpr size_t calibration_rows = 8000;

// Adds the two surprises, and returns the surprise that the sum would be if they were independent.
double pooled_surprise(double core, double cell) {
  constexpr double onset = 4.6;  // a p-value of 0.01
  constexpr double slope = 4;
  const double sum = core + slope * std::max(cell - onset, 0.0);
  const double rare = std::exp(-onset) * slope / (slope - 1);
  return std::max(0.0, sum / slope - std::log(rare + (1 - rare) * std::exp(sum / slope - sum)));
}

// Queries that are bound to get the same finding: equal rows whose ids leave the same rows out.
class EqualQueries {
 public:
  EqualQueries(const Queries& queries, const CoreView& core) : next_(queries.size(), 0) {
    const Positions earliest = earliest_equal_rows(*queries.values);
    for (uint32_t row = 0; row < queries.size(); ++row) {
      const uint32_t first = earliest[row];
      if (first != row &&
          core.treats_alike(queries.exclusions[row].patient, queries.exclusions[first].patient)) {
        next_[row] = std::exchange(next_[first], row);
      } else {
        firsts_.push_back(row);
      }
    }
    distinct_ = firsts_.size() == queries.size() ? queries : queries.take(firsts_);
  }

  const Queries& distinct() const { return distinct_; }
  // Calls use(row) for each query that the distinct one `i` stands for.
  template <class Use>
  void each_row(size_t i, const Use& use) const {
    use(firsts_[i]);
    for (uint32_t row = next_[firsts_[i]]; row != 0; row = next_[row]) use(row);
  }

 private:
  Queries distinct_;
  Positions firsts_;
  Positions next_;  // by row: another that is equal to it, or 0 after the last
};

class Automatic : public Detector {
 public:
  Automatic(const ReferenceRows& reference, const Positions& sample, Metric metric, size_t k,
            const Context& context)
      : reference_(reference),
        core_(reference, sample, metric, k, context),
        cells_(reference, sample, context) {
    calibrate_views(sufficient_rows(reference, sample), context);
  }
  Automatic(Reader& reader, const ReferenceRows& reference)
      : reference_(reference), core_(reader, reference), cells_(reader, reference) {
    reader(core_calibration_, cell_calibration_);
  }
  void save(Writer& writer) const override {
    core_.save(writer);
    cells_.save(writer);
    writer(core_calibration_, cell_calibration_);
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    in_chunks(queries, context, [&](size_t first, const Queries& chunk) {
      const EqualQueries equal(chunk, core_);
      const Queries& distinct = equal.distinct();
      CellView::Judge judge(cells_);
      Blend mixed(reference_.width());
      core_.assess(distinct, detail, [&](size_t i, const Finding& core) {
        const double* cells = (*distinct.values)[i];
        const Finding finding =
            blend(core, judge.find(cells, detail), reference_.gaps(cells), detail, mixed);
        equal.each_row(i, [&](size_t row) { receive(first + row, finding); });
      });
    });
  }
  Metric metric() const override { return core_.space().metric; }

 private:
  struct Blend {
    explicit Blend(size_t width)
        : contribution(width), deviation(width), expected(width), support(width) {}
    std::vector<double> contribution, deviation, expected, support;
  };

  // A worker takes a chunk through every step, so that its rows stay in the cache.
  template <class Work>
  static void in_chunks(const Queries& queries, const Context& context, const Work& work) {
    const size_t width = queries.values->columns();
    const size_t grain = 128 + std::min<size_t>({4000, 50'000 / width, queries.size() / 8});
    parallel_for(context, "scoring", queries.size(), grain, [&](size_t begin, size_t end, size_t) {
      work(begin, queries.slice(begin, end - begin));
    });
  }

  void calibrate_views(const Positions& sample, const Context& context) {
    const Queries queries = Queries::of_training(reference_, sample);
    std::vector<GappedScore> core_scores(queries.size());
    std::vector<GappedScore> cell_scores(queries.size());
    in_chunks(queries, context, [&](size_t first, const Queries& chunk) {
      CellView::Judge judge(cells_);
      core_.assess(chunk, Detail::parts, [&](size_t i, const Finding& core) {
        const double* cells = (*chunk.values)[i];
        const double cell_score = judge.find(cells, Detail::parts).score;
        if (judge.has_gross_cell()) return;
        core_scores[first + i] = {reference_.gaps(cells), core.score};
        cell_scores[first + i] = {reference_.gaps(cells), cell_score};
      });
    });
    std::vector<double> distances;
    for (const GappedScore& one : core_scores) {
      if (!is_missing(one.score)) distances.push_back(one.score);
    }
    core_calibration_ =
        ViewCalibration(core_scores, distance_shape(distances, least_gap(core_.space())));
    cell_calibration_ = ViewCalibration(cell_scores, {});
  }

  Finding blend(const Finding& core, const Finding& cell, size_t gaps, Detail detail,
                Blend& mixed) const {
    Finding finding{missing_real,           missing_real,          mixed.contribution.data(),
                    mixed.deviation.data(), mixed.expected.data(), mixed.support.data()};
    if (is_missing(core.score) || is_missing(cell.score)) return finding;
    const double far = core_calibration_.surprise({gaps, core.score});
    const double discordant = cell_calibration_.surprise({gaps, cell.score});
    finding.score = pooled_surprise(far, discordant);
    finding.least_score =
        gaps == 0 ? finding.score
                  : std::min(finding.score,
                             pooled_surprise(core_calibration_.surprise({0, core.least_score}),
                                             cell_calibration_.surprise({0, cell.least_score})));

    // The cell view explains the row once it has something to say.
    const double lead = discordant - std::max(4.0, far / 2);
    const double cell_share = core.score > 0 ? 1 / (1 + std::exp(-2 * lead)) : 1;
    const double core_factor = core.score > 0 ? finding.score * (1 - cell_share) / core.score : 0;
    const double cell_factor = cell.score > 0 ? finding.score * cell_share / cell.score : 0;
    for (size_t j = 0; j < reference_.width(); ++j) {
      mixed.contribution[j] =
          core_factor * core.contribution[j] + cell_factor * cell.contribution[j];
      const Axis& axis = core_.space().axes[j];
      const double spreads = axis.gap > 0 ? (1 - cell_share) * core.deviation[j] / axis.gap : 0;
      const Finding& clearer = spreads > cell.deviation[j] ? core : cell;
      mixed.deviation[j] = &clearer == &core ? spreads : cell.deviation[j];
      if (detail == Detail::expectations) {
        const Finding& source =
            is_missing(clearer.expected[j]) ? (&clearer == &core ? cell : core) : clearer;
        mixed.expected[j] = source.expected[j];
        mixed.support[j] = source.support[j];
      }
    }
    return finding;
  }

  const ReferenceRows& reference_;
  CoreView core_;
  CellView cells_;
  ViewCalibration core_calibration_;
  ViewCalibration cell_calibration_;
};

Fitter configure_auto(Options& options, bool classifier_takes_k) {
  const size_t usual_k = options.usual("usual_k", 8);
  const auto given_k = classifier_takes_k ? std::nullopt : options.count("k", limits::k);
  const Metric metric = read_metric(options);
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    const size_t preferred = std::clamp<size_t>(reference.size() / 4, 1, usual_k);
    const size_t k = settle_k(given_k, preferred, reference.size());
    const Positions sample = canonical_sample(
        *reference.values, std::max(calibration_rows, CoreView::sample_size(k)), context);
    auto detector = std::make_unique<Automatic>(reference, sample, metric, k, context);
    detector->assess(Queries::of_training(reference, all_positions(reference.size())),
                     Detail::parts, context, receive);
    return detector;
  };
}

std::unique_ptr<Detector> load_auto(Reader& reader, const ReferenceRows& reference) {
  return std::make_unique<Automatic>(reader, reference);
}

}  // namespace

extern const Method auto_method{"auto", true, true, configure_auto, load_auto};

}  // namespace odx
