// The largest, mean or median distance to the k nearest rows (Ramaswamy, Rastogi and Shim, 2000;
// Angiulli and Pizzuti, 2002). Tied rows share their places; a duplicate is a neighbour at 0.
#include "base/limits.hpp"
#include "detectors/neighbour_parts.hpp"

namespace odx {
namespace {

class Knn : public NeighbourDetector {
 public:
  Knn(const ReferenceRows& reference, Metric metric, size_t k, Aggregate aggregate,
      const Context& context)
      : NeighbourDetector(reference, metric, context), k_(k), aggregate_(aggregate) {}

  void save(Writer& writer) const override { writer(metric(), k_, aggregate_); }
  size_t listed_neighbours() const override { return k_; }

 private:
  Reach reach() const override { return {Reach::Kind::rows, k_}; }
  const Finding& find(const Neighbourhood& found, NeighbourParts& parts) const override {
    return parts.find(found, k_, aggregate_);
  }

  size_t k_;
  Aggregate aggregate_;
};

Fitter configure_knn(Options& options, bool /*classifier_takes_k*/) {
  const size_t usual_k = options.usual("usual_k", 5);
  const auto k = options.count("k", limits::k);
  const auto aggregate =
      static_cast<Aggregate>(options.choice("aggregate", {"mean", "largest", "median"}).value());
  const Metric metric = read_metric(options);
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto knn = std::make_unique<Knn>(reference, metric, settle_k(k, usual_k, reference.size()),
                                     aggregate, context);
    knn->assess_training(aggregate, context, receive);
    return knn;
  };
}

std::unique_ptr<Detector> load_knn(Reader& reader, const ReferenceRows& reference) {
  const Metric metric = load_metric(reader);
  size_t k = 0;
  Aggregate aggregate{};
  reader(k, aggregate);
  return restore_knn(reference, metric, k, aggregate);
}

}  // namespace

std::unique_ptr<Detector> restore_knn(const ReferenceRows& reference, Metric metric, size_t k,
                                      Aggregate aggregate) {
  require_intact(k > 0 && k < reference.size() && aggregate <= Aggregate::median);
  return std::make_unique<Knn>(reference, metric, k, aggregate, single_threaded());
}

extern const Method knn_method{"knn", true, true, configure_knn, load_knn};

}  // namespace odx
