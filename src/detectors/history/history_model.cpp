#include "detectors/history/history_model.hpp"

#include <algorithm>
#include <array>

#include "detectors/history/line_sample.hpp"
#include "detectors/history/patient_judge.hpp"

namespace odx {
namespace {

// A true visit may be any number of times likelier as the patient's own, and a calibration takes
// only so little evidence.
double identity_evidence(double mismatch) {
  return mismatch > 0 ? mismatch : -4 * std::log1p(-mismatch / 4);
}

class TestsFit {
 public:
  TestsFit(const PatientRecords& records, const LineSample& sample, Positions patients,
           History history, const Context& context)
      : records_(records),
        sample_(sample),
        patients_(std::move(patients)),
        history_(history),
        context_(context),
        tests_(records.tests) {}

  std::vector<TestModel> fit() && {
    fit_series();
    fit_panels();
    fit_shapes();
    return std::move(tests_);
  }

 private:
  template <class Work>
  void for_each_test(const Work& work) {
    parallel_for(context_, "history", tests_.size(), 1 + tests_.size() / 256,
                 [&](size_t begin, size_t end, size_t) {
                   for (size_t test = begin; test < end; ++test) work(test);
                 });
  }

  void fit_series() {
    std::vector<std::vector<Point>> points(tests_.size());
    for (const uint32_t patient : patients_) {
      const Line* lines = sample_.first(patient);
      for (size_t i = 0; i < sample_.size(patient); ++i) {
        points[lines[i].test].push_back(
            {lines + i, 0, i == 0 || lines[i - 1].test != lines[i].test});
      }
    }
    for_each_test(
        [&](size_t test) { tests_[test] = TestModel::fit(std::move(points[test]), records_); });
  }

  void fit_panels() {
    std::array<VisitResiduals, 2> views;
    for (VisitResiduals& view : views) view.test_count = tests_.size();
    PatientJudge judge(tests_, history_);
    for (const uint32_t patient : patients_) {
      judge.forecast(sample_.first(patient), sample_.size(patient));
      judge.add_residuals(views[0], views[1]);
    }
    for (const auto view : {&NumberModel::alone, &NumberModel::with_history}) {
      const VisitResiduals& visits = views[view == &NumberModel::alone ? 0 : 1];
      std::vector<Positions> places(tests_.size());
      for (uint32_t at = 0; at < visits.tests.size(); ++at) places[visits.tests[at]].push_back(at);
      for_each_test([&](size_t test) {
        if (!places[test].empty())
          (*tests_[test].numbers.*view).panel = Panel::fit(visits, places[test]);
      });
    }
  }

  void fit_shapes() {
    std::vector<std::array<std::vector<ErrorShape::Error>, 2>> errors(tests_.size());
    PatientJudge judge(tests_, history_);
    for (const uint32_t patient : patients_) {
      const Line* lines = sample_.first(patient);
      judge.judge(lines, sample_.size(patient));
      for (size_t i = 0; i < sample_.size(patient); ++i) {
        if (!judge.is_predicted(i) || judge.is_carried_forward(i) || judge.is_apart(i)) continue;
        for (size_t view = 0; view < (judge.depth(i) > 0 ? 2U : 1U); ++view) {
          const ErrorShape::Error error = judge.error(i, view == 1);
          if (!is_missing(error.size)) errors[lines[i].test][view].push_back(error);
        }
      }
    }
    for_each_test([&](size_t test) {
      if (!tests_[test].numbers) return;
      tests_[test].numbers->alone.shape = ErrorShape::fit(errors[test][0]);
      tests_[test].numbers->with_history.shape = ErrorShape::fit(errors[test][1]);
    });
  }

  const PatientRecords& records_;
  const LineSample& sample_;
  Positions patients_;
  History history_;
  const Context& context_;
  std::vector<TestModel> tests_;
};

// To place a p-value of 0.001.
constexpr size_t enough_first_results = 3000;

struct HeldOutScores {
  std::vector<HeldOutScore> lines;
  std::vector<HeldOutScore> as_if_first;  // some of those that have a history, judged without it
  std::vector<HeldOutScore> visits;       // with the evidence of a mismatch for their ratio

  void add(PatientJudge& judge, const LineSample& sample, uint32_t patient) {
    const Line* first = sample.first(patient);
    judge.judge(first, sample.size(patient));
    for (size_t i = 0; i < sample.size(patient); ++i) {
      if (is_missing(judge.ratio(i))) continue;
      lines.push_back({judge.ratio(i), judge.depth(i), patient, first[i].row, first[i].test});
      const bool is_chosen =
          lines.size() % (1 + sample.lines.size() / enough_first_results / 2) == 0;
      if (is_chosen && judge.depth(i) > 0 && judge.is_predicted(i)) {
        as_if_first.push_back(
            {judge.ratio_without_history(i), 0, patient, first[i].row, first[i].test});
      }
    }
    for (const uint32_t i : judge.visits()) {
      if (is_missing(judge.mismatch(i))) continue;
      visits.push_back({identity_evidence(judge.mismatch(i)), 0, patient, first[i].row, 0});
    }
  }
};

// Each half of the patients is scored by a model of the other half.
HeldOutScores held_out_scores(const PatientRecords& records, const LineSample& sample,
                              History history, const Context& context) {
  HeldOutScores scores;
  for (uint32_t half = 0; half < 2; ++half) {
    Positions others;
    for (uint32_t patient = 1 - half; patient < sample.patients(); patient += 2)
      others.push_back(patient);
    const std::vector<TestModel> tests =
        TestsFit(records, sample, std::move(others), history, context).fit();
    PatientJudge judge(tests, history);
    for (uint32_t patient = half; patient < sample.fair_patients; patient += 2)
      scores.add(judge, sample, patient);
  }
  return scores;
}

}  // namespace

HistoryModel HistoryModel::fit(const PatientRecords& records, History history,
                               const Context& context, std::vector<HeldOutScore>& held_out) {
  const LineSample sample = LineSample::draw(records, context);
  HistoryModel model;
  model.history_ = history;
  model.tests_ =
      TestsFit(records, sample, all_positions(sample.patients()), history, context).fit();
  HeldOutScores scores = held_out_scores(records, sample, history, context);
  // Where first results are few, later ones that are judged without their history stand in.
  if (count_if(scores.lines, [](auto& score) { return score.depth == 0; }) < enough_first_results) {
    scores.lines.insert(scores.lines.end(), scores.as_if_first.begin(), scores.as_if_first.end());
    std::stable_sort(scores.lines.begin(), scores.lines.end(),
                     [](auto& a, auto& b) { return a.patient < b.patient; });
  }
  model.results_ = DepthCalibration(scores.lines);
  if (scores.visits.size() >= fewest_results) {
    model.identity_.emplace(mapped(scores.visits, &HeldOutScore::ratio),
                            patients_of(scores.visits));
  }
  held_out = std::move(scores.lines);
  return model;
}

double HistoryModel::p_same_patient(double mismatch) const {
  if (is_missing(mismatch) || !identity_) return missing_real;
  return std::exp(-identity_->surprise(identity_evidence(mismatch)));
}

bool HistoryModel::suits(size_t tests, size_t covariates) const {
  bool sound = tests_.size() == tests;
  for (const TestModel& test : tests_) {
    if (!test.numbers) continue;
    const NumberModel& numbers = *test.numbers;
    sound = sound && numbers.centre.reads_within(covariates) &&
            numbers.spread.reads_within(covariates) && numbers.unrest.reads_within(covariates);
    for (const View* view : {&numbers.alone, &numbers.with_history}) {
      for (const uint32_t partner : view->panel.partners()) sound = sound && partner < tests;
    }
  }
  return sound;
}

}  // namespace odx
