// The vote of the nearest cases (Cover and Hart, 1967). Cases tied for the last places share them,
// and each copy of a case has a vote of its own.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "cbr/classifier.hpp"
#include "cbr/learning.hpp"
#include "detectors/places.hpp"

namespace odx {
namespace {

constexpr size_t tuning_cases = 4096;
constexpr std::array<size_t, 10> tried_ks{1, 3, 5, 7, 9, 11, 15, 21, 31, 45};
constexpr std::array<double, 4> tried_sharpnesses{0, 0.5, 1, 2};

struct VoteRule {
  size_t k = 1;
  double decay = 0;  // a case at distance d has a say of exp(-decay * d)

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.k, self.decay);
    archive.require(self.k >= 1 && self.k <= limits::k && std::isfinite(self.decay) &&
                    self.decay >= 0);
  }
};

// Counts votes. For one thread.
class Poll {
 public:
  Poll(const Similarity& similarity, const Context& context)
      : space_(&similarity.index(context).space()),
        teller_(similarity, context),
        shares_(similarity.precedents().class_count()),
        cases_(shares_.size()) {}

  Ballot count(const Neighbourhood& found, const Exclusion& exclusion, const VoteRule& rule) {
    if (found.size == 0) return {};
    std::fill(shares_.begin(), shares_.end(), 0);
    std::fill(cases_.begin(), cases_.end(), 0);
    share_places(found, rule.k, Aggregate::mean, places_);
    // With fewer columns to go by, the same distance says less.
    const double decay = rule.decay == 0 ? 0 : rule.decay / space_->stretch(found.query);
    double total = 0;
    for (size_t i = 0; i < found.size && places_[i] > 0; ++i) {
      double say = places_[i] / found[i].count;
      if (decay > 0) say *= std::exp(decay * (found[0].distance - found[i].distance));
      for (const ClassCount& tally : teller_.tell(found[i], exclusion)) {
        shares_[tally.outcome] += say * tally.count;
        cases_[tally.outcome] += tally.count;
      }
      total += say * found[i].count;
    }
    for (double& share : shares_) share = std::min(share / total, 1.0);
    return {shares_.data(), cases_.data()};
  }

 private:
  const Space* space_;
  Teller teller_;
  std::vector<double> places_;
  std::vector<double> shares_;
  std::vector<double> cases_;
};

double brier_score(const Ballot& ballot, size_t classes, size_t truth) {
  if (ballot.shares == nullptr) return 0;
  double score = 1 - 2 * ballot.shares[truth];
  for (size_t c = 0; c < classes; ++c) score += ballot.shares[c] * ballot.shares[c];
  return score;
}

class NearestCases : public Classifier {
 public:
  NearestCases(const Precedents& precedents, CaseMeasure measure)
      : similarity_(precedents, std::move(measure)) {}

  void weigh(const Queries& queries, const DecisionRule& /*decision*/, const Context& context,
             const Cast& cast) const override {
    std::vector<Poll> polls(worker_count(context, queries.size()), Poll(similarity_, context));
    const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
      Ballot ballot = polls[worker].count(found, queries.exclusions[query], rule_);
      ballot.is_remote = found.size > 0 && is_too_far(found[0].distance, ballot);
      cast(query, ballot);
    };
    similarity_.search(queries, {Reach::Kind::rows, rule_.k}, context, visit);
  }
  const Similarity& similarity() const override { return similarity_; }
  size_t k() const override { return rule_.k; }
  void save(Writer& writer) const override {
    writer(similarity_.measure(), rule_, tuned_on_, too_far_);
  }

  static std::unique_ptr<const Classifier> fit(const Lesson& lesson, Context& context);
  static std::unique_ptr<const Classifier> load(Reader& reader, const Precedents& precedents,
                                                const Fences& /*fences*/) {
    CaseMeasure measure;
    reader(measure);
    auto loaded = std::make_unique<NearestCases>(precedents, std::move(measure));
    reader(loaded->rule_, loaded->tuned_on_, loaded->too_far_);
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
  std::vector<VoteRule> rules_to_try() const;
  void tune(const Positions& sample, const Context& context);
  void set_limits(const Positions& sample, const Context& context);

  Similarity similarity_;
  VoteRule rule_;
  size_t tuned_on_ = 0;          // the number of cases when the rule was chosen
  std::vector<double> too_far_;  // by class: the distance of the nearest case
};

std::vector<VoteRule> NearestCases::rules_to_try() const {
  const double falloff = similarity_.measure().falloff;
  std::vector<VoteRule> rules;
  for (const size_t k : tried_ks) {
    if (k > 1 && 2 * k > similarity_.precedents().size()) break;
    for (const double sharpness : tried_sharpnesses) {
      if (sharpness == 0) rules.push_back({k, 0});
      if (sharpness > 0 && falloff > 0 && k > 1) rules.push_back({k, sharpness / falloff});
    }
  }
  return rules;
}

// Takes the simplest rule whose Brier score, with each case left out, is nearly the best.
void NearestCases::tune(const Positions& sample, const Context& context) {
  const Precedents& precedents = similarity_.precedents();
  const std::vector<VoteRule> rules = rules_to_try();
  const Queries queries = Queries::of_training(precedents.population(), sample);
  std::vector<Poll> polls(worker_count(context, sample.size()), Poll(similarity_, context));
  Matrix scores(rules.size(), sample.size());
  const auto visit = [&](size_t query, const Neighbourhood& found, size_t worker) {
    for (size_t r = 0; r < rules.size(); ++r) {
      scores[r][query] =
          brier_score(polls[worker].count(found, queries.exclusions[query], rules[r]),
                      precedents.class_count(), precedents.classes()[sample[query]]);
    }
  };
  similarity_.search(queries, {Reach::Kind::rows, rules.back().k}, context, visit);

  std::vector<double> totals(rules.size());
  for (size_t r = 0; r < rules.size(); ++r) {
    for (size_t i = 0; i < sample.size(); ++i) totals[r] += scores[r][i];
  }
  // Three precedents are worth one wrong answer in the trials; so one may decide only by winning.
  if (rules.size() > 1) totals[0] += 1;
  const double enough = 1.005 * *std::min_element(totals.begin(), totals.end()) + 1e-6;
  rule_ = rules[std::find_if(totals.begin(), totals.end(), [&](double t) { return t <= enough; }) -
                totals.begin()];
  tuned_on_ = precedents.size();
}

// The limit is twice the farthest that a sound case lies from its own nearest one, among all the
// cases or among those of the class, since the cases of a rare disease lie far apart.
void NearestCases::set_limits(const Positions& sample, const Context& context) {
  const Precedents& precedents = similarity_.precedents();
  std::vector<double> gaps(sample.size(), 0);
  similarity_.search(Queries::of_training(precedents.population(), sample),
                     {Reach::Kind::points, 1}, context,
                     [&](size_t query, const Neighbourhood& found, size_t) {
                       if (found.size > 0) gaps[query] = found[found.size - 1].distance;
                     });
  std::vector<std::vector<double>> by_class(precedents.class_count());
  for (size_t i = 0; i < sample.size(); ++i) {
    by_class[precedents.classes()[sample[i]]].push_back(gaps[i]);
  }
  const double overall = chain_end(std::move(gaps), 0);
  constexpr double margin = 2 * (1 + tie_tolerance);
  for (std::vector<double>& own : by_class) {
    too_far_.push_back(overall > 0 ? margin * chain_end(std::move(own), overall) : HUGE_VAL);
  }
}

CaseMeasure choose_measure(const Lesson& lesson, Context& context) {
  if (lesson.frozen != nullptr) return lesson.frozen->similarity().measure();
  const CaseOptions& options = lesson.options;
  if (!options.has_weights) {
    if (std::optional<CaseMeasure> learned = learn_measure(lesson, context))
      return std::move(*learned);
  }
  return {options.metric.value_or(Metric::euclidean), lesson.precedents.population().scaling, {}};
}

std::unique_ptr<const Classifier> NearestCases::fit(const Lesson& lesson, Context& context) {
  const size_t cases = lesson.precedents.size();
  const std::optional<size_t> k = lesson.options.k;
  if (k && *k > cases) {
    fail(Fault::option, "k = ", *k, " needs at least ", *k,
         " cases with an outcome, but there are ", cases);
  }
  auto fitted = std::make_unique<NearestCases>(lesson.precedents, choose_measure(lesson, context));
  const Positions sample = lesson.grid.sample(tuning_cases);
  const auto* frozen = static_cast<const NearestCases*>(lesson.frozen);
  if (k) {
    fitted->rule_ = {*k, 0};
  } else if (frozen != nullptr && cases < 2 * frozen->tuned_on_ && 2 * frozen->rule_.k <= cases) {
    fitted->rule_ = frozen->rule_;
    fitted->tuned_on_ = frozen->tuned_on_;
  } else {
    fitted->tune(sample, context);
  }
  fitted->set_limits(sample, context);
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
