// The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000). A neighbourhood reaches to the
// k-th distinct point other than the row's own, and takes in every row tied with it, so duplicates
// never make a density infinite. Where there are so few distinct points that k of them would span
// most of the table, it holds k rows instead, and copies count as spread out to the next point.
#include <algorithm>

#include "base/limits.hpp"
#include "base/row_slots.hpp"
#include "detectors/neighbour_parts.hpp"

namespace odx {
namespace {

// The mean over a neighbourhood's rows of `figure(neighbour)`.
template <class Figure>
double mean_over(const Neighbourhood& found, const Figure& figure) {
  double sum = 0;
  double rows = 0;
  for (const Neighbour& neighbour : found) {
    sum += neighbour.count * figure(neighbour);
    rows += neighbour.count;
  }
  return rows > 0 ? sum / rows : 0;
}

class Lof : public NeighbourDetector {
 public:
  Lof(const ReferenceRows& reference, Metric metric, size_t k, const Context& context)
      : NeighbourDetector(reference, metric, context), k_(k) {}

  void fit(const Context& context, const Receive& receive);
  void restore(Array<double> reach, Array<double> sparseness, bool counts_rows) {
    reach_ = std::move(reach);
    sparseness_ = std::move(sparseness);
    counts_rows_ = counts_rows;
  }
  void save(Writer& writer) const override {
    writer(metric(), k_, reach_, sparseness_, counts_rows_);
  }
  size_t listed_neighbours() const override { return k_; }
  Calibration calibrate(std::vector<double>&& scores) const override {
    return {std::move(scores), {1, 1}};  // An ordinary factor is 1.
  }

 private:
  Reach reach() const override {
    return {counts_rows_ ? Reach::Kind::rows : Reach::Kind::points, k_};
  }
  bool has_few_points() const;
  void spread_copies(const Context& context);
  double sparseness(const Neighbourhood& found) const {
    return mean_over(found,
                     [&](const Neighbour& n) { return std::max(n.distance, reach_[n.row]); });
  }
  const Finding& find(const Neighbourhood& found, NeighbourParts& parts) const override {
    const double own = sparseness(found);
    // Only where all rows are equal is there no density to compare with.
    const double ratio = mean_over(found, [&](const Neighbour& n) {
      return sparseness_[n.row] > 0 ? std::min(own / sparseness_[n.row], 1e290) : 1 + own;
    });
    // The whole neighbourhood explains the factor: beside many duplicates, k rows would show none
    // of the distances behind it.
    parts.find(found, SIZE_MAX, Aggregate::mean);
    return parts.rescore(ratio);
  }
  // Equal rows stand in for each other, but with ids their neighbourhoods differ. Giving them all
  // the largest figure keeps the choice among them out of the result.
  void level_among_equals(Array<double>& figures) const;

  size_t k_;
  bool counts_rows_ = false;
  Array<double> reach_;       // each training row's k-distance
  Array<double> sparseness_;  // its mean reachability distance: one over its density
};

void Lof::level_among_equals(Array<double>& figures) const {
  if (reference_.patients.empty()) return;
  const Positions firsts = earliest_equal_rows(index_.points());
  for (size_t row = 0; row < figures.size(); ++row) {
    figures[firsts[row]] = std::max(figures[firsts[row]], figures[row]);
  }
}

bool Lof::has_few_points() const {
  const Positions firsts = earliest_equal_rows(index_.points());
  return count_if(all_positions(firsts.size()), [&](uint32_t i) { return firsts[i] == i; }) <=
         2 * k_;
}

// With m copies spread evenly up to the next point, the k-th of them is k / m of the way there.
void Lof::spread_copies(const Context& context) {
  index_.search_self({Reach::Kind::points, 1}, context,
                     [&](size_t row, const Neighbourhood& found, size_t) {
                       if (reach_[row] > 0 || found.size == 0) return;
                       const double share = static_cast<double>(k_) / found[0].count;
                       reach_[row] = found[found.size - 1].distance * std::min(share, 1.0);
                     });
}

void Lof::fit(const Context& context, const Receive& receive) {
  const size_t rows = reference_.size();
  std::vector<std::vector<Neighbour>> kept(rows);
  reach_.resize(rows);
  counts_rows_ = has_few_points();
  index_.search_self(reach(), context, [&](size_t row, const Neighbourhood& found, size_t) {
    kept[row].assign(found.begin(), found.end());
    reach_[row] = kept[row].empty() ? 0 : kept[row].back().distance;
  });
  if (counts_rows_) spread_copies(context);
  level_among_equals(reach_);

  const auto each_kept = [&](const auto& use) {
    parallel_each(context, "densities", rows, 2048, [&](size_t row, size_t worker) {
      use(row, Neighbourhood{index_.points()[row], kept[row].data(), kept[row].size()}, worker);
    });
  };
  sparseness_.resize(rows);
  each_kept([&](size_t row, const Neighbourhood& found, size_t) {
    sparseness_[row] = sparseness(found);
  });
  level_among_equals(sparseness_);

  auto workers = parts_for_workers(reference_, index_, rows, context);
  each_kept([&](size_t row, const Neighbourhood& found, size_t worker) {
    receive(row, find(found, workers[worker]));
  });
}

Fitter configure_lof(Options& options, bool /*classifier_takes_k*/) {
  const size_t usual_k = options.usual("usual_k", 20);
  const auto k = options.count("k", limits::k);
  const Metric metric = read_metric(options);
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto lof =
        std::make_unique<Lof>(reference, metric, settle_k(k, usual_k, reference.size()), context);
    lof->fit(context, receive);
    return lof;
  };
}

std::unique_ptr<Detector> load_lof(Reader& reader, const ReferenceRows& reference) {
  const Metric metric = load_metric(reader);
  size_t k = 0;
  Array<double> reach;
  Array<double> sparseness;
  bool counts_rows = false;
  reader(k, reach, sparseness, counts_rows);
  return restore_lof(reference, metric, k, std::move(reach), std::move(sparseness), counts_rows);
}

}  // namespace

std::unique_ptr<Detector> restore_lof(const ReferenceRows& reference, Metric metric, size_t k,
                                      Array<double> reach, Array<double> sparseness,
                                      bool counts_rows) {
  const size_t rows = reference.size();
  require_intact(k > 0 && k < rows && reach.size() == rows && sparseness.size() == rows);
  auto lof = std::make_unique<Lof>(reference, metric, k, single_threaded());
  lof->restore(std::move(reach), std::move(sparseness), counts_rows);
  return lof;
}

extern const Method lof_method{"lof", true, true, configure_lof, load_lof};

}  // namespace odx
