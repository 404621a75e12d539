// The page for a result of `influence`, which may have been through the host's hands since.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "report/content/report.hpp"

namespace odx {
namespace {

constexpr size_t most_peaks = 400;
constexpr size_t usual_listed = 50;
constexpr size_t most_chosen_listed = 10'000;

// A column of the result, as whichever type of number the host has made of it.
class Measure {
 public:
  Measure(const Table& result, const char* name) : column_(result.find(name)) {
    if (column_ == nullptr || column_->has_labels()) {
      fail(Fault::data, "the table has no column of numbers named ", in_quotes(name),
           ": pass the result of odx_influence, with all its columns");
    }
  }
  double operator[](size_t row) const {
    if (column_->is_null(row)) return missing_real;
    if (column_->has_reals()) return column_->reals[row];
    if (column_->type == ColumnType::boolean) return column_->codes[row];
    return static_cast<double>(column_->integers[row]);
  }
  int64_t whole(size_t row) const {
    if (column_->type == ColumnType::integer) return column_->integers[row];
    const double value = (*this)[row];
    return std::abs(value) < 1e18 ? static_cast<int64_t>(value) : missing_integer;
  }

 private:
  const Column* column_;
};

struct InfluenceResult {
  const Table& table;
  const Column* id = table.find("id");
  Measure row{table, "row"};
  Measure cooks_d{table, "cooks_d"};
  Measure cutoff{table, "cooks_cutoff"};
  Measure outlier{table, "outlier"};
  Measure studentised{table, "studentised"};
  // A result that was saved by release 0.1.0 lacks it.
  std::optional<Measure> t_cutoff = table.find("studentised_cutoff") == nullptr
                                        ? std::nullopt
                                        : std::optional(Measure(table, "studentised_cutoff"));
  Measure residual{table, "residual"};
  Measure leverage{table, "leverage"};
  Measure dffits{table, "dffits"};
  Measure dfbetas{table, "dfbetas"};

  int64_t number(size_t i) const { return table.keys.empty() ? row.whole(i) : table.keys[i]; }
  double studentised_cutoff(size_t i) const { return t_cutoff ? (*t_cutoff)[i] : missing_real; }
  bool is_flagged(size_t i) const { return outlier[i] > 0; }
  // Flagged rows come first, and rows with no distance last among their kind.
  std::pair<bool, double> weight(size_t i) const {
    return {is_flagged(i), is_missing(cooks_d[i]) ? -1 : cooks_d[i]};
  }
  page::InfluentialRow line(size_t i) const {
    return {{number(i), id == nullptr ? "" : id->text(i)},
            is_missing(outlier[i]) ? std::nullopt : std::optional<bool>(is_flagged(i)),
            cooks_d[i],
            cutoff[i],
            studentised[i],
            studentised_cutoff(i),
            residual[i],
            leverage[i],
            dffits[i],
            dfbetas[i]};
  }
};

// The rows whose key is among `wanted`. Each of those must be some row's.
template <class Key, class KeyOf>
Positions rows_with_keys(size_t rows, const std::vector<Key>& wanted, const KeyOf& key_of,
                         const char* noun) {
  const std::set<Key> keys(wanted.begin(), wanted.end());
  std::set<Key> absent = keys;
  Positions found;
  for (uint32_t i = 0; i < rows; ++i) {
    const std::optional<Key> key = key_of(i);
    if (!key || keys.count(*key) == 0) continue;
    found.push_back(i);
    absent.erase(*key);
  }
  if (!absent.empty()) fail(Fault::option, "the result has no ", noun, " ", *absent.begin());
  return found;
}

Positions chosen_influence_rows(const InfluenceResult& result, const Selection& selection) {
  const size_t rows = result.table.rows;
  if (selection.rows) {
    const auto number = [&](size_t i) { return result.row.whole(i); };
    return rows_with_keys(rows, *selection.rows, number, "row");
  }
  if (!selection.ids) return all_positions(rows);
  if (result.id == nullptr)
    fail(Fault::option, "id needs a result that was made with an id column");
  const auto id = [&](size_t i) { return id_key(*result.id, i); };
  return rows_with_keys(rows, *selection.ids, id, "id");
}

// Thins the rows to what a chart can show: the largest of each stretch, and its largest flagged.
void add_influence_peaks(const InfluenceResult& result, Positions rows,
                         page::InfluenceReport& report) {
  const auto is_earlier = [&](uint32_t a, uint32_t b) {
    return result.number(a) < result.number(b);
  };
  if (!std::is_sorted(rows.begin(), rows.end(), is_earlier)) {
    std::stable_sort(rows.begin(), rows.end(), is_earlier);
  }
  report.rows_per_peak = std::max<size_t>(1, (rows.size() + most_peaks - 1) / most_peaks);
  for (size_t begin = 0; begin < rows.size(); begin += report.rows_per_peak) {
    std::map<bool, page::Peak> by_flag;
    for (size_t at = begin; at < std::min(rows.size(), begin + report.rows_per_peak); ++at) {
      const uint32_t i = rows[at];
      const page::Peak peak{result.number(i), result.cooks_d[i], result.is_flagged(i)};
      if (!std::isfinite(peak.cooks_d)) continue;
      page::Peak& largest = by_flag.try_emplace(peak.flagged, peak).first->second;
      if (peak.cooks_d > largest.cooks_d) largest = peak;
    }
    for (const auto& [flagged, peak] : by_flag) report.peaks.push_back(peak);
  }
}

// From the options of odx_influence that name its columns.
std::string read_regression(Options& options) {
  const auto response = options.text("response");
  const auto features = options.texts("features");
  const auto by = options.texts("by");
  if (!response) return "";
  std::string predictors = features ? quoted_list(*features) : "the other columns";
  if (features && features->empty()) predictors = "a constant";
  return concat(in_quotes(*response), " on ", predictors,
                by && !by->empty() ? ", within subgroups by " + quoted_list(*by) : "");
}

}  // namespace

std::string influence_report(const Table& influence, Options& options, Context& /*context*/) {
  const PageOptions page = PageOptions::read(options);
  page::InfluenceReport report;
  report.regression = read_regression(options);
  options.finish();
  const InfluenceResult result{influence};
  const Positions rows = chosen_influence_rows(result, page.selection);

  report.title = page.title.value_or("Influential rows");
  report.origin = page.origin;
  report.rows_chosen = page.selection.is_given();
  report.rows = rows.size();
  Positions listed;
  for (const uint32_t i : rows) {
    if (result.is_flagged(i)) ++report.flagged;
    if (is_missing(result.outlier[i])) ++report.unjudged;
    if (std::isfinite(result.cutoff[i])) report.cutoffs.insert(result.cutoff[i]);
    if (std::isfinite(result.studentised_cutoff(i)))
      report.studentised_cutoffs.insert(result.studentised_cutoff(i));
    if (result.is_flagged(i) || report.rows_chosen) listed.push_back(i);
  }
  add_influence_peaks(result, rows, report);

  const size_t shown = std::min(
      page.top.value_or(report.rows_chosen ? most_chosen_listed : usual_listed), listed.size());
  std::partial_sort(listed.begin(), listed.begin() + static_cast<ptrdiff_t>(shown), listed.end(),
                    [&](uint32_t a, uint32_t b) {
                      return std::pair(result.weight(b), a) < std::pair(result.weight(a), b);
                    });
  for (size_t i = 0; i < shown; ++i) report.listed.push_back(result.line(listed[i]));
  report.left_off = listed.size() - shown;
  return page::render(report);
}

}  // namespace odx
