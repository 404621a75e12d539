// Sets each of one patient's results against the clean model and the error model. It is scratch
// space for one worker.
#pragma once

#include <vector>

#include "detectors/cells/error_model.hpp"
#include "detectors/cells/prediction.hpp"
#include "detectors/history/series_filter.hpp"
#include "detectors/history/test_model.hpp"

namespace odx {

// Jeffreys's bound for decisive evidence. A result with more is not relied on for another.
constexpr double suspect_ratio = 100;

// An error may last, and then the patient's other values are as wrong as this one. They vouch for
// nothing in that case, whose chance is that of the value being wrong among patients. This is what
// it adds to the ratio: next to nothing for an unusual value, and all of `alone` for a gross one.
inline double lasting_ratio(double alone) { return alone / (1 + 1 / (error_rate * alone)); }

class PatientJudge {
 public:
  PatientJudge(const std::vector<TestModel>& tests, History history);

  // The lines are sorted into series, and must outlive the questions about them, which take their
  // positions.
  void judge(const Line* lines, size_t count);

  // How many times better an error explains the result than the clean model does; missing if its
  // test is too rare.
  double ratio(size_t i) const { return results_[i].ratio; }
  // The same for a predicted number, if the patient had no other visit.
  double ratio_without_history(size_t i) const;
  // How many other times of the patient's the prediction rests on.
  uint32_t depth(size_t i) const { return forecasts_[i].depth; }
  // The log of how many times likelier the line's visit is as another patient's; missing if the
  // patient has no other visit to go by.
  double mismatch(size_t i) const;
  // Whether it repeats the patient's value before, which chance would hardly have done.
  bool is_carried_forward(size_t i) const { return results_[i].is_carried_forward; }
  // Whether the result is a number that has a prediction.
  bool is_predicted(size_t i) const { return results_[i].model != nullptr; }
  // Whether it lies with the values that its test's fit left out.
  bool is_apart(size_t i) const { return results_[i].model->is_apart(lines_[i].value); }
  // From other patients alone, if the patient's other values seem to share its error.
  Prediction prediction(size_t i) const;
  // The line of the same visit that moves the prediction most, if one moves it by much; else -1.
  int64_t witness(size_t i) const;
  // The line of the same visit with which both would be ordinary if their values changed places;
  // else -1.
  int64_t swapped_with(size_t i) const;
  // The chance of a result as far out on the same side.
  double tail(size_t i) const;
  // For a result that is judged as a word; -1 stands for any number.
  int32_t expected_word(size_t i) const { return results_[i].expected_word; }

  // For a fit: the first step of `judge`, and the residuals that it leaves.
  void forecast(const Line* lines, size_t count);
  void add_residuals(VisitResiduals& alone, VisitResiduals& with_history) const;
  // For a fit, after `judge`: the error of a number's likeliest prediction.
  ErrorShape::Error error(size_t i, bool with_history) const;
  // One line of each visit that has a predicted number.
  Positions visits() const;

 private:
  struct Result {
    const NumberModel* model = nullptr;
    Scaled scaled{};
    double centre = 0;  // of the trend, on the test's scale
    double spread = 1;
    double grid = 0;
    double y = 0;
    double innovation = 0;  // y less the forecast, in its standard deviations
    Panel::Conditional alone;
    Panel::Conditional with_history;
    double ratio = missing_real;

    uint32_t visit = 0;
    int32_t expected_word = -1;
    double word_chance = 1;
    int64_t source = -1;  // the line just before, if this one repeats it and may be a copy
    bool is_carried_forward = false;
    bool is_lasting = false;  // the evidence against it is from other patients, in spite of its own
    bool is_ignored = false;  // it is judged, but predicts nothing
  };
  // A test's mean residuals in the visit at hand, and the greatest ratio among them.
  struct Slot {
    double alone = 0;
    double with_history = 0;
    double count = 0;
    double ratio = 0;
  };
  struct Lines {
    const uint32_t* first;
    const uint32_t* last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
  };

  void forecast_series(size_t begin, size_t end);
  void judge_words(size_t begin, size_t end);
  void gather_visits();
  Lines visit(size_t v) const {
    return {by_visit_.data() + starts_[v], by_visit_.data() + starts_[v + 1]};
  }
  void fill_slots(Lines visit) const;
  void clear_slots(Lines visit) const;
  Panel::Values partner_values(const Panel& panel, double Slot::*residual) const;
  void judge_visit(Lines visit);
  void weigh(uint32_t i);
  double ratio_of(size_t i, const Prediction& predicted, double value, const Scaled& scaled) const;
  bool ignore_errors(Lines visit);
  double judge_identity(Lines visit) const;
  void find_copies(Lines visit);
  Prediction prediction_without_history(size_t i) const;
  double ratio_if_lasting(size_t i) const;
  Guess alone_guess(size_t i) const;
  Guess guess(size_t i, size_t k) const;
  Prediction mixture(size_t i, const ErrorShape& shape, const Guess* guesses, size_t count) const;

  const std::vector<TestModel>& tests_;
  History history_;
  const Line* lines_ = nullptr;
  std::vector<Result> results_;
  std::vector<Forecast> forecasts_;
  Positions by_visit_;  // the predicted lines, visit after visit
  Positions starts_;
  mutable std::vector<Slot> slots_;                        // by test; all empty between visits
  mutable std::vector<std::optional<double>> mismatches_;  // by visit, once asked for
  SeriesFilter filter_;
  std::vector<Observation> series_;
  std::vector<Forecast> series_forecasts_;
};

}  // namespace odx
