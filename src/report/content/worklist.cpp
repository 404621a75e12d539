// The findings of a batch as lines of the worklist, less what a page must not show.
#include "base/error.hpp"
#include "batch/patients.hpp"
#include "report/content/report.hpp"

namespace odx {
namespace {

// Without history only flagged rows and repeats have findings, and the others need no second look.
std::vector<CellFinding> all_findings(const Model& model, const Batch& batch,
                                      const std::vector<Verdict>& verdicts,
                                      const Context& context) {
  if (model.history) return find_cells(model, batch, {}, context);
  const Positions repeats = duplicate_rows(model, batch, context);
  const Positions rows = positions_where(batch.size(), [&](uint32_t row) {
    return verdicts[row].outlier || std::binary_search(repeats.begin(), repeats.end(), row);
  });
  std::vector<CellFinding> findings = find_cells(model, batch.take(rows), {}, context);
  for (CellFinding& finding : findings) finding.row = rows[finding.row];
  return findings;
}

const char* why_unjudged(const Model& model, const Rows& rows, size_t row) {
  if (!model.schema.is_long()) {
    return detector_of(model, rows, row) != nullptr ? "too many of its values are missing"
                                                    : "its subgroup is unknown or too small";
  }
  if (rows.tests[row] < 0) return "it names no test";
  if (rows.words[row] < 0 && is_missing(rows.results[row])) return "it has no result";
  return "the model has too few such results of this test";
}

page::ListText list_value(double value) { return {rounded_text(value, 7), exact_text(value)}; }

// The last digits of a computed number are noise.
page::ListText list_suggestion(double value) {
  return {rounded_text(value, 7), rounded_text(value, 15)};
}

class LineMaker {
 public:
  LineMaker(const ReportRequest& request, const Rows& rows)
      : request_(request),
        schema_(request.model.schema),
        rows_(rows),
        names_(cell_names(schema_)),
        crowds_(request.model) {}

  page::Finding of_cell(const CellFinding& found) {
    const CellFinding finding = showable(request_, found, crowds_);
    const CalibratedDetector* detector = detector_of(request_.model, rows_, finding.row);
    page::Finding line;
    line.kind = finding_kinds.at(static_cast<size_t>(found.kind));
    line.column = {request_.wording.names[finding.feature], names_[finding.feature]};
    line.reason = cell_reason(schema_, rows_, finding, detector,
                              wording_for(request_, rows_, finding.row, found.feature, crowds_));
    if (schema_.is_long()) {
      add_result(finding.row, line);
      if (finding.expected_word >= 0) {
        line.expected = schema_.long_form->words[finding.expected_word].name;
      } else if (!is_missing(finding.expected)) {
        line.expected = text_within(finding.expected, 4 * (finding.high - finding.low));
      }
      if (!is_missing(finding.suggestion)) line.suggestion = list_suggestion(finding.suggestion);
      return line;
    }
    const Feature& feature = schema_.features[finding.feature];
    const auto cell = [&](double value, page::ListText (*of_number)(double)) {
      const bool is_number = !feature.categorical && !feature.is_date && !is_missing(value);
      return is_number ? of_number(value) : value_text(schema_, rows_, finding.feature, value);
    };
    line.value = cell(finding.value, list_value);
    if (!is_missing(finding.expected))
      line.expected = expected_text(schema_, rows_, finding.feature, finding.expected, detector);
    if (!is_missing(finding.suggestion))
      line.suggestion = cell(finding.suggestion, list_suggestion);
    return line;
  }

  page::Finding of_row(size_t row, const Verdict& verdict) const {
    page::Finding line;
    line.kind = verdict.is_judged() ? "row" : "not_judged";
    if (!verdict.is_judged()) {
      line.reason = why_unjudged(request_.model, rows_, row);
    } else if (verdict.feature < 0) {
      line.reason = "no single column accounts for this row's flag";
    } else {
      line.reason = "the finding is in a column that this page leaves out";
    }
    if (schema_.is_long() && rows_.tests[row] >= 0) {
      line.column = {request_.label(test_of(row).name), test_of(row).name};
      // A word that could not be judged may be stray text, which can be about anybody.
      if (rows_.words[row] < 0) add_result(row, line);
    }
    return line;
  }

 private:
  const Label& test_of(size_t row) const {
    return label_of(schema_.long_form->tests, rows_.unseen_tests, rows_.tests[row]);
  }
  void add_result(size_t row, page::Finding& line) const {
    line.unit = test_of(row).unit;
    if (rows_.words[row] >= 0) {
      line.value = label_of(schema_.long_form->words, rows_.unseen_words, rows_.words[row]).name;
    } else if (!is_missing(rows_.results[row])) {
      line.value = list_value(rows_.results[row]);
    }
  }

  const ReportRequest& request_;
  const Schema& schema_;
  const Rows& rows_;
  std::vector<std::string> names_;
  Crowds crowds_;
};

}  // namespace

Tasks list_tasks(const ReportRequest& request, const Batch& batch,
                 const std::vector<Verdict>& verdicts, const Context& context) {
  const Schema& schema = request.model.schema;
  Tasks tasks;
  const auto add = [&](Task task) {
    if (request.reviewed.count(task.key) > 0) {
      ++tasks.reviewed;
    } else {
      tasks.open.push_back(std::move(task));
    }
  };
  enum State : uint8_t { no_finding, hidden_finding, has_line };
  std::vector<State> states(batch.size(), no_finding);
  for (CellFinding& finding : all_findings(request.model, batch, verdicts, context)) {
    const uint32_t row = finding.row;
    const bool is_shown = request.shows(finding.feature);
    states[row] = std::max(states[row], is_shown ? has_line : hidden_finding);
    std::string key = cell_key(schema, batch.rows, finding);
    if (is_shown) {
      add({row, std::move(key), std::move(finding)});
    } else if (request.reviewed.count(key) > 0) {
      states[row] = has_line;
    }
  }
  for (const bool is_judged : {true, false}) {
    for (uint32_t row = 0; row < batch.size(); ++row) {
      if (states[row] == has_line || verdicts[row].is_judged() != is_judged) continue;
      if (is_judged && !verdicts[row].outlier && states[row] == no_finding) continue;
      add({row, row_key(schema, batch.rows, row), std::nullopt});
    }
  }
  return tasks;
}

std::vector<page::Finding> report_findings(const ReportRequest& request, const Batch& batch,
                                           const std::vector<Verdict>& verdicts,
                                           const std::vector<Task>& tasks, const Context& context) {
  LineMaker maker(request, batch.rows);
  std::vector<page::Finding> lines;
  lines.reserve(tasks.size());
  for (const Task& task : tasks) {
    lines.push_back(task.cell ? maker.of_cell(*task.cell)
                              : maker.of_row(task.row, verdicts[task.row]));
    lines.back().label = request.row_label(batch, task.row, context);
    lines.back().key = task.key;
  }
  return lines;
}

}  // namespace odx
