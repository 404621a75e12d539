#include "detectors/cells/cell_judge.hpp"

#include <algorithm>

namespace odx {
namespace {

constexpr double only_state = 1;

}  // namespace

CellJudge::CellJudge(const CellModel& model)
    : model_(model),
      row_(model.columns.size()),
      cells_(row_.size()),
      states_(row_.size()),
      nodes_(row_.size()),
      is_ignored_(row_.size()) {}

const double* CellJudge::chances(size_t j) const {
  return model_.columns[j].states() == 1 ? &only_state : model_.trees[j].chances(nodes_[j], fold_);
}

size_t CellJudge::likeliest_state(size_t j) const {
  const double* all = chances(j);
  // The last bits of equal chances decide nothing.
  return std::max_element(all, all + model_.columns[j].states(),
                          [](double a, double b) { return a < b - 1e-9; }) -
         all;
}

bool CellJudge::is_expected_pile(size_t j) const {
  return states_[j] < model_.columns[j].values.size() && chances(j)[states_[j]] > 0.5 + 1e-9;
}

void CellJudge::remove_effects(const Block& block) {
  const size_t width = block.features.size();
  left_.resize(width);
  for (size_t at = 0; at < width; ++at) left_[at] = cells_[block.features[at]].scaled.z;
  const Matrix& effects = block.effects[fold_];
  for (size_t a = 0; a < effects.rows() && !block.indicators.empty(); ++a) {
    double share = 1;
    if (a < block.indicators.size()) {
      const Indicator& indicator = block.indicators[a];
      share =
          indicator.of(is_ignored_[indicator.feature] != 0 ? no_state : states_[indicator.feature]);
    }
    if (share > 0) add_multiple(left_.data(), -share, effects[a], width);
  }
}

void CellJudge::predict_block(const Block& block) {
  remove_effects(block);
  const Mixture& mixture = block.mixtures[fold_];
  const size_t width = left_.size();
  for (auto* figures : {&z_, &widths_, &shown_}) figures->resize(width);
  predicted_.clear();
  bool wants_hidden = false;
  for (uint32_t at = 0; at < width; ++at) {
    const uint32_t j = block.features[at];
    const ColumnModel& column = model_.columns[j];
    const bool is_measured = states_[j] == column.values.size();
    z_[at] = z(j);
    widths_[at] = column.scale.grid_width(cells_[j].scaled);
    if (is_measured)
      cells_[j].unexplained = std::min(1.0, (std::abs(left_[at]) + 1e-6) / (std::abs(z(j)) + 1e-6));
    if (is_measured && is_ignored_[j] == 0) {
      shown_[at] = left_[at];
      predicted_.push_back(at);
    } else {
      shown_[at] = missing_real;
      wants_hidden = wants_hidden || needs_prediction(j);
    }
  }
  view_.compute(mixture, shown_.data());
  view_.predict(predicted_, z_.data(), widths_.data(),
                [&](uint32_t at) -> Prediction& { return cells_[block.features[at]].prediction; });
  if (wants_hidden) view_.impute(mixture);
  for (size_t place = 0; place < view_.hidden().size() && wants_hidden; ++place) {
    const uint32_t at = view_.hidden()[place];
    if (!needs_prediction(block.features[at])) continue;
    cells_[block.features[at]].prediction =
        view_.predict_hidden(mixture, place, z_[at] - left_[at], widths_[at]);
    predicted_.push_back(at);
  }
  // In passes, as the predictions were made.
  for (const uint32_t at : predicted_) find_side(block.features[at]);
  for (const uint32_t at : predicted_) find_density(block.features[at]);
  for (const uint32_t j : block.features) weigh(j);
}

void CellJudge::find_side(size_t j) { cells_[j].side = tail_of(j, z(j) > prediction(j).mean()); }

void CellJudge::find_density(size_t j) {
  const double weight = model_.weights[j];
  const Tail& tail = model_.columns[j].tails[side(j)];
  cells_[j].density =
      prediction(j).with({weight * tail.sharpness, tail.freedom}).density(z(j)) / weight;
}

// Returns the cell's chance as a measurement.
double CellJudge::weigh_measurement(size_t j) {
  const ColumnModel& column = model_.columns[j];
  JudgedCell& cell = cells_[j];
  const double weight = model_.weights[j];
  const double measured = chances(j)[column.values.size()];
  if (!column.is_measured) {
    find_side(j);
    find_density(j);
  }
  const double density = cell.density;
  cell.is_measurement = true;
  cell.ratio =
      error_ratio(row_[j], cell.scaled, column.scale, cell.prediction, measured * density) *
      std::max(measured, column.misfiled(column.values.size()));
  // When a relation is broken, each of its cells is far out in its tail. Which one is wrong is told
  // by how well the others agree without it, and only the mixture's own lighter tails keep that.
  cell.blame = cell.ratio;
  if (cell.ratio > 1)
    cell.blame *= density * weight / cell.prediction.with({weight, Tail::lightest}).density(z(j));
  return measured * density * column.scale.grid_width(cell.scaled);
}

void CellJudge::weigh(size_t j) {
  const ColumnModel& column = model_.columns[j];
  JudgedCell& cell = cells_[j];
  const size_t state = states_[j];
  cell.is_stale = false;
  if (state == no_state) return;
  const bool is_last = state == column.values.size();
  const double weight = model_.weights[j];
  cell.chance = chances(j)[state];
  cell.is_measurement = false;
  if (!column.categorical && (is_last || (column.is_measured && !is_expected_pile(j)))) {
    const double as_measurement = weigh_measurement(j);
    // A doubtful pile that nothing in the row accounts for is judged as any other value.
    cell.is_measurement = is_last || column.is_doubtful[state] != 0;
    if (!cell.is_measurement) cell.chance += as_measurement;
  }
  if (!cell.is_measurement) {
    // An unseen category is one of few that an error could give, and of many that are rare.
    const double among_rare = is_last ? column.share_among_rare(row_[j]) : 1;
    cell.ratio = stray_share * column.misfiled(state) / cell.chance / std::sqrt(among_rare);
    if (weight != 1) cell.ratio = std::pow(cell.ratio, weight);
    // Of two states that rule each other out, the rarer is likelier to be the slip.
    const bool conflicts = cell.chance < column.shares[state] / 4;
    cell.blame = cell.ratio * (conflicts ? 0.5 / column.misfiled(state) : 1);
    cell.chance *= among_rare;
  }
  // A date before the one that it follows is wrong however short the gap.
  if (model_.dates.follows(j) && row_[j] < 0) {
    cell.ratio = std::max(cell.ratio, 1 / (error_rate * error_rate));
    cell.blame = std::max(cell.blame, cell.ratio);
  }
  cell.ratio = std::clamp(cell.ratio, 1e-100, 1e250);
  cell.blame = std::clamp(cell.blame, 1e-100, 1e250);
}

// After the first time, only what the cell that is newly ignored bears on.
void CellJudge::judge_all(std::optional<size_t> newly_ignored) {
  for (uint32_t j = 0; j < cells_.size(); ++j) {
    if (states_[j] == no_state || model_.columns[j].states() == 1) continue;
    if (newly_ignored && !model_.trees[j].may_ask(*newly_ignored)) continue;
    walking_.push_back(j);
    cells_[j].is_stale = true;
  }
  StateTree::find_nodes(model_.trees, walking_, row_.data(), is_ignored_.data(), nodes_.data());
  const auto is_affected = [&](const Block& block) {
    return any_of(block.features,
                  [&](uint32_t j) { return cells_[j].is_stale || j == newly_ignored; }) ||
           any_of(block.indicators, [&](auto& one) { return one.feature == newly_ignored; });
  };
  with_wide_vectors([&] {
    for (const Block& block : model_.blocks) {
      if (is_affected(block)) predict_block(block);
    }
    for (size_t j = 0; j < cells_.size(); ++j) {
      if (cells_[j].is_stale) weigh(j);
    }
  });
}

void CellJudge::judge(const double* row, size_t fold, const Positions& ignored) {
  given_ = row;
  fold_ = fold;
  model_.dates.apply(row, row_.data());
  for (size_t j = 0; j < cells_.size(); ++j) {
    const ColumnModel& column = model_.columns[j];
    JudgedCell& cell = cells_[j];
    states_[j] = model_.weights[j] > 0 ? column.state_of(row_[j]) : no_state;
    is_ignored_[j] = 0;
    cell.is_measurement = false;
    cell.ratio = missing_real;
    cell.blame = cell.unexplained = 0;
    cell.is_stale = true;
    if (column.categorical || states_[j] == no_state) continue;
    if (column.is_measured || states_[j] == column.values.size())
      cell.scaled = column.scale.at(row_[j]);
    if (!column.is_measured && states_[j] == column.values.size())
      cell.prediction = Prediction::single(0, 1);
  }
  for (const uint32_t j : ignored) is_ignored_[j] = 1;

  // A wrong cell makes the cells that go with it look wrong too. So while one is more likely wrong
  // than right, the worst is ignored, and the row is predicted again.
  std::optional<size_t> worst;
  for (size_t round = 0;; ++round) {
    judge_all(worst);
    worst.reset();
    for (size_t j = 0; j < cells_.size(); ++j) {
      if (is_ignored_[j] != 0 || !(cells_[j].ratio > 1 / error_rate)) continue;
      if (!worst || cells_[j].blame > cells_[*worst].blame * (1 + 1e-9)) worst = j;
    }
    if (!worst || round == most_ignored) break;
    is_ignored_[*worst] = 1;
  }
  double sum = 0;
  double count = 0;
  for (size_t j = 0; j < cells_.size(); ++j) {
    // A column that is only watched adds nothing to an ordinary row.
    const bool is_idle = model_.is_watched[j] != 0 && !(cells_[j].ratio > 1);
    if (is_idle) cells_[j].blame = 0;
    if (is_idle || is_missing(cells_[j].ratio)) continue;
    sum += cells_[j].ratio;
    ++count;
  }
  evidence_ = count > 0 ? std::log(sum / count) : missing_real;
}

// In standard deviations; 0 for the likeliest category.
double CellJudge::deviation(size_t j) const {
  if (states_[j] == no_state) return is_missing(given_[j]) ? missing_real : 0;
  double own = has_prediction(j) ? prediction(j).deviation(z(j)) : 0;
  if (model_.columns[j].states() > 1) {
    const double odds = chances(j)[likeliest_state(j)] / chance(j);
    if (odds > 1 + 1e-6) own = std::sqrt(own * own + 2 * std::log(odds));
  }
  return model_.weights[j] * own;
}

Finding CellJudge::finding(Detail detail, Matrix& figures) const {
  // Past 1, a cell's part grows only as a logarithm, so that two wrong cells are both named.
  double parts = 0;
  for (size_t j = 0; j < cells_.size(); ++j) {
    const double blame = cells_[j].blame;
    figures[0][j] = blame > 1 ? 1 + std::log(blame) : blame;
    parts += figures[0][j];
    if (detail != Detail::expectations) continue;
    figures[2][j] = states_[j] == no_state ? missing_real : expected(j);
    figures[3][j] = states_[j] == no_state ? 0 : support(j);
  }
  for (size_t j = 0; j < cells_.size() && parts > 0; ++j) figures[0][j] /= parts;
  with_wide_vectors([&] {
    for (size_t j = 0; j < cells_.size(); ++j) figures[1][j] = deviation(j);
  });
  const double score = parts > 0 ? 1 : missing_real;
  return {score, score, figures[0], figures[1], figures[2], figures[3]};
}

double CellJudge::quantile(size_t j, double probability) const {
  const ColumnModel& column = model_.columns[j];
  const Prediction shaped = probability == 0.5
                                ? prediction(j)
                                : prediction(j).with(column.tails[tail_of(j, probability > 0.5)]);
  const double value = column.scale.value_at(shaped.quantile(probability));
  // The mixture knows nothing of a bound at 0.
  return model_.dates.origin(given_, j) + (column.low >= 0 ? std::max(value, 0.0) : value);
}

double CellJudge::expected(size_t j) const {
  const ColumnModel& column = model_.columns[j];
  const size_t own_states = column.values.size();
  const double* all = chances(j);
  size_t state = likeliest_state(j);
  if (column.categorical && state == own_states)
    state = std::max_element(all, all + own_states) - all;
  const bool is_doubted = state < own_states && column.is_doubtful[state] != 0 && all[state] <= 0.5;
  if (state < own_states && (!is_doubted || !has_prediction(j)))
    return model_.dates.origin(given_, j) + column.values[state];
  if (column.categorical) return missing_real;
  return column.is_measured ? quantile(j, 0.5) : model_.dates.origin(given_, j) + column.low;
}

std::pair<double, double> CellJudge::interval(size_t j) const {
  const ColumnModel& column = model_.columns[j];
  if (column.categorical) return {missing_real, missing_real};
  constexpr double outside = 0.025;
  double low = expected(j);
  double high = low;
  for (size_t state = 0; state < column.values.size(); ++state) {
    if (chances(j)[state] < outside || (column.is_doubtful[state] != 0 && chances(j)[state] <= 0.5))
      continue;
    low = std::min(low, model_.dates.origin(given_, j) + column.values[state]);
    high = std::max(high, model_.dates.origin(given_, j) + column.values[state]);
  }
  if (!column.is_measured || is_expected_pile(j) || chances(j)[column.values.size()] < outside)
    return {low, high};
  return {std::min(low, quantile(j, outside)), std::max(high, quantile(j, 1 - outside))};
}

double CellJudge::p_value(size_t j) const {
  const ColumnModel& column = model_.columns[j];
  const double own = has_prediction(j) ? chances(j)[column.values.size()] : chance(j);
  double as_rare = 0;  // the chance of a state that is no likelier
  for (size_t state = 0; state < column.states(); ++state) {
    as_rare += chances(j)[state] <= own * (1 + 1e-9) ? chances(j)[state] : 0;
  }
  if (!has_prediction(j)) return std::min(1.0, std::max(as_rare, own));
  const Prediction shaped = prediction(j).with(column.tails[side(j)]);
  return std::min(1.0, as_rare * 2 * std::min(shaped.share_below(z(j)), shaped.share_above(z(j))));
}

double CellJudge::support(size_t j) const {
  const ColumnModel& column = model_.columns[j];
  const double patients =
      column.states() == 1 ? column.patients : model_.trees[j].patients(nodes_[j]);
  // Less the one who is asked about.
  return std::max(0.0, patients * chances(j)[likeliest_state(j)] - 1);
}

Positions CellJudge::predictors(size_t j) const {
  Positions features;
  if (model_.columns[j].states() > 1)
    model_.trees[j].path(row_.data(), is_ignored_.data(), features);
  for (const Block& block : model_.blocks) {
    if (!has_prediction(j) || !contains(block.features, j)) continue;
    for (const uint32_t other : block.features) {
      if (other != j && states_[other] != no_state) features.push_back(other);
    }
    // An effect of under a spread is no reason that a person would accept.
    const size_t at =
        std::find(block.features.begin(), block.features.end(), j) - block.features.begin();
    for (size_t a = 0; a < block.indicators.size(); ++a) {
      const uint32_t other = block.indicators[a].feature;
      if (other != j && std::abs(block.effects[fold_][a][at]) > 1) features.push_back(other);
    }
  }
  Positions distinct;
  for (const uint32_t other : features) {
    if (!contains(distinct, other)) distinct.push_back(other);
  }
  return distinct;
}

}  // namespace odx
