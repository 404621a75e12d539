// The sentence that says why a row stands out.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "explain/cell_reason.hpp"
#include "table/dates.hpp"

namespace odx {
namespace {

// A column is the reason when it has the deciding share of the score, or the mentioned share and
// twice that of the next.
constexpr double deciding_share = 0.4;
constexpr double mentioned_share = 0.25;
// With fewer values, fewer than five lie beyond each end of their 95% range.
constexpr size_t fewest_values_for_range = 200;

struct Sentence {
  const Schema& schema;
  const Rows& rows;
  const Explanations& explanations;
  size_t row;
  const CalibratedDetector* detector;
  const Wording& wording;

  // "potassium is 47"
  std::string cell(size_t feature) const {
    return concat(wording.names.empty() ? schema.features[feature].name : wording.names[feature],
                  " is ", value_text(schema, rows, feature, rows.cell(row, feature)));
  }
  // Empty if there is none to give.
  std::string expected(size_t feature) const {
    const double value = explanations.expected[row][feature];
    const bool withheld =
        wording.discreet && !(explanations.support[row][feature] >= fewest_patients_shown);
    if (is_missing(value) || withheld) return "";
    std::string text = expected_text(schema, rows, feature, value, detector);
    return text == value_text(schema, rows, feature, (*rows.values)[row][feature]) ? "" : text;
  }
  // "potassium is 47 (expected 4.6)"
  std::string brief(size_t feature) const {
    const std::string text = expected(feature);
    return text.empty() ? cell(feature) : concat(cell(feature), " (expected ", text, ")");
  }
  std::string full(size_t feature) const {
    const std::string suggested = expected(feature);
    const std::string usual = range_text(schema, rows, feature, *detector, wording);
    std::string text = cell(feature);
    if (!suggested.empty() && detector->detector().expects_the_typical()) {
      text +=
          concat(schema.features[feature].categorical ? "; the commonest is " : "; the median is ",
                 suggested);
    } else if (!suggested.empty()) {
      text += concat("; the other ", used_features(schema).size() > 1 ? "values" : "rows",
                     " suggest ", suggested);
    }
    if (!usual.empty()) text += concat(suggested.empty() ? "; " : ", and ", usual);
    return text;
  }
};

}  // namespace

std::string value_text(const Schema& schema, const Rows& rows, size_t feature, double value) {
  if (is_missing(value)) return "missing";
  const Feature& column = schema.features[feature];
  if (column.categorical) return category_label(schema, rows, feature, static_cast<size_t>(value));
  return column.is_date ? date_text(value) : rounded_text(value, 7);
}

std::string text_within(double expected, double range) {
  const double steps = 50 * std::abs(expected) / range;
  const double digits = steps >= 0 && steps < 1e9 ? std::ceil(std::log10(steps + 1)) : 4;
  return rounded_text(expected, std::max(2, static_cast<int>(digits)));
}

std::string expected_text(const Schema& schema, const Rows& rows, size_t feature, double expected,
                          const CalibratedDetector* detector) {
  const Feature& column = schema.features[feature];
  if (column.categorical || is_missing(expected))
    return value_text(schema, rows, feature, expected);
  if (column.is_date) return date_text(std::round(expected));

  UsualRange usual{column.low, column.high, 0};
  if (!schema.by.empty() && detector != nullptr) usual = detector->usual_range(feature);
  return text_within(expected, usual.high - usual.low);
}

std::string range_text(const Schema& schema, const Rows& rows, size_t feature,
                       const CalibratedDetector& detector, const Wording& wording) {
  const Feature& column = schema.features[feature];
  if (detector.reference().scaling.features[feature].is_discrete() || !wording.ranges) return "";
  UsualRange usual{column.low, column.high, 0};
  if (!schema.by.empty() || wording.discreet) usual = detector.usual_range(feature);
  if (is_missing(usual.low) || (wording.discreet && usual.count < fewest_values_for_range))
    return "";
  const std::string low = expected_text(schema, rows, feature, usual.low, &detector);
  const std::string high = expected_text(schema, rows, feature, usual.high, &detector);
  return concat("95% of rows", schema.by.empty() ? "" : " in its group",
                low == high ? " have " + low : concat(" lie between ", low, " and ", high));
}

std::string reason(const Schema& schema, const Rows& rows, const Explanations& explanations,
                   size_t row, const CalibratedDetector* detector, const Wording& wording) {
  const Verdict& verdict = explanations.verdicts[row];
  if (!verdict.is_judged()) return "too few values are present to judge this row";
  if (const auto found = explanations.leading.find(row); found != explanations.leading.end()) {
    return cell_reason(schema, rows, found->second, detector, wording);
  }
  if (verdict.feature < 0) return "no column differs from the rows most like this one";

  const Sentence sentence{schema, rows, explanations, row, detector, wording};
  std::string impossible;
  for (const Breach& breach : rows.breaches_of(row)) {
    impossible += concat(impossible.empty() ? "" : "; also ", sentence.cell(breach.feature), ", ",
                         schema.features[breach.feature].limits.breach_text());
  }
  if (!impossible.empty()) return impossible;

  const double* contribution = explanations.contribution[row];
  Positions order = all_positions(schema.features.size());
  order_by_contribution(contribution, order);
  const auto share = [&](size_t rank) {
    return rank < order.size() ? contribution[order[rank]] / verdict.score : 0;
  };
  if (share(0) >= deciding_share || (share(0) >= mentioned_share && share(0) >= 2 * share(1))) {
    const std::string text = sentence.full(order[0]);
    return share(1) < mentioned_share ? text : concat(text, "; also ", sentence.brief(order[1]));
  }
  std::string text = "no single column explains this row; together, " + sentence.brief(order[0]);
  for (size_t rank = 1; rank < 3 && share(rank) > 0; ++rank) {
    text += concat(rank == 1 && share(2) > 0 ? ", " : " and ", sentence.brief(order[rank]));
  }
  return text;
}

}  // namespace odx
