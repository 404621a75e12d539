#include "detectors/history/patient_judge.hpp"

#include <algorithm>
#include <utility>

#include "detectors/cells/error_model.hpp"

namespace odx {
namespace {

// Of the values that say nothing new, the share that are copies.
constexpr double copy_share = 0.1;
// A tie that is less likely than an error is taken for a copy.
constexpr double copy_chance = error_rate;

// Within so many standard deviations of other patients' values, no error is worth working out.
constexpr double usual_reach = 3;

double square(double x) { return x * x; }

}  // namespace

PatientJudge::PatientJudge(const std::vector<TestModel>& tests, History history)
    : tests_(tests), history_(history), slots_(tests.size()) {}

void PatientJudge::forecast_series(size_t begin, size_t end) {
  const NumberModel& model = *tests_[lines_[begin].test].numbers;
  // Where most values repeat the one before, as an adult's height may, that is what the test does.
  const bool may_be_copied = model.repeat_share < 0.5 && history_ != History::none;
  series_.clear();
  size_t before = 0;  // in the series: where the time before this one begins
  size_t now = 0;
  for (size_t i = begin; i < end; ++i) {
    const Line& line = lines_[i];
    if (line.word >= 0) continue;
    Result& result = results_[i];
    result.model = &model;
    result.scaled = model.scale.at(line.value);
    result.centre = model.centre.at(line);
    result.spread = model.spread_at(line);
    result.grid = std::max(model.scale.grid_width(result.scaled), 1e-9);
    result.y = (result.scaled.z - result.centre) / result.spread;
    if (!series_.empty() && !are_simultaneous(*series_.back().line, line)) {
      before = std::exchange(now, series_.size());
    }
    constexpr size_t most_compared = 4;  // bounds the cost
    for (size_t k = before; k < std::min(now, before + most_compared); ++k) {
      if (may_be_copied && !is_missing(line.time) && series_[k].line->value == line.value)
        result.source = series_[k].line - lines_;
    }
    const double width = result.grid / result.spread;
    const double deviation = std::sqrt(model.dynamics.variance() + square(width) / 12);
    result.is_ignored = model.is_apart(line.value);
    // A value that is more likely wrong than right among patients is no history, however often it
    // is repeated.
    const double alone = ratio_if_lasting(i);
    const double doubt = alone * error_rate > 1 ? std::min(alone, 1e20) / error_rate : 1;
    series_.push_back({&line, result.y, square(model.unrest_at(line)), square(width) / 12,
                       doubt * stray_density(result.y / deviation) / (stray_share * deviation),
                       result.source >= 0 ? copy_share / width : 0});
  }
  if (series_.empty()) return;
  series_forecasts_.resize(series_.size());
  filter_.forecast(model.dynamics, history_, series_, series_forecasts_.data());
  for (size_t k = 0; k < series_.size(); ++k) {
    const auto i = static_cast<size_t>(series_[k].line - lines_);
    const Guess& likeliest = (forecasts_[i] = series_forecasts_[k]).guesses[0];
    results_[i].innovation =
        (series_[k].y - likeliest.mean) / std::sqrt(likeliest.variance + series_[k].rounding);
  }
}

void PatientJudge::judge_words(size_t begin, size_t end) {
  const TestModel& test = tests_[lines_[begin].test];
  const size_t unseen = test.words.size();
  const auto state_of = [&](size_t i) { return test.state_of(lines_[i].word); };
  const std::vector<double> shares =
      mapped(all_positions(unseen + 1), [&](uint32_t state) { return test.share(state); });
  std::vector<double> own(unseen + 1, 0);
  double others = 0;
  const auto count = [&](size_t first, size_t last, double step) {
    for (size_t i = first; i < last && history_ != History::none; ++i) {
      own[state_of(i)] += step;
      others += step;
    }
  };
  if (history_ == History::all) count(begin, end, 1);
  for (size_t first = begin, last = begin + 1; first < end; first = last++) {
    while (last < end && are_simultaneous(lines_[first], lines_[last])) ++last;
    if (history_ == History::all) count(first, last, -1);
    const double most = *std::max_element(own.begin(), own.end());
    const auto chance = [&](size_t state) {
      return test.urn.chance({own[state], shares[state]}, others, most);
    };
    size_t likeliest = 0;
    for (size_t state = 1; state < unseen; ++state)
      likeliest = chance(state) > chance(likeliest) ? state : likeliest;
    for (size_t i = first; i < last; ++i) {
      if (is_predicted(i)) continue;
      const size_t state = state_of(i);
      // A wrong word is mostly another patient's, and sometimes any at all.
      const double misfiled = 0.9 * shares[state] + 0.1 / static_cast<double>(unseen + 1);
      results_[i].ratio = stray_share * misfiled / chance(state);
      results_[i].word_chance = state == likeliest ? 1 : chance(state);
      results_[i].expected_word = test.words[likeliest];
      forecasts_[i].depth = static_cast<uint32_t>(others);
    }
    count(first, last, 1);
  }
}

void PatientJudge::gather_visits() {
  by_visit_.clear();
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (is_predicted(i)) by_visit_.push_back(i);
  }
  const auto key = [&](uint32_t i) { return lines_[i].visit_key(); };
  std::sort(by_visit_.begin(), by_visit_.end(),
            [&](uint32_t a, uint32_t b) { return std::pair(key(a), a) < std::pair(key(b), b); });
  starts_.clear();
  for (uint32_t at = 0; at < by_visit_.size(); ++at) {
    if (at == 0 || key(by_visit_[at - 1]) != key(by_visit_[at])) starts_.push_back(at);
    results_[by_visit_[at]].visit = static_cast<uint32_t>(starts_.size() - 1);
  }
  starts_.push_back(static_cast<uint32_t>(by_visit_.size()));
}

void PatientJudge::forecast(const Line* lines, size_t count) {
  lines_ = lines;
  results_.assign(count, {});
  forecasts_.assign(count, {});
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && lines[end].test == lines[begin].test) ++end;
    const TestModel& test = tests_[lines[begin].test];
    if (test.numbers) forecast_series(begin, end);
    if (!test.words.empty()) judge_words(begin, end);
  }
  gather_visits();
}

void PatientJudge::fill_slots(Lines visit) const {
  for (const uint32_t i : visit) {
    const Result& result = results_[i];
    if (result.is_ignored) continue;
    Slot& slot = slots_[lines_[i].test];
    slot.alone += result.y / std::sqrt(result.model->dynamics.variance());
    slot.with_history += result.innovation;
    ++slot.count;
  }
}

void PatientJudge::clear_slots(Lines visit) const {
  for (const uint32_t i : visit) slots_[lines_[i].test] = {};
}

Panel::Values PatientJudge::partner_values(const Panel& panel, double Slot::*residual) const {
  Panel::Values values{};
  size_t k = 0;
  for (const uint32_t test : panel.partners()) {
    const Slot& slot = slots_[test];
    values[++k] = slot.count > 0 ? slot.*residual / slot.count : missing_real;
  }
  return values;
}

void PatientJudge::add_residuals(VisitResiduals& alone, VisitResiduals& with_history) const {
  for (size_t v = 0; v + 1 < starts_.size(); ++v) {
    fill_slots(visit(v));
    for (const uint32_t i : visit(v)) {
      const Slot slot = std::exchange(slots_[lines_[i].test], {});
      if (slot.count == 0) continue;
      alone.tests.push_back(lines_[i].test);
      alone.residuals.push_back(slot.alone / slot.count);
      if (depth(i) == 0) continue;
      with_history.tests.push_back(lines_[i].test);
      with_history.residuals.push_back(slot.with_history / slot.count);
    }
    for (VisitResiduals* view : {&alone, &with_history}) {
      view->starts.push_back(static_cast<uint32_t>(view->tests.size()));
    }
  }
}

Guess PatientJudge::alone_guess(size_t i) const {
  const Result& result = results_[i];
  const double variance = result.model->dynamics.variance();
  return {1, result.alone.mean * std::sqrt(variance), result.alone.variance * variance};
}

// The two views overlap to an unknown degree, so they are joined by covariance intersection, which
// is never surer than the better one. The view from other patients wins where a test is worked out
// from others.
Guess PatientJudge::guess(size_t i, size_t k) const {
  Guess own = forecasts_[i].guesses[k];
  if (k == 0) {
    own.mean += results_[i].with_history.mean * std::sqrt(own.variance);
    own.variance *= results_[i].with_history.variance;
  }
  const Guess alone = alone_guess(i);
  // Where the two are as sharp, the patient's own knows more.
  constexpr double own_preference = 3;
  const double share = 1 / (1 + own_preference * alone.variance / own.variance);
  const double of_own = (1 - share) / own.variance;
  const double of_alone = share / alone.variance;
  const double variance = 1 / (of_own + of_alone);
  return {own.weight, (of_own * own.mean + of_alone * alone.mean) * variance, variance};
}

// Each guess takes two lanes, one for each part of the shape.
Prediction PatientJudge::mixture(size_t i, const ErrorShape& shape, const Guess* guesses,
                                 size_t count) const {
  const Result& result = results_[i];
  Prediction prediction{every_lane(0), every_lane(0), every_lane(1)};
  Lanes variance = every_lane(1);
  for (size_t k = 0; k < lane_count / 2; ++k) {
    const Guess& guess = guesses[k < count && guesses[k].weight > 0 ? k : 0];
    const double weight = k < count ? guesses[k].weight : 0;
    const double location = result.centre + result.spread * guess.mean;
    const double deviation = result.spread * std::sqrt(guess.variance);
    prediction.weight.set(2 * k, weight * (1 - shape.wide_share));
    prediction.weight.set(2 * k + 1, weight * shape.wide_share);
    prediction.location.set(2 * k, location);
    prediction.location.set(2 * k + 1, location + shape.wide_shift * deviation);
    variance.set(2 * k, square(shape.narrow * deviation));
    variance.set(2 * k + 1, square(shape.wide * deviation));
  }
  prediction.sharpness = 1 / square_root(variance + square(result.grid) / 12);
  return prediction;
}

Prediction PatientJudge::prediction_without_history(size_t i) const {
  const Guess alone = alone_guess(i);
  return mixture(i, results_[i].model->alone.shape, &alone, 1);
}

Prediction PatientJudge::prediction(size_t i) const {
  if (depth(i) == 0 || results_[i].is_lasting) return prediction_without_history(i);
  const std::array<Guess, 4> guesses = {guess(i, 0), guess(i, 1), guess(i, 2), guess(i, 3)};
  return mixture(i, results_[i].model->with_history.shape, guesses.data(), guesses.size());
}

ErrorShape::Error PatientJudge::error(size_t i, bool with_history) const {
  const Result& result = results_[i];
  const Guess likeliest = with_history ? guess(i, 0) : alone_guess(i);
  const double deviation = std::sqrt(likeliest.variance);
  // Elsewhere the other guesses, and not the shape, are to account for the error.
  const double size =
      likeliest.weight > 0.5 ? (result.y - likeliest.mean) / deviation : missing_real;
  // Among patients an error may come many times over, and the tails must not grow to take it in.
  const double wrong = !with_history && std::abs(size) > usual_reach
                           ? error_density(lines_[i].value, result.scaled, result.model->scale,
                                           prediction_without_history(i))
                           : stray_density(result.scaled.z);
  return {size, wrong / stray_share * deviation * result.spread};
}

void PatientJudge::weigh(uint32_t i) {
  Result& result = results_[i];
  const NumberModel& model = *result.model;
  result.alone = model.alone.panel.given(partner_values(model.alone.panel, &Slot::alone));
  if (depth(i) > 0) {
    const Panel& panel = model.with_history.panel;
    result.with_history = panel.given(partner_values(panel, &Slot::with_history));
  }
  result.is_lasting = false;
  result.ratio = ratio_of(i, prediction(i), lines_[i].value, result.scaled);
  if (depth(i) == 0) return;
  const double lasting = ratio_if_lasting(i);
  result.is_lasting = lasting > std::max(result.ratio, 1.0) && result.ratio < suspect_ratio;
  result.ratio += lasting;
}

double PatientJudge::ratio_if_lasting(size_t i) const {
  const Guess alone = alone_guess(i);
  if (square(results_[i].y - alone.mean) < square(usual_reach) * alone.variance) return 0;
  return lasting_ratio(ratio_without_history(i));
}

double PatientJudge::ratio_without_history(size_t i) const {
  return ratio_of(i, prediction_without_history(i), lines_[i].value, results_[i].scaled);
}

double PatientJudge::ratio_of(size_t i, const Prediction& predicted, double value,
                              const Scaled& scaled) const {
  const Result& result = results_[i];
  const double clean = predicted.density(scaled.z);
  // Another patient's value is likeliest one of the same age and sex, which the scale does not
  // know.
  const double among_peers =
      2 * result.model->dynamics.variance() * square(result.spread) + square(result.grid) / 12;
  const double misfiled = stray_share / 2 * t_density(scaled.z - result.centre, among_peers);
  const double ratio =
      error_ratio(value, scaled, result.model->scale, predicted, clean) + misfiled / clean;
  return std::clamp(ratio, 1e-100, 1e250);
}

// A wrong result makes those that go with it look wrong too. So one that is suspect, and more so
// than any of its partners, is ignored.
bool PatientJudge::ignore_errors(Lines visit) {
  for (const uint32_t i : visit) {
    Slot& slot = slots_[lines_[i].test];
    if (!results_[i].is_ignored) slot.ratio = std::max(slot.ratio, results_[i].ratio);
  }
  bool any = false;
  for (const uint32_t i : visit) {
    Result& result = results_[i];
    if (result.is_ignored || result.ratio < suspect_ratio) continue;
    double rival = 0;
    for (const View* view : {&result.model->alone, &result.model->with_history}) {
      for (const uint32_t test : view->panel.partners())
        rival = std::max(rival, slots_[test].ratio);
    }
    result.is_ignored = result.ratio >= rival;
    any = any || result.is_ignored;
  }
  return any;
}

// Each number counts twice by half: by itself, which overstates the evidence of tests that go
// together, and given the visit's others, which understates it.
double PatientJudge::judge_identity(Lines visit) const {
  double sum = 0;
  const bool has_history = history_ == History::all
                               ? starts_.size() > 2
                               : history_ == History::past && results_[*visit.begin()].visit > 0;
  if (!has_history) return missing_real;
  fill_slots(visit);
  for (const uint32_t i : visit) {
    if (depth(i) == 0) continue;
    const Result& result = results_[i];
    const NumberModel& model = *result.model;
    const double z = result.scaled.z;
    // One wrong result is no reason to doubt the patient.
    const double wrong = stray_density(z) / (stray_share * suspect_ratio);
    const Guess anyone{1, 0, model.dynamics.variance()};
    const double by_itself =
        (mixture(i, model.alone.shape, &anyone, 1).density(z) + wrong) /
        (mixture(i, model.with_history.shape, forecasts_[i].guesses.data(), 4).density(z) + wrong);
    const double given_others =
        (prediction_without_history(i).density(z) + wrong) / (prediction(i).density(z) + wrong);
    sum += std::log(by_itself * given_others) / 2 / std::max(slots_[lines_[i].test].count, 1.0);
  }
  clear_slots(visit);
  return sum;
}

double PatientJudge::mismatch(size_t i) const {
  if (!is_predicted(i)) return missing_real;
  std::optional<double>& known = mismatches_[results_[i].visit];
  if (!known) with_wide_vectors([&] { known = judge_identity(visit(results_[i].visit)); });
  return *known;
}

// A repeat is a copy if it is unlikely by itself, or if the whole visit repeats and that is.
void PatientJudge::find_copies(Lines visit) {
  double chance_of_all = 1;
  bool all_repeat = true;
  for (const uint32_t i : visit) {
    Result& result = results_[i];
    all_repeat =
        all_repeat && (result.source >= 0 || depth(i) == 0 || result.model->repeat_share >= 0.5);
    // The repeat of a wrong value is unlikely only for being wrong too.
    if (result.source >= 0 && ratio(result.source) >= suspect_ratio &&
        !is_carried_forward(result.source))
      result.source = -1;
    if (result.source < 0) continue;
    const double chance = std::min(1.0, prediction(i).density(result.scaled.z) * result.grid);
    result.is_carried_forward = chance < copy_chance;
    chance_of_all *= chance;
  }
  if (!all_repeat || chance_of_all >= copy_chance) return;
  for (const uint32_t i : visit) results_[i].is_carried_forward = results_[i].source >= 0;
}

void PatientJudge::judge_visit(Lines visit) {
  constexpr int most_rounds = 3;  // bounds the cost
  for (int round = 0;; ++round) {
    fill_slots(visit);
    with_wide_vectors([&] {
      for (const uint32_t i : visit) weigh(i);
    });
    if (round == most_rounds || !ignore_errors(visit)) break;
    clear_slots(visit);
  }
  find_copies(visit);
  clear_slots(visit);
}

void PatientJudge::judge(const Line* lines, size_t count) {
  forecast(lines, count);
  mismatches_.assign(starts_.size(), std::nullopt);
  for (size_t v = 0; v + 1 < starts_.size(); ++v) judge_visit(visit(v));
}

Positions PatientJudge::visits() const {
  Positions firsts;
  for (size_t v = 0; v + 1 < starts_.size(); ++v) firsts.push_back(by_visit_[starts_[v]]);
  return firsts;
}

int64_t PatientJudge::witness(size_t i) const {
  const Result& result = results_[i];
  const bool by_history =
      depth(i) > 0 &&
      forecasts_[i].guesses[0].variance * result.with_history.variance < alone_guess(i).variance;
  const Panel& panel = by_history ? result.model->with_history.panel : result.model->alone.panel;
  const Lines beside = visit(result.visit);
  fill_slots(beside);
  Panel::Values values = partner_values(panel, by_history ? &Slot::with_history : &Slot::alone);
  clear_slots(beside);
  // Partners were chosen in the order of their use. One is named if they halve the variance.
  if (panel.given(values).variance > 0.5) return -1;
  for (const uint32_t test : panel.partners()) {
    for (const uint32_t other : beside) {
      if (lines_[other].test == test && !results_[other].is_ignored) return other;
    }
  }
  return -1;
}

int64_t PatientJudge::swapped_with(size_t i) const {
  const auto fits = [&](size_t place, size_t from) {
    const double value = lines_[from].value;
    return ratio_of(place, prediction(place), value, results_[place].model->scale.at(value)) < 1;
  };
  if (ratio(i) < suspect_ratio) return -1;
  for (const uint32_t other : visit(results_[i].visit)) {
    if (ratio(other) >= suspect_ratio && fits(i, other) && fits(other, i)) return other;
  }
  return -1;
}

double PatientJudge::tail(size_t i) const {
  if (!is_predicted(i)) return results_[i].word_chance / 2;
  const Prediction predicted = prediction(i);
  const double below = predicted.share_below(results_[i].scaled.z);
  // A small share is lost when it is taken from 1.
  return below < 0.99 ? std::min(below, 1 - below) : predicted.share_above(results_[i].scaled.z);
}

}  // namespace odx
