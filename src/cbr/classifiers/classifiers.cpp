#include <algorithm>

#include "cbr/classifiers/classifier.hpp"

namespace odx {

const std::vector<const ClassifierKind*>& all_classifiers() {
  static const std::vector<const ClassifierKind*> kinds{&distance_classifier, &bayes_classifier,
                                                        &regression_classifier};
  return kinds;
}

CaseMeasure weighted_measure(const TrainingCases& training, const std::vector<double>& importance) {
  if (training.frozen != nullptr) return *training.frozen;
  CaseMeasure measure{Metric::euclidean, training.precedents.reference().scaling, {}};
  const double mean =
      sum_of(importance) / static_cast<double>(training.precedents.named_order().size());
  constexpr double rounding_noise = 1e-9;
  if (mean <= rounding_noise) return measure;
  for (size_t j = 0; j < importance.size(); ++j) {
    measure.scaling.features[j].weight *= importance[j] / mean;
  }
  return measure;
}

void for_each_exclusion(const Precedents& precedents, const Queries& queries,
                        const Context& context,
                        const std::function<void(const Positions& left_out, const Positions& group,
                                                 size_t worker)>& work) {
  const auto shared_patient = [&](uint32_t query) {
    const int32_t patient = queries.exclusions[query].patient;
    return precedents.visits(patient) > 1 ? patient : -1;
  };
  Positions order = all_positions(queries.size());
  const auto with_visits = std::partition(
      order.begin(), order.end(), [&](uint32_t query) { return shared_patient(query) < 0; });
  std::sort(with_visits, order.end(),
            [&](uint32_t a, uint32_t b) { return shared_patient(a) < shared_patient(b); });

  parallel_for(context, "classifying", order.size(), 1024,
               [&](size_t at, size_t to, size_t worker) {
                 Positions left_out;
                 Positions group;
                 while (at < to) {
                   const int32_t patient = shared_patient(order[at]);
                   precedents.excluded(queries.exclusions[order[at]], left_out);
                   group.assign(1, order[at++]);
                   while (patient >= 0 && at < to && shared_patient(order[at]) == patient)
                     group.push_back(order[at++]);
                   work(left_out, group, worker);
                 }
               });
}

}  // namespace odx
