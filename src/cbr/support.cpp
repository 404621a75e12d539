#include "cbr/support.hpp"

#include "base/quantiles.hpp"
#include "detectors/tie_weights.hpp"

namespace odx {
namespace {

// So many of a class's nearest cases stand for it.
constexpr size_t cases_a_side = 5;

// The nearest cases of one class, and each axis's part in their mean distance.
struct Side {
  int32_t outcome = missing_code;
  double distance = HUGE_VAL;
  Positions rows;
  std::vector<double> parts;
};

// Calls receive(query, side) for each of the queries `asking` that may meet a case of this class.
template <class Receive>
void search_class(const CaseBase& base, const Positions& members, const Queries& queries,
                  const Positions& asking, const Context& context, const Receive& receive) {
  if (members.empty() || asking.empty()) return;
  const Precedents& precedents = base.precedents();
  const Index& whole = base.similarity().index(context);
  const std::vector<int32_t>& patients = precedents.reference().patients;
  const Index index(whole.space(), whole.points().take(members),
                    patients.empty() ? patients : take(patients, members));
  Queries asked = queries.take(asking);
  for (Exclusion& exclusion : asked.exclusions) {
    const auto own = static_cast<uint32_t>(exclusion.row);
    const auto at = std::lower_bound(members.begin(), members.end(), own);
    exclusion.row =
        at != members.end() && *at == own ? static_cast<int32_t>(at - members.begin()) : -1;
  }
  const auto visit = [&](size_t i, const Neighbourhood& found, size_t) {
    if (found.size == 0) return;
    std::vector<double> weights;
    tie_weights(found, cases_a_side, Aggregate::mean, weights);
    Side side;
    side.outcome = static_cast<int32_t>(precedents.classes()[members.front()]);
    side.parts.resize(index.space().axes.size());
    std::vector<double> deviations(side.parts.size());
    index.attribute(found, weights.data(), weights.data(), deviations.data(), side.parts.data());
    side.distance = sum_of(side.parts);
    for (const Neighbour& each : list_rows(index, found, asked.exclusions[i], cases_a_side)) {
      side.rows.push_back(precedents.rows()[members[each.row]]);
    }
    receive(asking[i], std::move(side));
  };
  index.search(base.similarity().measure().points(*asked.values, context), asked.exclusions,
               {Reach::Kind::rows, cases_a_side}, context, visit);
}

// By row: the largest chance but that of `best`.
std::vector<double> second_chances(const Decisions& decisions) {
  std::vector<double> seconds(decisions.rows.size());
  for (size_t i = 0; i < seconds.size(); ++i) {
    for (size_t c = 0; c < decisions.chances.columns(); ++c) {
      if (static_cast<int32_t>(c) == decisions.rows[i].best) continue;
      seconds[i] = std::max(seconds[i], decisions.chances[i][c]);
    }
  }
  return seconds;
}

// Shares `amount` among the features in proportion to `claims`.
void share_out(double amount, const std::vector<double>& claims, std::vector<double>& amounts) {
  const double total = sum_of(claims);
  if (!(total > 0)) return;
  for (size_t j = 0; j < claims.size(); ++j) amounts[j] += amount * claims[j] / total;
}

// Where risk scores have a say too, the common unit is log odds. The amounts then add up to how far
// the row moves the odds of the two classes from their base rates. They come in as distances.
void pool_with_risks(const CaseBase& base, const double* row, const double* shares,
                     const double* chances, const Contest& contest, double* amounts) {
  const Chances& calibration = base.calibration_of(row);
  const size_t width = base.precedents().width();
  const auto lead = [&](const auto& worth, const double* figures) {
    const double tiny = 1e-300;
    const auto rise = [&](size_t c) {
      const double usual = calibration.base_rate(c) > 0 ? calibration.base_rate(c) : figures[c];
      return worth(std::max(figures[c], tiny)) - worth(std::max(usual, tiny));
    };
    return rise(contest.best) - rise(contest.runner_up);
  };
  std::vector<double> pooled = base.risks().contrast(row, width, contest.best, contest.runner_up);
  for (double& amount : pooled) amount *= calibration.worth_of_risk();

  // What the vote adds goes to the columns whose distances point the same way.
  const double of_vote =
      lead([&](double share) { return calibration.worth_of_share(share); }, shares);
  std::vector<double> claims(width);
  for (size_t j = 0; j < width; ++j) claims[j] = std::max(0.0, of_vote * amounts[j]);
  share_out(of_vote, claims, pooled);

  // An ordinary value of a deciding column lowers a rare risk. That is in the score's intercept,
  // and belongs to the columns by their weights.
  for (size_t j = 0; j < width; ++j) claims[j] = is_missing(row[j]) ? 0 : base.weights()[j];
  const double whole = lead([](double chance) { return std::log(chance); }, chances);
  share_out(whole - sum_of(pooled), claims, pooled);
  std::copy(pooled.begin(), pooled.end(), amounts);
}

}  // namespace

Support find_support(const CaseBase& base, const Queries& queries, const Decisions& decisions,
                     const Context& context) {
  const Precedents& precedents = base.precedents();
  const Queries asked = precedents.among_cases(queries);
  const std::vector<Positions> members = precedents.cases_by_class();
  const std::vector<double> seconds = second_chances(decisions);
  std::vector<Side> leaders(queries.size());
  std::vector<Side> rivals(queries.size());
  for (size_t c = 0; c < members.size(); ++c) {
    const auto leads = [&](size_t i) { return decisions.rows[i].best == static_cast<int32_t>(c); };
    const Positions asking = positions_where(queries.size(), [&](size_t i) {
      return decisions.rows[i].best != missing_code &&
             (leads(i) || are_tied(decisions.chances[i][c], seconds[i]));
    });
    // Of classes with the same chance, the nearest is the runner-up.
    search_class(base, members[c], asked, asking, context, [&](size_t i, Side side) {
      Side& held = leads(i) ? leaders[i] : rivals[i];
      if (side.distance < held.distance) held = std::move(side);
    });
  }

  Support support{std::vector<Contest>(queries.size()),
                  Matrix(queries.size(), precedents.width(), missing_real)};
  const std::vector<Warp>& warps = base.similarity().measure().warps;
  parallel_each(context, "explaining", queries.size(), 1024, [&](size_t i, size_t) {
    const Side& leader = leaders[i];
    const Side& rival = rivals[i];
    support.contests[i] = {decisions.rows[i].best, rival.outcome, leader.rows, rival.rows};
    if (leader.outcome == missing_code || rival.outcome == missing_code) return;
    double* amounts = support.amounts[i];
    std::fill_n(amounts, precedents.width(), 0);
    if (!base.kind().is_vote) return;
    for (size_t a = 0; a < leader.parts.size(); ++a) {
      amounts[warps.empty() ? a : warps[a].feature] = rival.parts[a] - leader.parts[a];
    }
    if (base.risks().empty()) return;
    pool_with_risks(base, (*queries.values)[i], decisions.shares[i], decisions.chances[i],
                    support.contests[i], amounts);
  });
  for (size_t i = 0; i < queries.size(); ++i) {
    if (is_missing(support.amounts[i][0])) continue;
    base.classifier().add_support((*queries.values)[i], leaders[i].outcome, rivals[i].outcome,
                                  context, support.amounts[i]);
  }
  return support;
}

double typical_cell(const Matrix& values, const Positions& rows, size_t feature, bool categorical) {
  std::vector<double> cells =
      filtered(mapped(rows, [&](uint32_t row) { return values[row][feature]; }),
               [](double cell) { return !is_missing(cell); });
  if (cells.empty()) return missing_real;
  if (!categorical) return quantile(cells, 0.5);
  // Of equally common categories, that of the nearest case.
  return *std::max_element(cells.begin(), cells.end(), [&](double a, double b) {
    return std::count(cells.begin(), cells.end(), a) < std::count(cells.begin(), cells.end(), b);
  });
}

}  // namespace odx
