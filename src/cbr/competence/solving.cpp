#include "cbr/competence/solving.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/quantiles.hpp"
#include "base/row_slots.hpp"

namespace odx {
namespace {

// In a larger set of copies, patients are not told apart: a few visits make no odds there, and the
// pairs would be past counting.
constexpr size_t most_copies_told_apart = 200;

// By case: the patient whose other visits it leaves out, or -1.
std::vector<int32_t> returning_patients(const Precedents& precedents,
                                        const Duplicates& duplicates) {
  std::vector<int32_t> patients(precedents.size(), -1);
  for (size_t i = 0; i < patients.size(); ++i) {
    const int32_t patient = precedents.reference().patient(i);
    if (precedents.visits(patient) > 1 &&
        duplicates.copies[duplicates.earliest[i]].size() <= most_copies_told_apart) {
      patients[i] = patient;
    }
  }
  return patients;
}

// Fills in node_of and sizes, and returns each node's earliest case. A case with a patient has a
// node to itself.
Positions form_nodes(const Precedents& precedents, const Duplicates& duplicates,
                     const std::vector<int32_t>& patients, Solving& solving) {
  Positions firsts;
  RowSlots slots(precedents.size());
  for (size_t i = 0; i < precedents.size(); ++i) {
    const uint32_t outcome = precedents.classes()[i];
    const auto is_copy = [&](int32_t other) {
      return duplicates.earliest[other] == duplicates.earliest[i] &&
             precedents.classes()[other] == outcome;
    };
    const size_t first =
        patients[i] < 0
            ? slots.find_or_add(mix(duplicates.earliest[i], outcome * 0x100000001U), i, is_copy)
            : i;
    if (first == i) {
      firsts.push_back(i);
      solving.sizes.push_back(0);
    }
    solving.node_of.push_back(first == i ? firsts.size() - 1 : solving.node_of[first]);
    ++solving.sizes[solving.node_of[i]];
  }
  return firsts;
}

// Writes the solvers of one node, and returns its margin.
double list_solvers(const Index& index, const Positions& outcomes, const Neighbourhood& found,
                    const Exclusion& self, Positions& solvers) {
  solvers.clear();
  double margin = HUGE_VAL;
  size_t before_ties = 0;
  for (size_t i = 0; i < found.size && margin == HUGE_VAL; ++i) {
    if (i > 0 && !are_tied(found[i - 1].distance, found[i].distance)) before_ties = solvers.size();
    const size_t from = solvers.size();
    index.members(found[i], self, SIZE_MAX, solvers);
    for (size_t s = from; s < solvers.size(); ++s) {
      if (outcomes[solvers[s]] != outcomes[self.row]) margin = found[i].distance;
    }
  }
  if (margin < HUGE_VAL) solvers.resize(before_ties);
  solvers.push_back(self.row);
  std::sort(solvers.begin(), solvers.end());
  return margin;
}

// Whether `wider` holds all of `narrower`. What the last list lacked, this one often lacks too.
bool holds_all(PositionLists::List wider, PositionLists::List narrower, uint32_t& lacked) {
  if (!std::binary_search(wider.begin(), wider.end(), lacked)) return false;
  const uint32_t* at = wider.begin();
  for (const uint32_t node : narrower) {
    while (at != wider.end() && *at < node) ++at;
    if (at == wider.end() || *at != node) {
      lacked = node;
      return false;
    }
  }
  return true;
}

// The distance from each of `cases` to its k-th nearest, or infinity.
std::vector<double> kth_distances(const Similarity& similarity, const Positions& cases, size_t k,
                                  const Context& context) {
  std::vector<double> distances(cases.size(), HUGE_VAL);
  similarity.search(Queries::of_training(similarity.precedents().reference(), cases),
                    {Reach::Kind::rows, k}, context,
                    [&](size_t query, const Neighbourhood& found, size_t) {
                      size_t count = 0;
                      for (size_t i = 0; i < found.size && count < k; ++i) {
                        count += found[i].count;
                        if (count >= k) distances[query] = found[i].distance;
                      }
                    });
  return distances;
}

// The largest radius up to `radius` within which a case has `most` other nodes on average.
double affordable_radius(const Similarity& similarity, const Positions& sample, double radius,
                         size_t most, const Context& context) {
  const Precedents& precedents = similarity.precedents();
  const std::vector<int32_t> patients =
      returning_patients(precedents, similarity.duplicates(context));
  std::vector<std::vector<double>> near(sample.size());
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t) {
    for (size_t i = 0; i < found.size && near[query].size() < 64 * most; ++i) {
      const size_t nodes = patients[found[i].row] < 0 ? 1 : found[i].count;
      near[query].insert(near[query].end(), nodes, found[i].distance);
    }
  };
  similarity.search(Queries::of_training(precedents.reference(), sample),
                    {Reach::Kind::radius, 1, radius}, context, visit);
  std::vector<double> all;
  for (const std::vector<double>& own : near) all.insert(all.end(), own.begin(), own.end());
  if (all.size() <= most * sample.size()) return radius;
  const auto last = all.begin() + static_cast<ptrdiff_t>(most * sample.size());
  std::nth_element(all.begin(), last, all.end());
  // Just short of it, since a great many may be tied there.
  return *last * (1 - 1e-6);
}

}  // namespace

Solving Solving::of(const Similarity& similarity, double radius, const Context& context) {
  const Precedents& precedents = similarity.precedents();
  Solving solving;
  const Duplicates& duplicates = similarity.duplicates(context);
  const std::vector<int32_t> patients = returning_patients(precedents, duplicates);
  const Positions firsts = form_nodes(precedents, duplicates, patients, solving);
  const Index& cases = similarity.index(context);
  const Index index(cases.space(), cases.points().take(firsts), take(patients, firsts));
  const Positions outcomes = take(precedents.classes(), firsts);

  solving.margins.resize(firsts.size());
  std::vector<Positions> solvers(firsts.size());
  std::vector<Positions> scratch(worker_count(context, firsts.size()));
  std::atomic<size_t> pairs{0};
  const auto visit = [&](size_t node, const Neighbourhood& found, size_t worker) {
    const Exclusion self{static_cast<int32_t>(node), patients[firsts[node]]};
    solving.margins[node] = list_solvers(index, outcomes, found, self, scratch[worker]);
    if ((pairs += scratch[worker].size()) > limits::solving_pairs) {
      fail(Fault::limit, "within a radius of ", rounded_text(radius, 3), ", more than ",
           limits::solving_pairs, " pairs of cases solve each other: give a smaller radius");
    }
    solvers[node] = scratch[worker];
  };
  index.search_self({Reach::Kind::radius, 1, radius}, context, visit);
  solving.solvers = PositionLists(firsts.size(), [&](const auto& add) {
    for (uint32_t node = 0; node < firsts.size(); ++node) {
      for (const uint32_t solver : solvers[node]) add(node, solver);
    }
  });
  solvers.clear();
  solving.solved = PositionLists(firsts.size(), [&](const auto& add) {
    for (uint32_t node = 0; node < firsts.size(); ++node) {
      for (const uint32_t solver : solving.solvers[node]) add(solver, node);
    }
  });
  return solving;
}

size_t Solving::count(size_t node, const PositionLists& lists) const {
  size_t cases = 0;
  for (const uint32_t other : lists[node]) cases += sizes[other];
  return margins[node] > 0 ? cases : cases - sizes[node] + 1;
}

CaseKind Solving::kind(size_t node, const Positions& alive) const {
  CaseKind found = alive[node] > 1 && margins[node] > 0 ? CaseKind::support : CaseKind::pivotal;
  uint32_t lacked = node;
  for (const uint32_t other : solvers[node]) {
    if (other == node || alive[other] == 0) continue;
    found = std::min(found, CaseKind::spanning);
    const size_t needed = solved[node].size() + (found == CaseKind::support ? 1 : 0);
    if (solved[other].size() < needed || !holds_all(solved[other], solved[node], lacked)) continue;
    if (solved[other].size() > solved[node].size()) return CaseKind::auxiliary;
    found = CaseKind::support;
  }
  return found;
}

Radii choose_radii(const Similarity& similarity, const Grid& grid, size_t k,
                   const Context& context) {
  const size_t cases = similarity.precedents().size();
  std::vector<double> distances = kth_distances(similarity, grid.sample(4096),
                                                std::clamp(cases - 1, size_t{1}, k + 1), context);
  distances.erase(std::remove(distances.begin(), distances.end(), HUGE_VAL), distances.end());
  const double isolating = distances.empty() ? 0 : quantile(distances, 0.99);
  constexpr size_t affordable_pairs = 10'000'000;
  const size_t most = std::max(size_t{16}, affordable_pairs / cases);
  if (most >= cases) return {isolating, isolating};
  return {isolating, affordable_radius(similarity, grid.sample(128), isolating, most, context)};
}

std::vector<uint8_t> find_isolated(const Similarity& similarity, size_t k, double radius,
                                   const Context& context) {
  const Positions all = all_positions(similarity.precedents().size());
  std::vector<uint8_t> isolated;
  for (const double distance : kth_distances(similarity, all, k + 1, context)) {
    isolated.push_back(distance == HUGE_VAL || !is_in_reach(distance, radius) ? 1 : 0);
  }
  return isolated;
}

}  // namespace odx
