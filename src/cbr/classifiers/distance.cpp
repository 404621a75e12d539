// The vote of the nearest cases (Cover and Hart, 1967), by a measure learned from the outcome.
#include "base/error.hpp"
#include "cbr/classifiers/vote.hpp"
#include "cbr/metric/learning.hpp"

namespace odx {
namespace {

class NearestCases : public Classifier {
 public:
  using Classifier::Classifier;

  void weigh(const Queries& queries, const DecisionRule& decision, const Context& context,
             const ReceivePrediction& receive) const override {
    weigh_watched(queries, decision, context, receive, {});
  }
  void weigh_watched(const Queries& queries, const DecisionRule& /*decision*/,
                     const Context& context, const ReceivePrediction& receive,
                     const Onlooker& onlooker) const override {
    std::vector<Vote> votes(worker_count(context, queries.size()), Vote(similarity_, context));
    const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
      // Queries come in the order of the search, so the row is far off in memory.
      __builtin_prefetch((*queries.values)[query]);
      ClassScores prediction = votes[worker].count(found, queries.exclusions[query], rule_);
      prediction.is_remote = found.size > 0 && is_too_far(found[0].distance, prediction);
      receive(query, prediction, worker);
      if (onlooker.visit) onlooker.visit(query, found, worker);
    };
    similarity_.search(queries, {Reach::Kind::rows, std::max(rule_.k, onlooker.k)}, context, visit);
  }
  VoteRule vote_rule() const override { return rule_; }
  void save(Writer& writer) const override { writer(similarity_.measure(), rule_, too_far_); }

  static std::unique_ptr<const Classifier> fit(const TrainingCases& training, Context& context);
  static std::unique_ptr<const Classifier> load(Reader& reader, const Precedents& precedents,
                                                const Fences& /*fences*/) {
    CaseMeasure measure;
    reader(measure);
    auto loaded = std::make_unique<NearestCases>(precedents, std::move(measure));
    reader(loaded->rule_, loaded->too_far_);
    reader.require(loaded->too_far_.size() == precedents.class_count());
    return loaded;
  }

 private:
  // Too far for every class that has a vote.
  bool is_too_far(double distance, const ClassScores& prediction) const {
    for (size_t c = 0; c < too_far_.size(); ++c) {
      if (prediction.cases[c] > 0 && distance <= too_far_[c]) return false;
    }
    return true;
  }
  void set_limits(const Positions& sample, const Context& context);

  VoteRule rule_;
  std::vector<double> too_far_;  // by class: the distance of the nearest case
};

// A row may be as far from its nearest case as the cases are from theirs: all of them, or those of
// the class, since the cases of a rare disease lie far apart.
void NearestCases::set_limits(const Positions& sample, const Context& context) {
  const Precedents& precedents = similarity_.precedents();
  std::vector<double> gaps(sample.size(), 0);
  similarity_.search(Queries::of_training(precedents.reference(), sample), {Reach::Kind::points, 1},
                     context, [&](size_t query, const Neighbourhood& found, size_t) {
                       if (found.size > 0) gaps[query] = found[found.size - 1].distance;
                     });
  std::vector<std::vector<double>> by_class(precedents.class_count());
  for (size_t i = 0; i < sample.size(); ++i) {
    by_class[precedents.classes()[sample[i]]].push_back(gaps[i]);
  }
  const double overall = remote_distance(std::move(gaps));
  for (std::vector<double>& own : by_class) {
    too_far_.push_back(overall > 0 ? std::max(overall, remote_distance(std::move(own))) : HUGE_VAL);
  }
}

CaseMeasure choose_measure(const TrainingCases& training, Context& context) {
  if (training.frozen != nullptr) return *training.frozen;
  const CaseOptions& options = training.options;
  if (!options.has_weights) {
    if (std::optional<CaseMeasure> learned =
            learn_measure(training, cases_to_learn_from(training), context))
      return std::move(*learned);
  }
  return {options.metric.value_or(Metric::euclidean), training.precedents.reference().scaling, {}};
}

std::unique_ptr<const Classifier> NearestCases::fit(const TrainingCases& training,
                                                    Context& context) {
  const size_t cases = training.precedents.size();
  const std::optional<size_t> k = training.options.k;
  if (k && *k > cases) {
    fail(Fault::option, "k = ", *k, " needs at least ", *k,
         " cases with an outcome, but there are ", cases);
  }
  auto fitted =
      std::make_unique<NearestCases>(training.precedents, choose_measure(training, context));
  if (training.frozen_rule && (k || 2 * training.frozen_rule->k <= cases)) {
    fitted->rule_ = *training.frozen_rule;
  } else {
    fitted->rule_ = choose_vote_rule(training, fitted->similarity_, context);
  }
  // In hundreds of columns the distances are so alike that fewer cases show their range.
  const size_t cases_for_limits = training.precedents.width() < many_features ? 2048 : 512;
  fitted->set_limits(training.grid.sample_with_rare(training.precedents, cases_for_limits),
                     context);
  return fitted;
}

void configure_distance(Options& options, CaseOptions& read) {
  read.k = options.count("k", limits::k);
  const Metric metric = read_metric(options);
  if (options.has("metric")) read.metric = metric;
}

}  // namespace

const ClassifierKind distance_classifier{
    "distance", true, false, configure_distance, NearestCases::fit, NearestCases::load};

}  // namespace odx
