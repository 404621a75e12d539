// What a page shows. The renderer writes all that it is given, so whatever must stay private is
// left out before it gets here.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cbr/estimates/estimator.hpp"
#include "explain/explanations.hpp"

namespace odx::page {

// One column of one row.
struct Bar {
  size_t feature = 0;
  std::string name;
  std::optional<std::string> value;  // nothing for a missing cell
  std::string expected;              // empty if there is none
  std::optional<Band> band;          // nothing if the cell was not compared
  // Too few patients are behind the expected value. It is then empty, and the figures missing.
  bool withheld = false;
  double deviation = missing_real;
  double cutoff_warning = missing_real;
  double cutoff_extreme = missing_real;
  double share = missing_real;  // of the row's score
};

struct Fact {
  std::string name;
  std::string value;
};

struct Share {
  std::string label;
  double amount = 0;
};

// A proposal is weak if it is wrong more often than one time in four.
constexpr double firm_confidence = 0.75;

// A column that speaks for a proposal, or against it.
struct Argument {
  std::string name;
  std::string typical;  // of the precedents; empty if it is withheld
};

struct Proposal {
  // In place of the outcome and the vote. A figure that is withheld is missing.
  std::optional<Estimate> estimate;
  std::vector<Argument> supporting;  // the strongest first
  std::vector<Argument> opposing;
  Status status = Status::ok;
  std::string outcome;  // only if it is proposed
  double confidence = missing_real;
  std::string note;         // the columns behind a refusal or a doubt
  size_t voters = 0;        // patients
  std::vector<Share> vote;  // the largest first; empty if it is withheld

  bool is_declined() const { return status != Status::ok; }
  bool is_weak() const { return !is_declined() && confidence < firm_confidence; }
};

struct TextTable {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> lines;
};

// A row's name on the page.
struct Label {
  int64_t row = 0;
  std::string id;  // empty if it has none
  std::string time{};
  std::vector<std::string> context{};
};

// A cell or a heading of a list. The download has `saved`, which can be matched with the table: a
// column's own name for its label, and all the digits of a number.
struct ListText {
  std::string shown;
  std::string saved;

  ListText() = default;
  ListText(const std::string& text) : shown(text), saved(text) {}
  ListText(std::string on_page, std::string in_download)
      : shown(std::move(on_page)), saved(std::move(in_download)) {}
};

// A line of the worklist. What does not apply, or is withheld, is empty.
struct Finding {
  Label label;
  std::optional<size_t> card;
  std::string kind;  // as odx_cells has it, or "row" or "not_judged"
  ListText column;
  ListText value;
  std::string unit;
  std::string expected;
  ListText suggestion;
  std::string reason;
  std::string key;
};

struct Point {
  std::string time;  // or its number, if there is no time
  std::string value;
  std::string expected;  // empty if there is none, like the ends of its band
  std::string low;
  std::string high;
};

// A patient's values of one column, around a finding.
struct History {
  std::string name;
  std::string unit;
  std::vector<Point> points;
  size_t suspect = 0;
  size_t left_off = 0;
};

// What a page is about. Its names may be empty.
struct Origin {
  std::string table;
  std::string model;
  std::string date;
};

struct Card {
  Label label;
  std::vector<Fact> facts;  // its subgroup, its recorded outcome
  Verdict verdict;
  std::string reason;
  std::vector<std::string> findings;  // the sentences of those that `reason` does not cover
  std::vector<std::string> notes;
  std::vector<History> histories;
  std::vector<Bar> bars;  // the largest contribution first
  std::optional<Proposal> proposal;
  TextTable precedents;
};

// Scores from `from` up to the next bin's; the last bin has no end.
struct Bin {
  double from = 0;
  size_t ordinary = 0;
  size_t flagged = 0;
};

struct Overview {
  size_t rows = 0;
  size_t flagged = 0;
  size_t unjudged = 0;
  std::optional<double> alpha;          // if it decides the flags
  std::optional<double> contamination;  // if that does
  std::vector<Status> statuses;         // of each row, if all were classified
  std::vector<bool> are_weak;           // likewise
  std::vector<Share> flags_by_column;   // the most first
  std::vector<Bin> spread;
  double threshold = missing_real;    // the least flagged score; subgroups each have their own
  std::vector<std::string> warnings;  // about this batch
  std::vector<Share> stray_text;      // by column, the cells of text among numbers
  std::vector<std::string> notes;     // of the fit
  std::vector<std::string> used;
  std::vector<Fact> set_aside;  // columns, and their reason
};

// Which rows get a card.
enum class Scope : uint8_t { flagged, chosen, cases };

struct Report {
  std::string title;
  Origin origin;
  std::string patient;  // the id, if all the rows have the same
  std::string method;
  size_t training_rows = 0;
  bool of_training_rows = false;
  std::vector<std::string> by;
  std::string id_name;
  std::string time_name;
  std::string outcome_name;
  std::vector<ListText> context_names;
  bool is_long = false;
  Levels levels = default_levels;
  bool discreet = true;
  bool numbers_by_place = false;  // of training rows, for a reader who would expect their keys
  bool columns_chosen = false;
  bool has_history = false;
  Scope scope = Scope::flagged;
  Overview overview;
  std::vector<Finding> findings;
  size_t reviewed = 0;  // findings that are left out
  std::vector<Card> cards;
  size_t written_cards = 0;  // the first ones; the others are packed until a line opens them
  size_t left_off = 0;
};

std::string render(const Report& report);

struct InfluentialRow {
  Label label;
  std::optional<bool> flagged;  // nothing for an incomplete row
  double cooks_d = missing_real;
  double cutoff = missing_real;
  double studentised = missing_real;
  double studentised_cutoff = missing_real;
  double residual = missing_real;
  double leverage = missing_real;
  double dffits = missing_real;
  double dfbetas = missing_real;
};

// The largest Cook's distance among some consecutive rows.
struct Peak {
  int64_t row = 0;
  double cooks_d = 0;
  bool flagged = false;
};

struct InfluenceReport {
  std::string title;
  Origin origin;
  std::string regression;  // "hgb on hct"; empty if it is not known
  bool rows_chosen = false;
  size_t rows = 0;
  size_t flagged = 0;
  size_t unjudged = 0;
  std::set<double> cutoffs;  // several, if subgroups have their own
  std::set<double> studentised_cutoffs;
  std::vector<Peak> peaks;
  size_t rows_per_peak = 1;
  std::vector<InfluentialRow> listed;
  size_t left_off = 0;
};

std::string render(const InfluenceReport& report);

}  // namespace odx::page
