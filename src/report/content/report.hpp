// The steps of the verb `report`, which gathers what a page shows and keeps back what it must not.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "batch/findings.hpp"
#include "report/html/page.hpp"

namespace odx {

std::string report(const Model& model, const Table* table, Options& options, Context& context);
std::string influence_report(const Table& influence, Options& options, Context& context);

// The options of either kind of page.
struct PageOptions {
  Selection selection;
  std::optional<std::string> title;
  std::optional<size_t> top;
  page::Origin origin;

  static PageOptions read(Options& options);
};

struct ContextColumn {
  std::string name;
  std::function<std::string(size_t)> text;  // by position in the whole table
};
std::vector<ContextColumn> read_context(Options& options, const Model& model, const Table* table);

// Both are empty for a missing one.
std::string time_text(const Schema& schema, double time);
std::string outcome_text(const Schema& schema, const Rows& rows, size_t row);

// What one call of `report` is about.
struct ReportRequest {
  const Model& model;
  const Table* table;
  PageOptions page;
  ExplainOptions explain;
  Wording wording;  // has a name for every feature; is discreet unless precedents were asked for
  std::map<std::string, std::string> labels;
  std::vector<ContextColumn> context_columns;
  std::unordered_set<std::string> reviewed;
  std::optional<bool> keys = std::nullopt;
  bool columns_chosen = false;

  static ReportRequest read(const Model& model, const Table* table, Options& options);
  bool shows(uint32_t feature) const {
    return !columns_chosen || contains(explain.features, feature);
  }
  // Whether a figure that rests on so many patients is kept off the page.
  bool withholds(double support) const {
    return wording.discreet && !(support >= fewest_patients_shown);
  }
  // The name to show for a column.
  std::string label(const std::string& column) const;
  // The row as the host numbers it, and its id.
  page::Label row_label(const Batch& batch, size_t row, const Context& context) const;
};

// Whether enough patients have something for it to point to none of them. Rows that share an id are
// one patient.
class Crowds {
 public:
  explicit Crowds(const Model& model) : model_(model) {}
  bool has_category(size_t feature, double code);
  bool has_outcome(size_t code);
  bool has_word(size_t test, int32_t word);
  // At or beyond each end of a numeric feature's usual range.
  bool has_range(size_t group, size_t feature);

 private:
  enum class Question : uint8_t { category, outcome, word, low, high };
  using Key = std::tuple<Question, size_t, size_t>;
  template <class Has>
  bool is_crowd(const Key& key, const Has& has);

  const Model& model_;
  std::map<Key, bool> known_;
};

// Takes away the support of each expected category that few patients have.
void withhold_rare_categories(const Model& model, const Rows& rows, Explanations& explanations);

// A finding without what is withheld, and without the columns that the page leaves out.
CellFinding showable(const ReportRequest& request, CellFinding finding, Crowds& crowds);
// The request's wording, which gives this feature's usual range only if that is no secret.
Wording wording_for(const ReportRequest& request, const Rows& rows, size_t row, int64_t feature,
                    Crowds& crowds);

// Something for a person to look at: a cell, or else a whole row.
struct Task {
  uint32_t row;
  std::string key;
  std::optional<CellFinding> cell;
};
struct Tasks {
  std::vector<Task> open;  // the surest error first, and the rows that were not judged last
  size_t reviewed = 0;
};
Tasks list_tasks(const ReportRequest& request, const Batch& batch,
                 const std::vector<Verdict>& verdicts, const Context& context);
// One line a task.
std::vector<page::Finding> report_findings(const ReportRequest& request, const Batch& batch,
                                           const std::vector<Verdict>& verdicts,
                                           const std::vector<Task>& tasks, const Context& context);

// A cell whose card is to show up to `reach` of its patient's values on either side of it.
struct Suspect {
  uint32_t row;  // in the whole table
  uint32_t feature;
  size_t reach;
  page::Card* card;
};
void report_histories(const ReportRequest& request, const Batch& whole,
                      const std::vector<Suspect>& suspects, const Context& context);

page::Overview report_overview(const ReportRequest& request, const std::vector<Verdict>& verdicts);
// `batch` has been read from the request's table.
std::vector<page::Share> count_stray_text(const ReportRequest& request, const Batch& batch);
std::vector<std::string> report_warnings(const ReportRequest& request, const Rows& rows,
                                         Context& context);

// One card a row of `shown`, without proposals or precedents.
std::vector<page::Card> report_cards(const ReportRequest& request, const Batch& shown,
                                     Context& context);
// The same for some lines of a long table.
std::vector<page::Card> report_line_cards(const ReportRequest& request, const Batch& whole,
                                          const Positions& lines, Context& context);
// The names of the tests that enough patients have for a list of them to point to none.
std::vector<std::string> tests_of_crowds(const Model& model);

void report_proposals(const ReportRequest& request, const Batch& shown,
                      std::vector<page::Card>& cards, Context& context);
// For a numeric outcome, once the cards have their statuses.
void report_estimates(const ReportRequest& request, const Batch& shown, const Decisions& decisions,
                      const Array<int64_t>& voters, std::vector<page::Card>& cards,
                      const Context& context);
// The columns that speak most for each proposal, and against it.
void report_arguments(const ReportRequest& request, const Batch& shown, const Decisions& decisions,
                      const Array<int64_t>& voters, std::vector<page::Card>& cards,
                      const Context& context);
void report_precedents(const ReportRequest& request, const Batch& shown,
                       std::vector<page::Card>& cards, Context& context);

}  // namespace odx
