// The columns that speak most for the proposals of a page, and against them.
#include "batch/estimates.hpp"
#include "report/content/report.hpp"

namespace odx {

void report_arguments(const ReportRequest& request, const Batch& shown, const Decisions& decisions,
                      const Array<int64_t>& voters, std::vector<page::Card>& cards,
                      const Context& context) {
  constexpr size_t most_a_side = 3;
  constexpr double least_share = 0.1;  // of the strongest
  const Model& model = request.model;
  const bool is_discreet = request.wording.discreet;
  const Support support = support_rows(model, shown, decisions, context);
  for (size_t row = 0; row < cards.size(); ++row) {
    if (decisions.rows[row].status != Status::ok) continue;
    if (is_discreet && static_cast<double>(voters[row]) < fewest_patients_shown) continue;
    const auto strength = [&](uint32_t j) { return std::abs(support.amounts[row][j]); };
    Positions features = filtered(model.case_base->precedents().named_order(),
                                  [&](uint32_t j) { return strength(j) > 0; });
    std::stable_sort(features.begin(), features.end(),
                     [&](uint32_t a, uint32_t b) { return strength(a) > strength(b); });
    page::Proposal& proposal = *cards[row].proposal;
    for (const uint32_t j : features) {
      auto& side = support.amounts[row][j] > 0 ? proposal.supporting : proposal.opposing;
      if (side.size() == most_a_side || strength(j) < least_share * strength(features[0])) continue;
      side.push_back({request.wording.names[j], ""});
      const double typical = typical_cell(*model.rows.values, support.contests[row].precedents, j,
                                          model.schema.features[j].categorical);
      if (is_discreet || is_missing(typical)) continue;
      side.back().typical = value_text(model.schema, model.rows, j, typical);
    }
  }
}

}  // namespace odx
