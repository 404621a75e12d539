// The cell view alone: each cell against what a robust mixture predicts from the row's others. The
// score is a surprise: minus the log of the p-value. A row that the mixture was fitted on is taken
// out of the fit.
#include "calibration/view_calibration.hpp"
#include "detectors/cells/cell_view.hpp"

namespace odx {
namespace {

class Gmm : public Detector {
 public:
  Gmm(const ReferenceRows& reference, const Positions& sample, const Context& context)
      : reference_(reference), view_(reference, sample, context) {
    const Matrix rows = reference.values->take(sufficient_rows(reference, sample));
    std::vector<GappedScore> scores(rows.rows());
    in_chunks(rows, context, [&](size_t begin, size_t end, CellView::Judge& judge) {
      for (size_t row = begin; row < end; ++row) {
        const double score = judge.find(rows[row], Detail::parts).score;
        if (!judge.has_gross_cell()) scores[row] = {reference.gaps(rows[row]), score};
      }
    });
    calibration_ = ViewCalibration(std::move(scores), {});
  }
  Gmm(Reader& reader, const ReferenceRows& reference)
      : reference_(reference), view_(reader, reference) {
    reader(calibration_);
  }
  void save(Writer& writer) const override {
    view_.save(writer);
    writer(calibration_);
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    const Matrix& rows = *queries.values;
    in_chunks(rows, context, [&](size_t begin, size_t end, CellView::Judge& judge) {
      std::vector<double> contribution(rows.columns());
      for (size_t row = begin; row < end; ++row) {
        Finding finding = judge.find(rows[row], detail);
        const double raw = finding.score;
        if (!is_missing(raw)) {
          finding.score = calibration_.surprise({reference_.gaps(rows[row]), raw});
          finding.least_score =
              std::min(finding.score, calibration_.surprise({0, finding.least_score}));
          for (size_t j = 0; j < rows.columns(); ++j) {
            contribution[j] = finding.contribution[j] / raw * finding.score;
          }
          finding.contribution = contribution.data();
        }
        receive(row, finding);
      }
    });
  }

 private:
  template <class Work>
  void in_chunks(const Matrix& rows, const Context& context, const Work& work) const {
    parallel_for(context, "scoring", rows.rows(), 1 + 20'000 / rows.columns(),
                 [&](size_t begin, size_t end, size_t) {
                   CellView::Judge judge(view_);
                   work(begin, end, judge);
                 });
  }

  const ReferenceRows& reference_;
  CellView view_;
  ViewCalibration calibration_;
};

Fitter configure_gmm(Options& /*options*/, bool /*classifier_takes_k*/) {
  return [](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    const Positions sample = canonical_sample(*reference.values, CellView::sample_size, context);
    auto gmm = std::make_unique<Gmm>(reference, sample, context);
    gmm->assess(Queries::of_training(reference, all_positions(reference.size())), Detail::parts,
                context, receive);
    return gmm;
  };
}

std::unique_ptr<Detector> load_gmm(Reader& reader, const ReferenceRows& reference) {
  return std::make_unique<Gmm>(reader, reference);
}

}  // namespace

extern const Method gmm_method{"gmm", false, true, configure_gmm, load_gmm};

}  // namespace odx
