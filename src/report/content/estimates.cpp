// The estimates of a page whose outcome is a measurement.
#include "batch/estimates.hpp"

#include "report/content/report.hpp"

namespace odx {

void report_estimates(const ReportRequest& request, const Batch& shown, const Decisions& decisions,
                      const Array<int64_t>& voters, std::vector<page::Card>& cards,
                      const Context& context) {
  const Model& model = request.model;
  const std::vector<Estimate> estimates = estimate_rows(model, shown, decisions, context);
  const std::vector<double> outcomes =
      model.estimator->measurement().read(model.schema, model.rows);
  Crowds crowds(model);
  // A figure stops at the largest or smallest outcome, and may then be one patient's own.
  const auto discreet = [&](double figure) {
    const auto row = std::find(outcomes.begin(), outcomes.end(), figure) - outcomes.begin();
    const bool is_safe =
        static_cast<size_t>(row) == outcomes.size() || crowds.has_outcome(model.rows.outcome[row]);
    return is_safe ? figure : missing_real;
  };
  for (size_t row = 0; row < cards.size(); ++row) {
    if (decisions.rows[row].status != Status::ok) continue;
    const auto [value, low, high] = estimates[row];
    Estimate& figures = cards[row].proposal->estimate.emplace();
    if (!request.wording.discreet) {
      figures = {value, low, high};
    } else if (static_cast<double>(voters[row]) >= fewest_patients_shown) {
      figures = {discreet(value), discreet(low), discreet(high)};
    }
  }
}

}  // namespace odx
