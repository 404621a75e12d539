// The cell model alone: the evidence that some cell of a row is wrong. The score is its surprise,
// which is minus the log of the p-value.
#include "detectors/cells/cell_view.hpp"

namespace odx {
namespace {

class Gmm : public Detector {
 public:
  Gmm(const ReferenceRows& reference, const PatientSample& sample, const Context& context)
      : cells_(reference, sample, context) {
    std::vector<double> scores(sample.rows.size());
    cells_.judge_each(Queries::of_training(reference, sample.rows), context,
                      [&](size_t row, CellJudge& judge) { scores[row] = judge.evidence(); });
    evidence_ = EvidenceCalibration(scores, sample.patient);
  }
  Gmm(Reader& reader, const ReferenceRows& reference) : cells_(reader, reference) {
    reader(evidence_);
  }
  void save(Writer& writer) const override {
    cells_.save(writer);
    writer(evidence_);
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    cells_.judge_each(queries, context, [&](size_t row, CellJudge& judge) {
      Matrix figures(4, queries.values->columns());
      Finding finding = judge.finding(detail, figures);
      if (!is_missing(finding.score)) {
        finding.least_score = finding.score = evidence_.surprise(judge.evidence());
        for (size_t j = 0; j < figures.columns(); ++j) figures[0][j] *= finding.score;
      }
      receive(row, finding);
    });
  }
  const CellView* cells() const override { return &cells_; }

 private:
  CellView cells_;
  EvidenceCalibration evidence_;
};

Fitter configure_gmm(Options& /*options*/, bool /*classifier_takes_k*/) {
  return [](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto gmm = std::make_unique<Gmm>(
        reference, PatientSample::draw(reference, CellView::sample_size, context), context);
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
