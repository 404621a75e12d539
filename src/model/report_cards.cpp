// From the explanations of some rows to their cards.
#include "base/error.hpp"
#include "model/report.hpp"

namespace odx {
namespace {

class CardMaker {
 public:
  CardMaker(const ReportRequest& request, const Batch& shown, const Context& context)
      : request_(request),
        schema_(request.model.schema),
        rows_(shown.rows),
        explanations_(explain_rows(request.model, shown, context)),
        cutoffs_(group_cutoffs(request.model, request.explain.levels, context)) {
    if (request.wording.discreet) withhold_rare_categories(request.model, rows_, explanations_);
  }

  page::Card card(size_t row) const {
    page::Card card;
    card.verdict = explanations_.verdicts[row];
    card.facts = facts(row);
    card.notes = notes(row);
    Positions features = request_.explain.features;
    if (card.verdict.is_judged()) order_by_contribution(explanations_.contribution[row], features);
    for (const uint32_t feature : features) card.bars.push_back(bar(row, feature));
    if (card.verdict.outlier) {
      const Screen& screen = *request_.model.groups[group_of(rows_, row)].screen;
      card.reason = reason(schema_, rows_, explanations_, row, screen, request_.wording);
    }
    return card;
  }

 private:
  page::Bar bar(size_t row, size_t feature) const {
    page::Bar bar;
    bar.feature = feature;
    bar.name = request_.wording.names[feature];
    const double value = (*rows_.values)[row][feature];
    if (is_missing(value)) return bar;
    bar.value = value_text(schema_, rows_, feature, value);
    const Verdict& verdict = explanations_.verdicts[row];
    if (!verdict.is_judged()) return bar;

    const double* cutoffs = cutoffs_[group_of(rows_, row)][feature];
    const double deviation = explanations_.deviation[row][feature];
    const double expected = explanations_.expected[row][feature];
    bar.band = band_of(deviation, cutoffs);
    // The value and the deviation together would give the expected value back, so both go.
    bar.withheld = request_.wording.discreet && !is_missing(expected) &&
                   !(explanations_.support[row][feature] >= fewest_patients_shown);
    if (bar.withheld || !bar.band) return bar;
    if (!is_missing(expected)) bar.expected = expected_text(schema_, rows_, feature, expected);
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

  // A row's note may quote stray text, and that can be about anybody.
  std::vector<std::string> notes(size_t row) const {
    if (!rows_.notes || rows_.notes->is_null(row)) return {};
    if (!request_.wording.discreet) return {rows_.notes->text(row)};
    return {"odx_score has a note on this row."};
  }

  const ReportRequest& request_;
  const Schema& schema_;
  const Rows& rows_;
  Explanations explanations_;
  std::vector<Cutoffs> cutoffs_;
};

}  // namespace

std::vector<page::Card> report_cards(const ReportRequest& request, const Batch& shown,
                                     Context& context) {
  const CardMaker maker(request, shown, context);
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
