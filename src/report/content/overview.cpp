// What a page says of a batch as a whole: counts, and nothing of any one row.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "batch/comparison.hpp"
#include "report/content/report.hpp"
#include "schema/read/headings.hpp"
#include "schema/read/layout.hpp"
#include "schema/read/pairs.hpp"

namespace odx {
namespace {

constexpr double spread_bins = 16;
constexpr size_t fewest_spread_rows = 20;

// The least of 1, 2, 5, 10, 20 and so on, or their tenths, that is not below `width`.
double round_width(double width) {
  const double unit = std::pow(10, std::floor(std::log10(width)));
  for (const double step : {1, 2, 5}) {
    if (step * unit >= width) return step * unit;
  }
  return 10 * unit;
}

// The bins end soon after the flags begin, and the last is open and holds several rows. So no wild
// score squeezes the others into one bin, and none can be read off the axis.
std::vector<page::Bin> score_spread(const std::vector<Verdict>& verdicts) {
  std::vector<double> scores;
  double highest_ordinary = 0;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.is_judged()) continue;
    scores.push_back(verdict.score);
    if (!verdict.outlier) highest_ordinary = std::max(highest_ordinary, verdict.score);
  }
  if (scores.size() < fewest_spread_rows) return {};
  const auto high = scores.end() - static_cast<ptrdiff_t>(fewest_patients_shown);
  std::nth_element(scores.begin(), high, scores.end());
  const double lowest = *std::min_element(scores.begin(), high);
  const double end = std::min(*high, std::max(1.5 * highest_ordinary, 2 * lowest));
  if (!(lowest >= 0 && std::isfinite(end) && end - lowest > std::max(1e-4 * end, 1e-200)))
    return {};

  const double width = round_width((end - lowest) / (2 * spread_bins));
  const double first = std::floor(lowest / width);
  const double last = std::floor(end / width) - first;
  std::vector<page::Bin> bins(static_cast<size_t>(last) + 1);
  for (size_t i = 0; i < bins.size(); ++i) bins[i].from = (first + static_cast<double>(i)) * width;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.is_judged()) continue;
    const double place = std::min(std::floor(verdict.score / width) - first, last);
    page::Bin& bin = bins[static_cast<size_t>(place)];
    ++(verdict.outlier ? bin.flagged : bin.ordinary);
  }
  return bins;
}

std::vector<page::Share> flags_by_column(const std::vector<Verdict>& verdicts,
                                         const std::vector<std::string>& names) {
  std::vector<size_t> flags(names.size());
  for (const Verdict& verdict : verdicts) {
    if (verdict.outlier && verdict.feature != missing_code) ++flags[verdict.feature];
  }
  std::vector<page::Share> columns;
  for (size_t i = 0; i < names.size(); ++i) {
    if (flags[i] > 0) columns.push_back({names[i], static_cast<double>(flags[i])});
  }
  std::stable_sort(columns.begin(), columns.end(),
                   [](const auto& a, const auto& b) { return a.amount > b.amount; });
  return columns;
}

// One line a reason.
std::vector<page::Fact> columns_set_aside(const ReportRequest& request) {
  std::map<std::string, std::string> by_reason;
  constexpr std::string_view opening = "set aside: ";
  for (const Source& source : request.model.schema.sources) {
    if (source.role != Role::ignored && source.note.rfind(opening, 0) != 0) continue;
    const std::string reason =
        source.note.substr(source.note.rfind(opening, 0) == 0 ? opening.size() : 0);
    std::string& names = by_reason[reason];
    names += concat(names.empty() ? "" : ", ", request.label(source.name));
  }
  std::vector<page::Fact> lines;
  lines.reserve(by_reason.size());
  for (const auto& [reason, names] : by_reason) lines.push_back({names, reason});
  return lines;
}

}  // namespace

// From the cells, since a row's note names only its first few.
std::vector<page::Share> count_stray_text(const ReportRequest& request, const Batch& batch) {
  const Schema& schema = request.model.schema;
  const std::optional<Column>& notes = batch.rows.notes;
  const Positions noted = positions_where(batch.size(), [&](uint32_t row) {
    return notes && !notes->is_null(row) && notes->text(row) != header_row_note;
  });
  std::vector<page::Share> columns;
  if (noted.empty()) return columns;
  const Positions rows = mapped(noted, [&](uint32_t row) { return batch.positions[row]; });
  ColumnFinder finder(*request.table);
  for (const Feature& feature : schema.features) {
    if (feature.categorical || feature.is_watched) continue;
    const Source& source = schema.sources[feature.source];
    Column column = finder.find(source)->take(rows, source.name);
    if (source.rules.part != Part::whole) column = part_of_pairs(column, source.rules.part);
    const Cells cells = Cells::of_numbers(column, source.rules);
    double count = 0;
    for (size_t row = 0; row < rows.size(); ++row)
      count += cells.remark(row) == Remark::stray ? 1 : 0;
    if (count > 0) columns.push_back({request.label(source.name), count});
  }
  return columns;
}

std::vector<std::string> report_warnings(const ReportRequest& request, const Rows& rows,
                                         Context& context) {
  std::vector<std::string> warnings;
  for (const BatchProblem& problem : check_batch(request.model, rows, context)) {
    // A group's label may be rare enough to name a patient.
    std::string warning =
        concat(request.label(problem.name), problem.group.empty() ? "" : ", in one group", ": ",
               problem.detail, ".");
    if (!contains(warnings, warning)) warnings.push_back(std::move(warning));
    context.note("Check " + warnings.back());
  }
  return warnings;
}

page::Overview report_overview(const ReportRequest& request, const std::vector<Verdict>& verdicts) {
  page::Overview overview;
  overview.rows = verdicts.size();
  for (const Verdict& verdict : verdicts) {
    if (verdict.outlier) ++overview.flagged;
    if (!verdict.is_judged()) ++overview.unjudged;
  }
  const Model& model = request.model;
  const DetectorOptions detection = model.fit_options().detection;
  overview.contamination = detection.contamination;
  if (!detection.contamination && detection.method->uses_alpha)
    overview.alpha = model.history ? model.history->alpha : detection.alpha;
  if (overview.rows > 1) {
    overview.flags_by_column = flags_by_column(verdicts, request.wording.names);
  }
  overview.spread = score_spread(verdicts);
  if (model.history) {
    overview.threshold = model.history->threshold;
  } else if (model.groups.size() == 1) {
    overview.threshold = model.groups.front().detector->threshold();
  }
  for (const std::string& note : request.model.schema.discreet_notes) {
    // The page lists those columns itself.
    if (note.rfind("Set aside:", 0) != 0 && note.rfind("Still watched", 0) != 0)
      overview.notes.push_back(note);
  }
  overview.used = model.schema.is_long() ? tests_of_crowds(model)
                                         : take(request.wording.names, used_features(model.schema));
  overview.set_aside = columns_set_aside(request);
  return overview;
}

}  // namespace odx
