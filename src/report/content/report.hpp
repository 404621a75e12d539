// The steps of the verb `report`, which gathers what a page shows and keeps back what it must not.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "batch/assessment.hpp"
#include "report/html/page.hpp"

namespace odx {

std::string report(const Model& model, const Table* table, Options& options, Context& context);
std::string influence_report(const Table& influence, Options& options, Context& context);

// The options of either kind of page.
struct PageOptions {
  Selection selection;
  std::string title;
  size_t top = 0;

  static PageOptions read(Options& options, const std::string& default_title);
};

// What one call of `report` is about.
struct ReportRequest {
  const Model& model;
  const Table* table;
  PageOptions page;
  ExplainOptions explain;
  Wording wording;  // has a name for every feature; is discreet unless precedents were asked for
  std::map<std::string, std::string> labels;
  std::optional<bool> keys = std::nullopt;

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
  // At or beyond each end of a numeric feature's usual range.
  bool has_range(size_t group, size_t feature);

 private:
  enum class Question : uint8_t { category, outcome, low, high };
  using Key = std::tuple<Question, size_t, size_t>;
  template <class Has>
  bool is_crowd(const Key& key, const Has& has);

  const Model& model_;
  std::map<Key, bool> known_;
};

// Takes away the support of each expected category that few patients have.
void withhold_rare_categories(const Model& model, const Rows& rows, Explanations& explanations);

page::Overview report_overview(const ReportRequest& request, const std::vector<Verdict>& verdicts);
std::vector<std::string> report_warnings(const ReportRequest& request, const Rows& rows,
                                         Context& context);

// One card a row of `shown`, without proposals or precedents.
std::vector<page::Card> report_cards(const ReportRequest& request, const Batch& shown,
                                     Context& context);

// The same for some lines of a long table.
std::vector<page::Card> report_line_cards(const ReportRequest& request, const Batch& whole,
                                          const Positions& lines, Context& context);
// The row's time, if it has one.
std::vector<page::Fact> time_facts(const ReportRequest& request, const Rows& rows, size_t row);
// The names of the tests that enough patients have for a list of them to point to none.
std::vector<std::string> tests_of_crowds(const Model& model);

void report_proposals(const ReportRequest& request, const Batch& shown,
                      std::vector<page::Card>& cards, Context& context);
void report_precedents(const ReportRequest& request, const Batch& shown,
                       std::vector<page::Card>& cards, Context& context);

}  // namespace odx
