// The vote of the nearest cases (Cover and Hart, 1967), by a measure learned from the outcome.
#include "base/error.hpp"
#include "cbr/classifiers/vote.hpp"
#include "cbr/metric/learning.hpp"

namespace odx {
namespace {

class NearestCases : public Classifier {
 public:
  NearestCases(const Precedents& precedents, CaseMeasure measure)
      : similarity_(precedents, std::move(measure)) {}

  void weigh(const Queries& queries, const DecisionRule& /*decision*/, const Context& context,
             const Cast& cast) const override {
    std::vector<Vote> votes(worker_count(context, queries.size()), Vote(similarity_, context));
    const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
      Ballot ballot = votes[worker].count(found, queries.exclusions[query], rule_);
      ballot.is_remote = found.size > 0 && is_too_far(found[0].distance, ballot);
      cast(query, ballot);
    };
    similarity_.search(queries, {Reach::Kind::rows, rule_.k}, context, visit);
  }
  const Similarity& similarity() const override { return similarity_; }
  size_t k() const override { return rule_.k; }
  void save(Writer& writer) const override { writer(similarity_.measure(), rule_, too_far_); }

  static std::unique_ptr<const Classifier> fit(const Lesson& lesson, Context& context);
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
  bool is_too_far(double distance, const Ballot& ballot) const {
    for (size_t c = 0; c < too_far_.size(); ++c) {
      if (ballot.cases[c] > 0 && distance <= too_far_[c]) return false;
    }
    return true;
  }
  void set_limits(const Positions& sample, const Context& context);

  Similarity similarity_;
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

CaseMeasure choose_measure(const Lesson& lesson, Context& context) {
  if (lesson.frozen != nullptr) return lesson.frozen->similarity().measure();
  const CaseOptions& options = lesson.options;
  if (!options.has_weights) {
    if (std::optional<CaseMeasure> learned =
            learn_measure(lesson, cases_to_learn_from(lesson), context))
      return std::move(*learned);
  }
  return {options.metric.value_or(Metric::euclidean), lesson.precedents.reference().scaling, {}};
}

std::unique_ptr<const Classifier> NearestCases::fit(const Lesson& lesson, Context& context) {
  const size_t cases = lesson.precedents.size();
  const std::optional<size_t> k = lesson.options.k;
  if (k && *k > cases) {
    fail(Fault::option, "k = ", *k, " needs at least ", *k,
         " cases with an outcome, but there are ", cases);
  }
  auto fitted = std::make_unique<NearestCases>(lesson.precedents, choose_measure(lesson, context));
  const auto* frozen = static_cast<const NearestCases*>(lesson.frozen);
  if (lesson.keeps_tuning && (k || 2 * frozen->rule_.k <= cases)) {
    fitted->rule_ = frozen->rule_;
  } else {
    fitted->rule_ = choose_vote_rule(lesson, fitted->similarity_, context);
  }
  constexpr size_t cases_for_limits = 2048;
  fitted->set_limits(lesson.grid.sample(cases_for_limits), context);
  return fitted;
}

void configure_distance(Options& options, CaseOptions& read) {
  read.k = options.count("k", limits::k);
  read.metric = read_metric(options);
}

}  // namespace

const ClassifierKind distance_classifier{
    "distance", true, false, configure_distance, NearestCases::fit, NearestCases::load};

}  // namespace odx
