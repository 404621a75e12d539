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
        patients[i] < 0 && duplicates.lone_classes[i] == Duplicates::shared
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
                      distances[query] = kth_distance(found, k);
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

double kth_distance(const Neighbourhood& found, size_t k) {
  size_t count = 0;
  for (const Neighbour& neighbour : found) {
    if ((count += neighbour.count) >= k) return neighbour.distance;
  }
  return HUGE_VAL;
}

SolvingSearch::SolvingSearch(const Similarity& similarity, double radius, const Context& context)
    : similarity_(similarity),
      duplicates_(similarity.duplicates(context)),
      context_(context),
      radius_(radius),
      patients_(returning_patients(similarity.precedents(), duplicates_)),
      firsts_(form_nodes(similarity.precedents(), duplicates_, patients_, solving_)),
      nodes_at_(PositionLists::by_key(patients_.size(), take(duplicates_.earliest, firsts_))),
      spans_(firsts_.size()),
      workers_(worker_count(context, patients_.size())) {
  solving_.margins.resize(firsts_.size());
}

void SolvingSearch::offer(size_t of_case, const Neighbourhood& found, size_t worker) {
  const Precedents& precedents = similarity_.precedents();
  const bool is_plain = firsts_.size() == precedents.size();
  const uint32_t node = is_plain ? of_case : solving_.node_of[of_case];
  const bool left_out_too_many =
      precedents.visits(precedents.reference().patient(of_case)) > 1 && patients_[of_case] < 0;
  if ((is_plain || firsts_[node] == of_case) && !left_out_too_many)
    settle(node, of_case, found, false, worker);
}

void SolvingSearch::settle(uint32_t node, uint32_t own, const Neighbourhood& found,
                           bool is_complete, size_t worker) {
  const Positions& classes = similarity_.precedents().classes();
  const uint16_t own_lone = duplicates_.lone_classes[own];
  const uint32_t outcome = own_lone != Duplicates::shared ? own_lone : classes[own];
  Positions& solvers = workers_[worker].solvers;
  const size_t first = solvers.size();
  size_t before_ties = first;
  double margin = HUGE_VAL;
  size_t i = 0;
  for (; i < found.size && margin == HUGE_VAL && is_in_reach(found[i].distance, radius_); ++i) {
    if (i > 0 && !are_tied(found[i - 1].distance, found[i].distance)) before_ties = solvers.size();
    if (const uint16_t lone = duplicates_.lone_classes[found[i].row]; lone != Duplicates::shared) {
      if (lone != outcome) margin = found[i].distance;
      solvers.push_back(solving_.sizes.size() == classes.size() ? found[i].row
                                                                : solving_.node_of[found[i].row]);
      continue;
    }
    for (const uint32_t other : nodes_at_[found[i].row]) {
      const Exclusion self{static_cast<int32_t>(own), patients_[own]};
      if (self.covers(firsts_[other], patients_[firsts_[other]])) continue;
      solvers.push_back(other);
      if (classes[firsts_[other]] != outcome) margin = found[i].distance;
    }
  }
  if (margin == HUGE_VAL && i == found.size && !is_complete) return solvers.resize(first);
  if (margin < HUGE_VAL) solvers.resize(before_ties);
  solvers.push_back(node);
  const size_t size = solvers.size() - first;
  if ((pairs_ += size) > limits::solving_pairs) {
    fail(Fault::limit, "within a radius of ", rounded_text(radius_, 3), ", more than ",
         limits::solving_pairs, " pairs of cases solve each other: give a smaller radius");
  }
  workers_[worker].nodes.push_back(node);
  solving_.margins[node] = margin;
  spans_[node] = {static_cast<uint32_t>(worker), static_cast<uint32_t>(first),
                  static_cast<uint32_t>(size)};
}

Solving SolvingSearch::finish() && {
  const size_t nodes = firsts_.size();
  const Positions open =
      positions_where(nodes, [&](uint32_t node) { return spans_[node].size == 0; });
  const Positions cases = take(firsts_, open);
  Queries queries = Queries::of_training(similarity_.precedents().reference(), cases);
  for (size_t i = 0; i < cases.size(); ++i) queries.exclusions[i].patient = patients_[cases[i]];
  similarity_.search(queries, {Reach::Kind::radius, 1, radius_}, context_,
                     [&](size_t i, const Neighbourhood& found, size_t worker) {
                       settle(open[i], cases[i], found, true, worker);
                     });
  const auto each_pair = [&](const auto& visit) {
    for (uint32_t node = 0; node < nodes; ++node) {
      const Span span = spans_[node];
      const uint32_t* solvers = &workers_[span.worker].solvers[span.first];
      for (uint32_t i = 0; i < span.size; ++i) visit(node, solvers[i]);
    }
  };
  solving_.solvers = PositionLists(nodes, each_pair);
  for (const Worker& each : workers_)
    solving_.tour.insert(solving_.tour.end(), each.nodes.begin(), each.nodes.end());
  workers_.clear();
  solving_.solved = PositionLists(nodes, [&](const auto& add) {
    for (uint32_t node = 0; node < nodes; ++node) {
      for (const uint32_t solver : solving_.solvers[node]) add(solver, node);
    }
  });
  return std::move(solving_);
}

Solving Solving::of(const Similarity& similarity, double radius, const Context& context) {
  return SolvingSearch(similarity, radius, context).finish();
}

size_t Solving::count(size_t node, const PositionLists& lists) const {
  if (sizes.size() == node_of.size()) return lists[node].size();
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

Radii choose_radii(const Similarity& similarity, const Positions& sample, size_t k,
                   const Context& context) {
  const size_t cases = similarity.precedents().size();
  std::vector<double> distances =
      kth_distances(similarity, sample, std::clamp(cases - 1, size_t{1}, k + 1), context);
  distances.erase(std::remove(distances.begin(), distances.end(), HUGE_VAL), distances.end());
  const double isolating = distances.empty() ? 0 : quantile(distances, 0.99);
  constexpr size_t affordable_pairs = 10'000'000;
  const size_t most = std::max(size_t{16}, affordable_pairs / cases);
  if (most >= cases) return {isolating, isolating};
  Positions few = sample;
  few.resize(std::min<size_t>(few.size(), 128));
  return {isolating, affordable_radius(similarity, few, isolating, most, context)};
}

}  // namespace odx
