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

  // `parts` are those of the distance.
  static Signals of(double distance, const double* parts, const CellJudge& judge, size_t width) {
    if (is_missing(distance)) return {};
    Signals signals{judge.evidence(), distance};
    for (size_t j = 0; j < width; ++j) signals.unexplained += parts[j] * judge.unexplained(j);
    return signals;
  }
};

// What the views say of the sample's rows, before they are calibrated.
struct SampleViews {
  std::vector<Signals> signals;
  Matrix shares;  // of the score
  Matrix deviations;
};

class Automatic : public Detector {
 public:
  Automatic(const ReferenceRows& reference, const PatientSample& sample, Metric metric, size_t k,
            const Context& context, const Receive& receive)
      : reference_(reference),
        rows_(reference, sample.rows, metric, k, context),
        cells_(reference, sample, context) {
    std::vector<bool> is_done(reference.size(), false);
    {
      SampleViews views = view_sample(sample, context);
      calibrate_views(views.signals, sample);
      for (size_t i = 0; i < sample.rows.size(); ++i) {
        // A row at the top needs more of the row view than was kept.
        if (is_missing(views.signals[i].cells) || is_top(views.signals[i])) continue;
        Finding finding = scored(views.signals[i], views.shares[i]);
        finding.deviation = views.deviations[i];
        receive(sample.rows[i], finding);
        is_done[sample.rows[i]] = true;
      }
    }
    const Positions rest =
        positions_where(reference.size(), [&](uint32_t row) { return !is_done[row]; });
    in_chunks(rest.size(), context, [&](size_t first, size_t count) {
      const Positions own(&rest[first], &rest[first] + count);
      assess_chunk(Queries::of_training(reference, own), Detail::parts,
                   [&](size_t i, const Finding& finding) { receive(own[i], finding); });
    });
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
    in_chunks(queries.size(), context, [&](size_t first, size_t count) {
      assess_chunk(queries.slice(first, count), detail,
                   [&](size_t i, const Finding& finding) { receive(first + i, finding); });
    });
  }
  Metric metric() const override { return rows_.metric(); }
  const CellView* cells() const override { return &cells_; }

 private:
  // A worker takes a chunk through every step, so that its rows stay in the cache.
  template <class Work>
  void in_chunks(size_t rows, const Context& context, const Work& work) const {
    const size_t grain = 128 + std::min<size_t>({4000, 50'000 / reference_.width(), rows / 8});
    parallel_for(context, "scoring", rows, grain,
                 [&](size_t begin, size_t end, size_t) { work(begin, end - begin); });
  }

  void assess_chunk(const Queries& chunk, Detail detail, const Receive& receive) const {
    const EqualQueries equal(chunk, [&](const Exclusion& a, const Exclusion& b) {
      return rows_.treats_alike(a.patient, b.patient) && cells_.fold_of(a) == cells_.fold_of(b);
    });
    const Queries& distinct = equal.distinct();
    CellJudge judge(cells_.model());
    Matrix blended(4, reference_.width());
    rows_.assess(distinct, detail, [&](size_t i, const Finding& row) {
      judge.judge((*distinct.values)[i], cells_.fold_of(distinct.exclusions[i]));
      const Finding finding = blend(row, judge, detail, blended);
      equal.each_row(i, [&](size_t at) { receive(at, finding); });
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

  bool is_top(const Signals& row) const {
    return evidence_.surprise(evidence(row)) >= -std::log(top_share);
  }

  // Also finds the usual distance.
  SampleViews view_sample(const PatientSample& sample, const Context& context) {
    const Queries queries = Queries::of_training(reference_, sample.rows);
    const size_t width = reference_.width();
    SampleViews views{std::vector<Signals>(queries.size()), Matrix(queries.size(), width),
                      Matrix(queries.size(), width)};
    std::vector<double> distances(queries.size());
    in_chunks(queries.size(), context, [&](size_t first, size_t count) {
      rows_.assess(queries.slice(first, count), Detail::parts, [&](size_t i, const Finding& row) {
        distances[first + i] = row.score;
        std::copy_n(row.contribution, width, views.shares[first + i]);
      });
    });
    std::vector<double> known = filtered(distances, [](double one) { return !is_missing(one); });
    if (known.empty()) return views;
    // Where most rows have duplicates, the median distance is 0 and says nothing.
    usual_distance_ = std::max(quantile(known, 0.5), 0.1 * quantile(known, 1 - top_share) + 1e-100);

    in_chunks(queries.size(), context, [&](size_t first, size_t count) {
      CellJudge judge(cells_.model());
      Matrix figures(4, width);
      for (const uint32_t i : in_order_of_folds(sample, first, first + count)) {
        judge.judge((*queries.values)[i], cells_.fold_of(queries.exclusions[i]));
        views.signals[i] = Signals::of(distances[i], views.shares[i], judge, width);
        if (is_missing(views.signals[i].cells)) continue;
        const Finding cells = judge.finding(Detail::parts, figures);
        share_out(views.signals[i], cells.contribution, views.shares[i], views.shares[i]);
        std::copy_n(cells.deviation, width, views.deviations[i]);
      }
    });
    return views;
  }

  void calibrate_views(const std::vector<Signals>& signals, const PatientSample& sample) {
    if (all_of(signals, [](const Signals& row) { return is_missing(row.cells); })) return;
    std::vector<double> scores(signals.size(), missing_real);
    for (size_t i = 0; i < signals.size(); ++i) {
      if (!is_missing(signals[i].cells)) scores[i] = evidence(signals[i]);
    }
    evidence_ = EvidenceCalibration(scores, sample.patient);
    for (size_t i = 0; i < signals.size(); ++i) {
      scores[i] = is_missing(scores[i]) || is_top(signals[i]) ? missing_real : signals[i].distance;
    }
    distances_ = Calibration::of_patients(scores, sample.patient, usual_distance_);
  }

  // The cells explain a row as soon as their evidence comes near that of the row as a whole.
  // Returns their share.
  double share_out(const Signals& row, const double* cell_shares, const double* distance_parts,
                   double* shares) const {
    const double lead = row.cells - row_evidence(row);
    const double cell_share = row.distance > 0 ? 1 / (1 + std::exp(-4 * (lead + 1))) : 1;
    const double row_factor = row.distance > 0 ? (1 - cell_share) / row.distance : 0;
    for (size_t j = 0; j < reference_.width(); ++j)
      shares[j] = cell_share * cell_shares[j] + row_factor * distance_parts[j];
    return cell_share;
  }

  // Turns `shares` into the contributions.
  Finding scored(const Signals& row, double* shares) const {
    const double surprise = evidence_.surprise(evidence(row));
    const double score =
        surprise >= -std::log(top_share)
            ? surprise
            : -std::log(top_share + (1 - top_share) * distances_.p_value(row.distance));
    const Finding finding{std::max(score, 0.0), std::min(score, evidence_.surprise(row.cells)),
                          shares};
    for (size_t j = 0; j < reference_.width(); ++j) shares[j] *= finding.score;
    return finding;
  }

  Finding blend(const Finding& row, const CellJudge& judge, Detail detail, Matrix& blended) const {
    Finding finding = judge.finding(detail, blended);
    if (is_missing(row.score)) finding.score = missing_real;
    if (is_missing(finding.score)) return finding;
    const Signals signals = Signals::of(row.score, row.contribution, judge, reference_.width());
    const double cell_share = share_out(signals, blended[0], row.contribution, blended[0]);
    const Finding scores = scored(signals, blended[0]);
    finding.score = scores.score;
    finding.least_score = scores.least_score;
    if (cell_share > 0.5 || finding.score < -std::log(top_share) || !is_top(signals))
      return finding;
    // A row that is flagged as a whole is held against the nearest ordinary rows.
    for (size_t j = 0; j < reference_.width(); ++j) {
      if (reference_.scaling.features[j].is_discrete() ||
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
    return std::make_unique<Automatic>(reference, sample, metric, k, context, receive);
  };
}

std::unique_ptr<Detector> load_auto(Reader& reader, const ReferenceRows& reference) {
  return std::make_unique<Automatic>(reader, reference);
}

}  // namespace

extern const Method auto_method{"auto", true, true, configure_auto, load_auto};

}  // namespace odx
