#include "search/index.hpp"

#include <algorithm>
#include <atomic>

#include "base/lazy.hpp"
#include "search/batch.hpp"
#include "search/kd_tree.hpp"

namespace odx {
using search::Copies;
using search::Job;
using search::KdTree;
using search::TileTree;

struct Index::State {
  State(Space given_space, std::shared_ptr<const Matrix> given_points,
        std::vector<int32_t> given_patients)
      : space(std::move(given_space)),
        shared_points(std::move(given_points)),
        patients(std::move(given_patients)) {}

  const Copies& copies(const Context& context) const {
    return lazy_copies.get([&] { return Copies(points, patients, context); });
  }

  const TileTree& tree(const Job& job, bool may_rotate) const {
    return (may_rotate ? rotated_tree : straight_tree).get([&] {
      return TileTree(point_set, kernels, job.copies, may_rotate, job.context);
    });
  }

  // A tree costs about as much as so many scans, so waiting for them at most doubles the time.
  bool should_scan(size_t queries) const {
    constexpr size_t scans_before_tree = 24;
    if (points.rows() == 0 || points.columns() == 0) return true;
    return queries_seen <= scans_before_tree && (queries_seen += queries) <= scans_before_tree;
  }

  // A query that nanoflann takes saves the time of adding about four points to its tree.
  bool should_use_kd_tree(const Job& job, const Matrix& queries) const {
    constexpr size_t points_a_query = 4;
    return KdTree::is_quicker(point_set, kernels, queries, job.reach) &&
           ++queries_for_kd_tree * points_a_query >= job.copies.points().size();
  }

  void answer(const Job& job, const Matrix& queries, const search::ExclusionOf& exclusion_of) const;

  Space space;
  std::shared_ptr<const Matrix> shared_points;
  const Matrix& points = *shared_points;
  std::vector<int32_t> patients;
  const search::Kernels& kernels = search::choose_kernels();
  search::PointSet point_set{space, points, kernels};
  mutable std::atomic<size_t> queries_seen{0};
  mutable std::atomic<size_t> queries_for_kd_tree{0};
  Lazy<Copies> lazy_copies;
  Lazy<TileTree> rotated_tree;
  Lazy<TileTree> straight_tree;  // for queries that lack a cell which the other tree rotates
  Lazy<KdTree> kd_tree;
};

namespace {

// Answers one query after another, from the kd-tree or, if that is null, by a plain scan.
void search_singly(const Job& job, const KdTree* kd_tree, const Matrix& queries,
                   const search::ExclusionOf& exclusion_of) {
  const size_t grain =
      1 + (size_t{1} << 20U) / (1 + job.copies.points().size() * queries.columns());
  parallel_for(job.context, "searching", queries.rows(), grain,
               [&](size_t begin, size_t end, size_t worker) {
                 search::Ranker ranker = job.ranker();
                 Positions proposed;
                 for (size_t query = begin; query < end; ++query) {
                   const Exclusion exclusion = exclusion_of(static_cast<uint32_t>(query));
                   search::Candidates candidates = job.all_points();
                   if (kd_tree != nullptr) {
                     kd_tree->propose(queries[query], exclusion, job.reach, proposed);
                     candidates = {proposed.data(), proposed.size()};
                   }
                   job.visit(query, ranker.rank(queries[query], exclusion, candidates), worker);
                 }
               });
}

}  // namespace

void Index::State::answer(const Job& job, const Matrix& queries,
                          const search::ExclusionOf& exclusion_of) const {
  if (should_scan(queries.rows())) return search_singly(job, nullptr, queries, exclusion_of);
  if (should_use_kd_tree(job, queries)) {
    const KdTree& kd = kd_tree.get([&] { return KdTree(space.metric, points, job.copies); });
    return search_singly(job, &kd, queries, exclusion_of);
  }
  const TileTree& rotated = tree(job, true);
  Positions taken;
  Positions others;
  taken.reserve(queries.rows());
  for (uint32_t query = 0; query < queries.rows(); ++query) {
    const double* row = queries[query];
    const bool is_taken = !kernels.has_gap(row, queries.columns()) || rotated.frame().takes(row);
    (is_taken ? taken : others).push_back(query);
  }
  search_tiles(job, rotated, queries, taken, exclusion_of);
  if (!others.empty()) search_tiles(job, tree(job, false), queries, others, exclusion_of);
}

Index::Index(Space space, Matrix points, std::vector<int32_t> patients)
    : Index(std::move(space), std::make_shared<const Matrix>(std::move(points)),
            std::move(patients)) {}
Index::Index(Space space, std::shared_ptr<const Matrix> points, std::vector<int32_t> patients)
    : state_(std::make_unique<State>(std::move(space), std::move(points), std::move(patients))) {}
Index::Index(Index&&) noexcept = default;
Index& Index::operator=(Index&&) noexcept = default;
Index::~Index() = default;

const Space& Index::space() const { return state_->space; }
const Matrix& Index::points() const { return state_->points; }

void Index::search(const Matrix& queries, const std::vector<Exclusion>& exclusions,
                   const Reach& reach, const Context& context, const Visit& visit) const {
  if (queries.rows() == 0) return;
  const Job job{state_->point_set, state_->kernels, state_->copies(context), reach, context, visit};
  state_->answer(job, queries, [&](uint32_t query) {
    return exclusions.empty() ? Exclusion{} : exclusions[query];
  });
}

void Index::search_self(const Reach& reach, const Context& context, const Visit& visit) const {
  const Job job{state_->point_set, state_->kernels, state_->copies(context), reach, context, visit};
  if (!state_->should_scan(points().rows())) return search_own_tiles(job, state_->tree(job, true));
  search_singly(job, nullptr, points(), [&](uint32_t row) { return job.copies.exclusion_of(row); });
}

void Index::members(const Neighbour& neighbour, const Exclusion& exclusion, size_t most,
                    Positions& rows) const {
  const Copies& copies = state_->copies(single_threaded());
  for (uint32_t i = 0; i < copies.size(neighbour.row) && most > 0; ++i) {
    const uint32_t row = copies.row(neighbour.row, i);
    if (exclusion.covers(row, copies.patient(row))) continue;
    rows.push_back(row);
    --most;
  }
}

void Index::attribute(const Neighbourhood& found, const double* shares, const double* weights,
                      double* deviation, double* contribution) const {
  state_->kernels.attribute(state_->point_set, found, shares, weights, deviation, contribution);
}

}  // namespace odx
