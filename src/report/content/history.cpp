// The values of a finding's patient over time, each with what was expected of it.
#include "batch/history.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "report/content/report.hpp"

namespace odx {
namespace {

constexpr size_t most_charts_on_card = 4;

// A patient's value, in the table of the page or else among the model's earlier rows.
struct Reading {
  bool is_earlier;
  uint32_t row;
  double time;
  double value;
};
using Series = std::vector<Reading>;

class SeriesFinder {
 public:
  SeriesFinder(const Model& model, const Batch& whole) : model_(model), whole_(whole) {
    if (!whole.is_training) own_.emplace(Patients(whole.rows.id), whole.size());
  }

  // Of one feature of this row's patient, in the order of time.
  const Series& of(uint32_t row, uint32_t feature) {
    const RowsByPatient& patients = own_ ? *own_ : model_.patient_rows();
    const auto [known, is_new] = known_.try_emplace({patients.first(row), feature});
    Series& series = known->second;
    if (!is_new) return series;
    for (const uint32_t other : patients.of(patients.first(row)))
      add(false, other, feature, series);
    add_earlier(row, feature, series);
    const auto order = [](const Reading& reading) {
      return std::pair(is_missing(reading.time) ? 0 : reading.time, !reading.is_earlier);
    };
    std::stable_sort(series.begin(), series.end(),
                     [&](const Reading& a, const Reading& b) { return order(a) < order(b); });
    return series;
  }

 private:
  void add(bool is_earlier, uint32_t row, uint32_t feature, Series& series) const {
    const Rows& rows = is_earlier ? model_.rows : whole_.rows;
    const bool is_long = model_.schema.is_long();
    if (is_long && rows.tests[row] != static_cast<int32_t>(feature)) return;
    const double value = is_long ? rows.results[row] : rows.cell(row, feature);
    const double time = rows.times.empty() ? missing_real : rows.times[row];
    if (is_missing(value) || (model_.schema.time && is_missing(time))) return;
    series.push_back({is_earlier, row, time, value});
  }

  // Where the table has a value, the model's own of that time is a copy, or has been corrected.
  void add_earlier(uint32_t row, uint32_t feature, Series& series) const {
    const auto key = own_ && whole_.rows.id ? id_key(*whole_.rows.id, row) : std::nullopt;
    const int32_t patient = key ? model_.patients.find(*key) : -1;
    if (patient < 0) return;
    const auto moment = [](const Reading& reading) {
      return is_missing(reading.time) ? reading.value : reading.time;
    };
    std::set<double> given;
    for (const Reading& reading : series) given.insert(moment(reading));
    for (const uint32_t stored : model_.patient_rows().of(patient))
      add(true, stored, feature, series);
    const auto is_given = [&](const Reading& reading) {
      return reading.is_earlier && given.count(moment(reading)) > 0;
    };
    series.erase(std::remove_if(series.begin(), series.end(), is_given), series.end());
  }

  const Model& model_;
  const Batch& whole_;
  std::optional<RowsByPatient> own_;
  std::map<std::pair<uint32_t, uint32_t>, Series> known_;
};

// By row, the points that await the band of one of its cells.
using Awaited = std::map<uint32_t, std::vector<std::pair<uint32_t, page::Point*>>>;

void add_bands(const ReportRequest& request, const Batch& whole, const Awaited& awaited,
               const Context& context) {
  if (awaited.empty()) return;
  const Positions rows = mapped(awaited, [](const auto& entry) { return entry.first; });
  const auto add = [&](size_t i, const RowInHistory& judged) {
    for (const auto& [cell, point] : awaited.at(rows[i])) {
      if (!judged.has_history(cell)) continue;
      const CellFinding found = judged.describe(cell);
      if (is_missing(found.expected) || request.withholds(found.support)) continue;
      const double range = found.high - found.low;
      point->expected = text_within(found.expected, range);
      point->low = text_within(found.low, range);
      point->high = text_within(found.high, range);
    }
  };
  judge_by_history(request.model, whole.take(rows), context, add);
}

bool is_measurement(const Schema& schema, uint32_t feature) {
  return schema.is_long() ||
         (!schema.features[feature].categorical && !schema.features[feature].is_date);
}

}  // namespace

void report_histories(const ReportRequest& request, const Batch& whole,
                      const std::vector<Suspect>& suspects, const Context& context) {
  const Model& model = request.model;
  const Schema& schema = model.schema;
  if (!model.history || model.history->model.history() == History::none) return;
  SeriesFinder finder(model, whole);
  Awaited in_table;
  Awaited in_model;
  for (const auto& [row, feature, reach, card] : suspects) {
    if (!is_measurement(schema, feature) || card->histories.size() == most_charts_on_card) continue;
    const Series& series = finder.of(row, feature);
    const size_t at = std::find_if(series.begin(), series.end(),
                                   [row = row](const Reading& one) {
                                     return !one.is_earlier && one.row == row;
                                   }) -
                      series.begin();
    if (series.size() < 2 || at == series.size()) continue;
    const size_t size = std::min(series.size(), 2 * reach + 1);
    const size_t begin = std::min(at - std::min(at, reach), series.size() - size);

    page::History& history = card->histories.emplace_back();
    history.name = request.wording.names[feature];
    if (schema.is_long()) history.unit = schema.long_form->tests[feature].unit;
    history.suspect = at - begin;
    history.left_off = series.size() - size;
    history.points.resize(size);
    for (size_t i = 0; i < size; ++i) {
      const Reading& reading = series[begin + i];
      page::Point& point = history.points[i];
      point.time = schema.time ? time_text(schema, reading.time) : concat(begin + i + 1);
      point.value = rounded_text(reading.value, 7);
      (reading.is_earlier ? in_model : in_table)[reading.row].emplace_back(
          schema.is_long() ? 0 : feature, &point);
    }
  }
  add_bands(request, whole, in_table, context);
  if (!in_model.empty())
    add_bands(request, {true, all_positions(model.rows.size()), model.rows}, in_model, context);
}

}  // namespace odx
