#include "detectors/cells/findings.hpp"

#include <algorithm>

namespace odx {
namespace {

// Jeffreys's bound for strong evidence. In a flagged row, a cell with more may be called an error.
constexpr double strong_ratio = 10;

FindingKind kind_of(Slip slip) {
  constexpr std::array kinds{FindingKind::conflict, FindingKind::decimal, FindingKind::unit,
                             FindingKind::digits, FindingKind::code};
  return kinds[static_cast<size_t>(slip)];
}

class RowDiagnosis {
 public:
  RowDiagnosis(CellJudge& judge, const double* row, size_t fold)
      : judge_(judge), model_(judge.model()), row_(row), fold_(fold) {}

  std::vector<CellFinding> run(const Positions& leading) && {
    std::vector<CellFinding> found;
    for (size_t turn = 0; turn < leading.size() + most_ignored; ++turn) {
      const std::optional<uint32_t> next = turn < leading.size() ? leading[turn] : worst_left();
      if (!next) break;
      if (contains(listed_, *next)) continue;
      found.push_back(diagnose_cell(*next));
      const CellFinding first = found.back();
      listed_.push_back(*next);
      // A value that is only rare goes on bearing others out.
      if (first.kind != FindingKind::extreme) wrong_.push_back(*next);
      if (first.kind == FindingKind::swapped) {
        found.push_back(first);
        mirror(found.back());
        listed_.push_back(first.partner);
        wrong_.push_back(first.partner);
      }
      judge_.judge(row_, fold_, wrong_);
    }
    judge_.judge(row_, fold_);
    return found;
  }

 private:
  // Once the wrong cells predict nothing, those that only disagreed with them are ordinary.
  std::optional<uint32_t> worst_left() const {
    std::optional<uint32_t> worst;
    for (uint32_t j = 0; j < model_.columns.size(); ++j) {
      if (judge_.ratio(j) > (worst ? judge_.ratio(*worst) : 1 / error_rate) &&
          !contains(listed_, j))
        worst = j;
    }
    return worst;
  }

  CellFinding diagnose_cell(uint32_t j) {
    CellFinding finding = describe_cell(judge_, j);
    if (is_missing(finding.evidence)) {
      finding.kind = FindingKind::extreme;
    } else if (model_.dates.follows(j)) {
      finding.partner = model_.dates.since[j];
      finding.kind =
          judge_.ratio(j) > 1 / error_rate ? FindingKind::conflict : FindingKind::extreme;
      if (DateGaps::between(row_[finding.partner], finding.value) < 0)
        finding.kind = FindingKind::date_order;
    } else if (judge_.has_prediction(j)) {
      diagnose_number(finding);
    } else {
      // A state that the other cells make far rarer than it is by itself.
      const double alone = model_.columns[j].share_of(finding.value);
      finding.kind = judge_.chance(j) < alone / 10 ? FindingKind::conflict : FindingKind::extreme;
      if (finding.kind == FindingKind::conflict) finding.partner = partner_of(j, -1);
    }
    return finding;
  }

  void diagnose_number(CellFinding& finding) {
    const uint32_t j = finding.feature;
    const ColumnModel& column = model_.columns[j];
    const bool is_strong = judge_.ratio(j) > strong_ratio;
    const bool is_usual = finding.value >= column.low && finding.value <= column.high;
    if (is_strong && find_swap(finding)) return;
    const bool is_borne_out = name_number(finding, column.scale, judge_.prediction(j), is_usual);
    if (finding.kind == FindingKind::extreme
            ? is_borne_out
            : is_usual || is_borne_out || finding.kind == FindingKind::conflict)
      finding.partner = partner_of(j, finding.kind == FindingKind::extreme ? 1 : -1);
  }

  // Looks for another number that is out of place too, and with which both would be ordinary.
  bool find_swap(CellFinding& finding) {
    const uint32_t j = finding.feature;
    Positions ignored = wrong_;
    ignored.push_back(j);
    judge_.judge(row_, fold_, ignored);
    const Positions suspects = positions_where(model_.columns.size(), [&](uint32_t other) {
      return !contains(ignored, other) && judge_.has_prediction(other) &&
             judge_.ratio(other) > strong_ratio;
    });
    std::vector<double> mended(row_, row_ + model_.columns.size());
    double best = strong_ratio;
    for (const uint32_t other : suspects) {
      std::swap(mended[j], mended[other]);
      judge_.judge(mended.data(), fold_, wrong_);
      const double worse = std::max(judge_.ratio(j), judge_.ratio(other));
      std::swap(mended[j], mended[other]);
      if (!(worse < best)) continue;
      best = worse;
      finding.kind = FindingKind::swapped;
      finding.partner = static_cast<int32_t>(other);
      finding.suggestion = row_[other];
    }
    judge_.judge(row_, fold_, wrong_);
    return finding.kind == FindingKind::swapped;
  }

  // Makes a swap's finding that of its other cell.
  void mirror(CellFinding& finding) {
    const CellFinding first = finding;
    Positions ignored = wrong_;
    ignored.push_back(first.partner);
    judge_.judge(row_, fold_, ignored);
    finding = describe_cell(judge_, first.partner);
    finding.kind = first.kind;
    finding.evidence = first.evidence;
    finding.partner = static_cast<int32_t>(first.feature);
    finding.suggestion = first.value;
  }

  // The cell without which the evidence would move most in `direction`, if that move is large, and
  // clearly larger than for any other cell.
  int32_t partner_of(uint32_t j, double direction) {
    const double evidence = std::log(judge_.ratio(j));
    int32_t partner = -1;
    double largest = 0;
    double second = 0;
    Positions ignored = wrong_;
    if (direction < 0) ignored.push_back(j);
    for (const uint32_t other : judge_.predictors(j)) {
      ignored.push_back(other);
      judge_.judge(row_, fold_, ignored);
      ignored.pop_back();
      const double move = direction * (std::log(judge_.ratio(j)) - evidence);
      second = std::max(second, std::min(move, largest));
      if (move > largest * (1 + 1e-9))
        std::tie(partner, largest) = std::pair(static_cast<int32_t>(other), move);
    }
    judge_.judge(row_, fold_, wrong_);
    const bool is_alone = largest > 1.25 * second || !judge_.has_prediction(j);
    return largest > 1 && is_alone ? partner : -1;
  }

  CellJudge& judge_;
  const CellModel& model_;
  const double* row_;
  size_t fold_;
  Positions listed_;
  Positions wrong_;  // those of them that predict nothing
};

}  // namespace

bool name_number(CellFinding& finding, const NumberScale& scale, const Prediction& prediction,
                 bool is_usual) {
  const double z = scale.at(finding.value).z;
  const double ratio = std::exp(finding.evidence);
  const bool is_possible = is_usual || std::abs(z) < 5;
  // The other cells put it in its column's outer sixth on the same side, and a third of the way
  // out.
  const double predicted = prediction.mean();
  const bool is_borne_out =
      !is_usual && predicted * z > 0 && std::abs(predicted) > std::max(1.0, std::abs(z) / 3);
  const Diagnosis diagnosis = diagnose(finding.value, scale, prediction);
  // A count or an age that comes down to a few steps may truly be 0.
  const bool may_be_true =
      is_usual || (finding.value == 0 && scale.value_at(-2) < 5 * scale.step());
  const bool is_clear = diagnosis.is_clear && !(may_be_true && diagnosis.slip == Slip::code);
  const bool is_sure = ratio > 1 / error_rate;
  // Small factors and swapped digits can mend nearly any value, so those need more evidence.
  const bool is_distinctive = diagnosis.slip == Slip::code || diagnosis.slip == Slip::decimal;
  if (is_sure ? is_clear || !(is_possible || is_borne_out)
              : ratio > strong_ratio && is_clear && is_distinctive && !is_borne_out) {
    finding.kind = kind_of(diagnosis.slip);
    finding.suggestion = diagnosis.suggestion;
  } else {
    finding.kind =
        (is_usual && ratio > 1) || is_sure ? FindingKind::conflict : FindingKind::extreme;
  }
  return is_borne_out;
}

CellFinding describe_cell(const CellJudge& judge, uint32_t feature) {
  CellFinding finding;
  finding.feature = feature;
  finding.value = judge.value(feature);
  if (is_missing(judge.ratio(feature))) return finding;
  finding.expected = judge.expected(feature);
  std::tie(finding.low, finding.high) = judge.interval(feature);
  finding.p_value = judge.p_value(feature);
  finding.evidence = std::log(judge.ratio(feature));
  finding.support = judge.support(feature);
  return finding;
}

std::vector<CellFinding> diagnose_row(CellJudge& judge, const double* row, size_t fold,
                                      const Positions& leading) {
  return RowDiagnosis(judge, row, fold).run(leading);
}

}  // namespace odx
