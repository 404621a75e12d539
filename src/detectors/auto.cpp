// The default: the cell model and the row view under one p-value. The rows with the most evidence
// of a fault take the top hundredth, and the row view ranks the rest. docs/methods.md has the
// formulas.
#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/quantiles.hpp"
#include "detectors/cells/cell_view.hpp"
#include "detectors/equal_queries.hpp"
#include "detectors/row_view.hpp"

namespace odx {
namespace {

constexpr double top_share = 0.01;  // the default alpha

// What the two views say of one row.
struct Signals {
  double cells = missing_real;  // the log Bayes factor for a wrong cell
  double distance = 0;          // from the core
  double unexplained = 0;       // the part of it that the row's categories do not account for

  static Signals of(const Finding& row, const CellJudge& judge, size_t width) {
    if (is_missing(row.score)) return {};
    Signals signals{judge.evidence(), row.score};
    for (size_t j = 0; j < width; ++j)
      signals.unexplained += row.contribution[j] * judge.unexplained(j);
    return signals;
  }
};

class Automatic : public Detector {
 public:
  Automatic(const ReferenceRows& reference, const PatientSample& sample, Metric metric, size_t k,
            const Context& context)
      : reference_(reference),
        rows_(reference, sample.rows, metric, k, context),
        cells_(reference, sample, context) {
    calibrate_views(sample, context);
  }
  Automatic(Reader& reader, const ReferenceRows& reference)
      : reference_(reference), rows_(reader, reference), cells_(reader, reference) {
    reader(usual_distance_, evidence_, distances_);
  }
  void save(Writer& writer) const override {
    rows_.save(writer);
    cells_.save(writer);
    writer(usual_distance_, evidence_, distances_);
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    in_chunks(queries, context, [&](size_t first, const Queries& chunk) {
      const EqualQueries equal(chunk, [&](const Exclusion& a, const Exclusion& b) {
        return rows_.treats_alike(a.patient, b.patient) && cells_.fold_of(a) == cells_.fold_of(b);
      });
      const Queries& distinct = equal.distinct();
      CellJudge judge(cells_.model());
      Matrix blended(4, reference_.width());
      rows_.assess(distinct, detail, [&](size_t i, const Finding& row) {
        judge.judge((*distinct.values)[i], cells_.fold_of(distinct.exclusions[i]));
        const Finding finding = blend(row, judge, detail, blended);
        equal.each_row(i, [&](size_t at) { receive(first + at, finding); });
      });
    });
  }
  Metric metric() const override { return rows_.metric(); }
  const CellView* cells() const override { return &cells_; }

 private:
  // A worker takes a chunk through every step, so that its rows stay in the cache.
  template <class Work>
  static void in_chunks(const Queries& queries, const Context& context, const Work& work) {
    const size_t width = queries.values->columns();
    const size_t grain = 128 + std::min<size_t>({4000, 50'000 / width, queries.size() / 8});
    parallel_for(context, "scoring", queries.size(), grain, [&](size_t begin, size_t end, size_t) {
      work(begin, queries.slice(begin, end - begin));
    });
  }

  // The log Bayes factor that a row is given for being unusual as a whole. A subgroup that a
  // category explains is not. It starts at the strength of
  // evidence that a cell needs to be worth a look, and grows slowly, since a sick patient is no
  // fault: a clear error outranks any such row.
  double row_evidence(const Signals& row) const {
    const double times = row.unexplained / usual_distance_;
    return 1.5 + std::log(times + 0.1) / 2;
  }
  double evidence(const Signals& row) const { return std::max(row.cells, row_evidence(row)); }

  void calibrate_views(const PatientSample& sample, const Context& context) {
    const Queries queries = Queries::of_training(reference_, sample.rows);
    std::vector<Signals> signals(queries.size());
    in_chunks(queries, context, [&](size_t first, const Queries& chunk) {
      CellJudge judge(cells_.model());
      rows_.assess(chunk, Detail::parts, [&](size_t i, const Finding& row) {
        judge.judge((*chunk.values)[i], cells_.fold_of(chunk.exclusions[i]));
        signals[first + i] = Signals::of(row, judge, reference_.width());
      });
    });
    std::vector<double> distances;
    for (const Signals& row : signals) {
      if (is_missing(row.cells)) continue;
      distances.push_back(row.distance);
    }
    if (distances.empty()) return;
    // Where most rows have duplicates, the median distance is 0 and says nothing.
    usual_distance_ =
        std::max(quantile(distances, 0.5), 0.1 * quantile(distances, 1 - top_share) + 1e-100);

    std::vector<double> scores(signals.size(), missing_real);
    for (size_t i = 0; i < signals.size(); ++i) {
      if (!is_missing(signals[i].cells)) scores[i] = evidence(signals[i]);
    }
    evidence_ = EvidenceCalibration(scores, sample.patient);
    for (size_t i = 0; i < signals.size(); ++i) {
      const bool is_top = evidence_.surprise(scores[i]) >= -std::log(top_share);
      scores[i] = is_missing(scores[i]) || is_top ? missing_real : signals[i].distance;
    }
    distances_ = Calibration::of_patients(scores, sample.patient, usual_distance_);
  }

  Finding blend(const Finding& row, const CellJudge& judge, Detail detail, Matrix& blended) const {
    Finding finding = judge.finding(detail, blended);
    if (is_missing(row.score)) finding.score = missing_real;
    if (is_missing(finding.score)) return finding;
    const Signals signals = Signals::of(row, judge, reference_.width());
    const double surprise = evidence_.surprise(evidence(signals));
    const bool is_top = surprise >= -std::log(top_share);
    const double score =
        is_top ? surprise : -std::log(top_share + (1 - top_share) * distances_.p_value(row.score));
    finding.least_score = std::min(score, evidence_.surprise(signals.cells));
    finding.score = std::max(score, 0.0);

    // The cells explain a row as soon as their evidence comes near that of the row as a whole.
    const double lead = signals.cells - row_evidence(signals);
    const double cell_share = row.score > 0 ? 1 / (1 + std::exp(-4 * (lead + 1))) : 1;
    const double row_factor = row.score > 0 ? (1 - cell_share) / row.score : 0;
    for (size_t j = 0; j < reference_.width(); ++j) {
      blended[0][j] =
          finding.score * (cell_share * finding.contribution[j] + row_factor * row.contribution[j]);
      // A row that is flagged as a whole is held against the nearest ordinary rows.
      if (!is_top || cell_share > 0.5 || reference_.scaling.features[j].is_discrete() ||
          !(row.deviation[j] > finding.deviation[j]))
        continue;
      blended[1][j] = row.deviation[j];
      if (detail == Detail::expectations && !is_missing(row.expected[j])) {
        blended[2][j] = row.expected[j];
        blended[3][j] = row.support[j];
      }
    }
    return finding;
  }

  const ReferenceRows& reference_;
  RowView rows_;
  CellView cells_;
  double usual_distance_ = 1;
  EvidenceCalibration evidence_;
  Calibration distances_;  // of the rows below the top
};

Fitter configure_auto(Options& options, bool classifier_takes_k) {
  const size_t usual_k = options.usual("usual_k", 24);
  const auto given_k = classifier_takes_k ? std::nullopt : options.count("k", limits::k);
  const Metric metric = read_metric(options);
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    const size_t preferred = std::clamp<size_t>(reference.size() / 8, 1, usual_k);
    const size_t k = settle_k(given_k, preferred, reference.size());
    const auto sample = PatientSample::draw(
        reference, std::max(CellView::sample_size, RowView::sample_size(k)), context);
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
