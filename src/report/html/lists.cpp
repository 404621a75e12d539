// The lists of findings and of cases, as data that the script searches, sorts and shows.
#include <map>

#include "base/error.hpp"
#include "report/html/sections.hpp"

namespace odx::page {
namespace {

// How the script treats a column. A figure is a number unless it is a category or a date. A detail
// is searched and downloaded, but has no place in the table.
enum class Use : uint8_t { text, figure, choice, detail };

class List {
 public:
  explicit List(const Report& report) : report_(report) {
    const bool by_place = report.numbers_by_place && report.of_training_rows;
    if (!report.id_name.empty()) add_column("id", report.id_name, Use::text);
    add_column(by_place ? "place" : "row", by_place ? "Place at the fit" : "Row", Use::figure);
    if (!report.time_name.empty()) add_column("time", report.time_name, Use::figure);
    for (const ListText& name : report.context_names)
      add_column(name.saved, name.shown, Use::choice);
  }

  // `name` heads the column in the download.
  void add_column(const std::string& name, const std::string& heading, Use use) {
    constexpr std::array uses = {"text", "figure", "choice", "detail"};
    columns_ +=
        concat(columns_.empty() ? "" : ",", R"({"name":)", json_string(name), R"(,"heading":)",
               json_string(heading), R"(,"use":")", uses.at(static_cast<size_t>(use)), R"("})");
  }

  // Lines that share a `pile`, unless it is empty, are repeats of one another.
  void add_line(const Label& label, std::optional<size_t> card, const std::string& pile,
                const std::vector<ListText>& cells) {
    const size_t number = pile.empty() ? 0 : piles_.emplace(pile, piles_.size() + 1).first->second;
    lines_ += concat(lines_.empty() ? "[" : ",\n[", card ? concat(*card) : "null", ",", number);
    const auto add = [&](const ListText& cell) {
      const std::string shown = json_string(cell.shown);
      lines_ += cell.saved == cell.shown ? "," + shown
                                         : concat(",[", shown, ",", json_string(cell.saved), "]");
    };
    if (!report_.id_name.empty()) add(label.id);
    add(concat(label.row));
    if (!report_.time_name.empty()) add(label.time);
    for (const std::string& cell : label.context) add(cell);
    for (const ListText& cell : cells) add(cell);
    lines_ += "]";
  }

  void write(Html& html) const {
    html.add("<noscript><p class='note'>This list needs JavaScript.</p></noscript>");
    html.add_data(concat(R"({"columns":[)", columns_, R"(],"lines":[)", lines_, "]}"));
  }

 private:
  const Report& report_;
  std::string columns_;
  std::string lines_;
  std::map<std::string, size_t> piles_;
};

// Faults of one cause: the same value, or for some kinds any value of the column.
std::string pile_of(const Finding& finding) {
  if (finding.kind == "not_judged" || finding.kind == "row") return finding.reason;
  if (finding.kind == "duplicate") return finding.kind;
  const bool is_any_value = finding.kind == "unit" || finding.kind == "carried_forward";
  return concat(finding.kind, "\n", finding.column.shown, "\n", finding.unit, "\n",
                is_any_value ? "" : finding.value.shown);
}

void add_kinds(Html& html, const std::vector<Finding>& findings) {
  constexpr std::array<std::pair<const char*, const char*>, 13> meanings = {{
      {"decimal", "the decimal point seems to have slipped"},
      {"unit", "the value would fit in another unit"},
      {"digits", "digits seem to be swapped or repeated"},
      {"swapped", "two values would each fit in the other’s place"},
      {"code", "the value looks like a code for a missing one"},
      {"limit", "the value is outside the limits that were set"},
      {"date_order", "a date comes before one that it usually follows"},
      {"duplicate", "the row repeats an earlier one"},
      {"carried_forward", "the value seems to be copied from an earlier visit"},
      {"conflict", "the value does not go with the patient’s other values"},
      {"extreme", "the value is rare, and may well be true"},
      {"row", "the finding is in no column that this page shows"},
      {"not_judged", "there is too little data to tell, which does not make the row ordinary"},
  }};
  html.add("<details class='prints'><summary>What the kinds mean</summary><ul class='small'>");
  for (const auto& meaning : meanings) {
    if (any_of(findings, [&](const Finding& finding) { return finding.kind == meaning.first; }))
      html.add("<li><b>", meaning.first, "</b>: ", meaning.second, ".</li>");
  }
  html.add("</ul></details>");
}

}  // namespace

void add_worklist(Html& html, const Report& report) {
  if (report.findings.empty()) return;
  List list(report);
  list.add_column("feature", report.is_long ? "Test" : "Column", Use::choice);
  list.add_column("value", "Value", Use::figure);
  if (report.is_long) list.add_column("unit", "Unit", Use::text);
  list.add_column("expected", "Expected", Use::figure);
  list.add_column("kind", "Kind", Use::choice);
  list.add_column("suggestion", "Suggestion", Use::figure);
  list.add_column("reason", "Reason", Use::detail);
  list.add_column("key", "Key", Use::detail);
  for (const Finding& finding : report.findings) {
    std::vector<ListText> cells = {finding.column, finding.value};
    if (report.is_long) cells.emplace_back(finding.unit);
    cells.insert(cells.end(),
                 {finding.expected, finding.kind, finding.suggestion, finding.reason, finding.key});
    list.add_line(finding.label, finding.card, pile_of(finding), cells);
  }
  html.add("<section class='list' id='findings'><h2>Findings, the surest error first</h2>");
  list.write(html);
  add_kinds(html, report.findings);
  html.add("</section>\n");
}

void add_case_list(Html& html, const Report& report) {
  if (report.scope != Scope::cases || report.cards.size() < 2) return;
  List list(report);
  list.add_column("status", "Status", Use::choice);
  list.add_column("proposal", "Proposal", Use::choice);
  list.add_column("confidence", "Confidence", Use::figure);
  list.add_column("note", "Note", Use::text);
  for (size_t i = 0; i < report.cards.size(); ++i) {
    const Card& card = report.cards[i];
    if (!card.proposal) continue;
    const Proposal& proposal = *card.proposal;
    const bool has_confidence = !proposal.is_declined() && !is_missing(proposal.confidence);
    std::string outcome = proposal.outcome;
    if (proposal.estimate) {
      const double value = proposal.estimate->value;
      outcome = is_missing(value) ? "withheld" : figure_text(value);
    }
    std::string note = proposal.note;
    if (note.empty() && proposal.is_declined()) note = refusal_text(proposal.status);
    if (card.verdict.outlier) note += note.empty() ? "flagged" : "; flagged";
    list.add_line(card.label, i, "",
                  {std::string(standing_word(proposal)), outcome,
                   has_confidence ? percent_text(proposal.confidence) : "", note});
  }
  html.add("<section class='list' id='cases'><h2>The cases, those that need a look first</h2>");
  list.write(html);
  html.add("</section>\n");
}

}  // namespace odx::page
