// The figures behind the verdicts of some rows, and the words for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "detectors/calibrated_detector.hpp"
#include "detectors/cells/findings.hpp"

namespace odx {

// An expected value that rests on fewer patients than this would give their data away.
constexpr double fewest_patients_shown = 5;

// By row: what accounts for a flag that history gave.
using LeadingFindings = std::map<size_t, CellFinding>;

// One row a row, and one column a feature, as in Finding; a long table has one column, for the
// result. A row that was not judged has missing figures throughout.
struct Explanations {
  std::vector<Verdict> verdicts;
  Matrix contribution;
  Matrix deviation;
  Matrix expected;
  Matrix support;
  LeadingFindings leading{};
  // By row and feature: history gave the deviation, as a normal score. Empty without history.
  std::vector<uint8_t> by_history{};
};

enum class Band : uint8_t { normal, warning, extreme };
// Nothing for a missing deviation. `cutoffs` are the feature's two.
std::optional<Band> band_of(double deviation, const double* cutoffs);

// For deviations that are normal scores, as those of a long table are.
Levels normal_cutoffs(const Levels& levels);

constexpr Option cutoffs_option{"cutoffs", "[0.9, 0.99]"};

// The options `cutoffs` and `columns`.
struct ExplainOptions {
  Levels levels{};
  Positions features;  // those to show
  Positions watched;   // shown only in the rows to whose score they add

  static ExplainOptions read(Options& options, const Schema& schema);
  // Those to show for one row, the largest contribution first.
  Positions of_row(const double* contribution) const;
};

// `features` ordered by their contribution to one row, the largest first.
void order_by_contribution(const double* contribution, Positions& features);

// A cell, and an expected value, as a person would write them. The digits suit the rows of
// `detector`, which may be null.
std::string value_text(const Schema& schema, const Rows& rows, size_t feature, double value);
std::string expected_text(const Schema& schema, const Rows& rows, size_t feature, double expected,
                          const CalibratedDetector* detector);

// With enough digits to tell a fiftieth of `range`, as a pH of 7.38 needs.
std::string text_within(double expected, double range);

struct Wording {
  std::vector<std::string> names;  // to show for the features; empty for their own
  bool discreet = false;           // withholds what rests on too few patients
  bool ranges = true;              // whether the usual range may be given
};

// "95% of rows lie between 3.5 and 5.1"; empty if that may not be said.
std::string range_text(const Schema& schema, const Rows& rows, size_t feature,
                       const CalibratedDetector& detector, const Wording& wording);

// Why row `row` of `rows` and `explanations` stands out, in one sentence. `detector` is what it
// was judged against, and may be null only if a value is outside its limits.
std::string reason(const Schema& schema, const Rows& rows, const Explanations& explanations,
                   size_t row, const CalibratedDetector* detector, const Wording& wording);

}  // namespace odx
