// Distance-based outliers (Knorr and Ng, 1998): a row with at most k others within `radius`. The
// score is the distance to neighbour k + 1; one tied with the radius is within it.
#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "detectors/neighbour_parts.hpp"

namespace odx {
namespace {

class DistanceBased : public NeighbourDetector {
 public:
  DistanceBased(const ReferenceRows& reference, Metric metric, size_t k, double radius,
                const Context& context)
      : NeighbourDetector(reference, metric, context), k_(k), radius_(radius) {}

  void save(Writer& writer) const override { writer(metric(), k_, radius_); }
  size_t listed_neighbours() const override { return std::max<size_t>(k_, 1); }
  std::optional<double> threshold() const override {
    return is_missing(radius_) ? std::nullopt : std::optional(radius_);
  }

 private:
  Reach reach() const override { return {Reach::Kind::rows, k_ + 1}; }
  const Finding& find(const Neighbourhood& found, NeighbourParts& parts) const override {
    return parts.find(found, k_ + 1, Aggregate::largest);
  }

  size_t k_;
  double radius_;  // missing: the distance at which the p-value is alpha
};

Fitter configure_db(Options& options, bool /*classifier_takes_k*/) {
  const size_t usual_k = options.usual("usual_k", 5);
  const std::optional<size_t> k = options.integer("k", 0, limits::k);
  const double radius = options.number("radius", non_negative).value_or(missing_real);
  const Metric metric = read_metric(options);
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    const size_t rows = reference.size();
    if (k > rows - 2) {
      fail(Fault::option, "k = ", *k, " needs at least ", *k + 2,
           " rows under method \"db\", but the table has ", rows, "; choose a smaller k");
    }
    auto detector = std::make_unique<DistanceBased>(
        reference, metric, k.value_or(std::min(usual_k, rows - 2)), radius, context);
    detector->assess_training(Aggregate::largest, context, receive);
    return detector;
  };
}

std::unique_ptr<Detector> load_db(Reader& reader, const ReferenceRows& reference) {
  const Metric metric = load_metric(reader);
  size_t k = 0;
  double radius = 0;
  reader(k, radius);
  return restore_db(reference, metric, k, radius);
}

}  // namespace

std::unique_ptr<Detector> restore_db(const ReferenceRows& reference, Metric metric, size_t k,
                                     double radius) {
  require_intact(k < reference.size());
  return std::make_unique<DistanceBased>(reference, metric, k, radius, single_threaded());
}

extern const Method db_method{"db", true, false, configure_db, load_db};

}  // namespace odx
