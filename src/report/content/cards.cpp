// From the explanations of some rows to their cards.
#include "base/error.hpp"
#include "report/content/report.hpp"
#include "schema/read/row_notes.hpp"

namespace odx {
namespace {

// By CellNote.
constexpr std::array remark_openings = {
    "Text in place of a number counts as missing in ",
    "A partial date counts as the middle of its year or month in ",
    "No earlier row had this row’s category in ",
    "All the earlier rows had one value, and this row has another, in "};

class CardMaker {
 public:
  CardMaker(const ReportRequest& request, const Batch& shown, const Context& context)
      : request_(request),
        schema_(request.model.schema),
        rows_(shown.rows),
        crowds_(request.model),
        explanations_(explain_rows(request.model, shown, context)),
        cutoffs_(request.model, rows_, explanations_, request.explain.levels, context) {
    if (request.wording.discreet) withhold_rare_categories(request.model, rows_, explanations_);
  }

  page::Card card(size_t row) {
    page::Card card;
    card.verdict = explanations_.verdicts[row];
    card.facts = facts(row);
    card.notes = notes(row);
    const Positions features = request_.explain.of_row(explanations_.contribution[row]);
    for (const uint32_t feature : features) card.bars.push_back(bar(row, feature));
    // What the other shares leave over would be the withheld one.
    if (withholds_any(row)) {
      for (page::Bar& bar : card.bars) bar.share = missing_real;
    }
    if (card.verdict.outlier) card.reason = sentence(row);
    return card;
  }

 private:
  std::string sentence(size_t row) {
    const int32_t feature = explanations_.verdicts[row].feature;
    const auto is_hidden = [&](const Breach& breach) { return !request_.shows(breach.feature); };
    const auto leading = explanations_.leading.find(row);
    const bool by_history = leading != explanations_.leading.end();
    if ((feature >= 0 && !request_.shows(feature)) || any_of(rows_.breaches_of(row), is_hidden) ||
        (by_history && !request_.shows(leading->second.feature)))
      return "What stands out most is in a column that this page leaves out.";
    if (by_history) leading->second = showable(request_, leading->second, crowds_);
    // The sentence passes over a column that has no part in the score.
    for (uint32_t j = 0; j < schema_.features.size(); ++j) {
      if (!request_.shows(j)) explanations_.contribution[row][j] = 0;
    }
    const Wording wording = wording_for(
        request_, rows_, row, by_history ? int64_t{leading->second.feature} : feature, crowds_);
    return reason(schema_, rows_, explanations_, row, detector_of(request_.model, rows_, row),
                  wording) +
           ".";
  }

  bool withholds(size_t row, size_t feature) const {
    return request_.wording.discreet && !is_missing(explanations_.deviation[row][feature]) &&
           !is_missing(explanations_.expected[row][feature]) &&
           !(explanations_.support[row][feature] >= fewest_patients_shown);
  }

  bool withholds_any(size_t row) const {
    for (size_t feature = 0; feature < schema_.features.size(); ++feature) {
      if (withholds(row, feature)) return true;
    }
    return false;
  }

  page::Bar bar(size_t row, size_t feature) const {
    page::Bar bar;
    bar.feature = feature;
    bar.name = request_.wording.names[feature];
    const double value = rows_.cell(row, feature);
    if (is_missing(value)) return bar;
    bar.value = value_text(schema_, rows_, feature, value);
    const Verdict& verdict = explanations_.verdicts[row];
    if (!verdict.is_judged()) return bar;

    const double* cutoffs = cutoffs_.of(row, feature);
    const double deviation = explanations_.deviation[row][feature];
    const double expected = explanations_.expected[row][feature];
    bar.band = rows_.is_breach(row, feature) ? Band::extreme : band_of(deviation, cutoffs);
    // The value and the deviation together would give the expected value back, so both go.
    bar.withheld = withholds(row, feature);
    if (bar.withheld || !bar.band) return bar;
    if (!is_missing(expected))
      bar.expected =
          expected_text(schema_, rows_, feature, expected, detector_of(request_.model, rows_, row));
    bar.deviation = deviation;
    bar.cutoff_warning = cutoffs[0];
    bar.cutoff_extreme = cutoffs[1];
    if (verdict.score > 0) bar.share = explanations_.contribution[row][feature] / verdict.score;
    return bar;
  }

  std::vector<page::Fact> facts(size_t row) const {
    std::vector<page::Fact> facts;
    if (!schema_.by.empty()) {
      const int32_t group = group_of(rows_, row);
      facts.push_back({"Subgroup", group < 0 ? "unknown" : schema_.groups[group]});
    }
    if (request_.table == nullptr && schema_.outcome && rows_.outcome[row] != missing_code) {
      facts.push_back({"Recorded " + request_.label(*schema_.outcome),
                       schema_.outcomes.labels[rows_.outcome[row]]});
    }
    return facts;
  }

  // A row's note quotes stray text, which can be about anybody. So only its columns are passed on.
  std::vector<std::string> notes(size_t row) const {
    if (!rows_.notes || rows_.notes->is_null(row)) return {};
    const NotedColumns noted = NotedColumns::of(rows_.notes->text(row), schema_);
    std::vector<std::string> notes;
    for (const auto& [kind, columns] : noted.by_kind) {
      const auto labels =
          mapped(columns, [&](const std::string& column) { return request_.label(column); });
      notes.push_back(
          concat(remark_openings.at(static_cast<size_t>(kind)), quoted_list(labels), "."));
    }
    if (noted.are_more) notes.emplace_back("The row has more such cells.");
    return notes;
  }

  const ReportRequest& request_;
  const Schema& schema_;
  const Rows& rows_;
  Crowds crowds_;
  Explanations explanations_;
  CellCutoffs cutoffs_;
};

}  // namespace

std::vector<page::Card> report_cards(const ReportRequest& request, const Batch& shown,
                                     Context& context) {
  CardMaker maker(request, shown, context);
  std::vector<page::Card> cards;
  cards.reserve(shown.size());
  for (size_t row = 0; row < shown.size(); ++row) {
    context.progress("writing the page",
                     static_cast<double>(row) / static_cast<double>(shown.size()));
    cards.push_back(maker.card(row));
    cards.back().label = request.row_label(shown, row, context);
  }
  return cards;
}

}  // namespace odx
