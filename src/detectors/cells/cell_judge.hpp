// Sets each cell of a row against the clean model and the error model. It is scratch space for one
// worker.
#pragma once

#include <vector>

#include "detectors/cells/cell_model.hpp"
#include "detectors/cells/conditional.hpp"
#include "detectors/cells/error_model.hpp"
#include "detectors/detector.hpp"

namespace odx {

class CellJudge {
 public:
  explicit CellJudge(const CellModel& model);
  const CellModel& model() const { return model_; }

  // `row` is in the user's units, and must outlive the questions about it. The model is the one
  // that did not learn from `fold`. An ignored cell is judged, but predicts nothing.
  void judge(const double* row, size_t fold, const Positions& ignored = {});

  // The log Bayes factor for one wrong cell against none; missing if the row has no cell.
  double evidence() const { return evidence_; }
  // With a score of 1. Its arrays are the four rows of `figures`.
  Finding finding(Detail detail, Matrix& figures) const;

  // How many times better an error explains the cell than the clean model does; missing if the cell
  // is, or has no weight.
  double ratio(size_t j) const { return cells_[j].ratio; }
  // The share of a cell's distance from its column's centre that the row's categories do not
  // account for. None for a category or a pile, which is a kind of patient in itself.
  double unexplained(size_t j) const { return cells_[j].unexplained; }

  // The rest are about a cell that has a ratio. Values are in the user's units, or codes.
  double value(size_t j) const { return given_[j]; }
  double expected(size_t j) const;
  // Of 95%; missing for a category.
  std::pair<double, double> interval(size_t j) const;
  double p_value(size_t j) const;
  // How many other patients the expectation rests on.
  double support(size_t j) const;
  // Of its state.
  double chance(size_t j) const { return cells_[j].chance; }
  // The features whose cells it was predicted from.
  Positions predictors(size_t j) const;

  // Whether it was judged as a measurement, and not as a category or a pile. The rest are then
  // on its column's scale.
  bool has_prediction(size_t j) const { return cells_[j].is_measurement; }
  bool is_pile(size_t j) const { return states_[j] < model_.columns[j].values.size(); }
  const Prediction& prediction(size_t j) const { return cells_[j].prediction; }
  double z(size_t j) const { return cells_[j].scaled.z; }
  // Which of its column's tails it lies in.
  size_t side(size_t j) const { return cells_[j].side; }

 private:
  struct JudgedCell {
    Prediction prediction;  // of a measured value
    Scaled scaled{};
    double density = 0;  // of the prediction, with the column's tails
    uint8_t side = 0;
    bool is_measurement = false;
    bool is_stale = true;  // whether it has yet to be weighed against its prediction
    double chance = 1;
    double ratio = missing_real;
    double blame = 0;
    double unexplained = 0;
  };
  size_t tail_of(size_t j, bool is_above) const {
    const auto& subgroup = model_.columns[j].subgroup;
    return (subgroup && states_[subgroup->feature] == subgroup->state ? 2 : 0) + (is_above ? 1 : 0);
  }
  void judge_all(std::optional<size_t> newly_ignored);
  double deviation(size_t j) const;
  bool needs_prediction(size_t j) const { return states_[j] != no_state && !is_expected_pile(j); }
  void remove_effects(const Block& block);
  void predict_block(const Block& block);
  ODX_LANEWISE void find_side(size_t j);
  ODX_LANEWISE void find_density(size_t j);
  void weigh(size_t j);
  double weigh_measurement(size_t j);
  const double* chances(size_t j) const;
  size_t likeliest_state(size_t j) const;
  bool is_expected_pile(size_t j) const;
  double quantile(size_t j, double probability) const;

  const CellModel& model_;
  const double* given_ = nullptr;
  std::vector<double> row_;  // with gaps in place of dates
  size_t fold_ = 0;
  double evidence_ = missing_real;
  std::vector<JudgedCell> cells_;
  std::vector<uint8_t> states_;
  Positions nodes_;
  Positions walking_;
  std::vector<uint8_t> is_ignored_;
  Conditional view_;
  // Of one block's cells.
  std::vector<double> z_;
  std::vector<double> widths_;  // of their rounding
  std::vector<double> left_;    // less their effects
  std::vector<double> shown_;   // the same, if they may predict
  Positions predicted_;
};

}  // namespace odx
