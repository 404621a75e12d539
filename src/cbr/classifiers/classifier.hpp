// What every classifier provides. To add one, write a file that defines its ClassifierKind, declare
// that below, and name it in classifiers.cpp.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/limits.hpp"
#include "cbr/case_options.hpp"
#include "cbr/chances.hpp"
#include "cbr/fences.hpp"
#include "cbr/metric/grid.hpp"
#include "cbr/metric/similarity.hpp"
#include "format/archive.hpp"

namespace odx {

// What a classifier says of one row. Each array has one element a class, and is valid during the
// call that receives it.
struct ClassScores {
  const double* shares = nullptr;  // add up to 1; null if the row has nothing to be compared with
  const double* cases = nullptr;   // behind each share
  bool is_remote = false;          // by the classifier's own rule, no case is like this row
};

// Called at most once for each row, in any order and from any worker. A row that is passed over
// counts as one with nothing to be compared with.
using ReceivePrediction =
    std::function<void(size_t query, const ClassScores& prediction, size_t worker)>;

struct VoteRule {
  size_t k = 1;
  double sharpness = 0;  // a case at distance d has a say of exp(-sharpness * d / falloff)

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.k, self.sharpness);
    archive.require(self.k >= 1 && self.k <= limits::k && self.sharpness >= 0 &&
                    self.sharpness <= 100);
  }
};

class Classifier {
 public:
  Classifier(const Precedents& precedents, CaseMeasure measure)
      : similarity_(precedents, std::move(measure)) {}
  virtual ~Classifier() = default;
  // The exclusions of `queries` count in cases, and those cases have no say in the prediction.
  virtual void weigh(const Queries& queries, const DecisionRule& decision, const Context& context,
                     const ReceivePrediction& receive) const = 0;
  // The same, and shows each query's nearest cases to `onlooker`.
  virtual void weigh_watched(const Queries& queries, const DecisionRule& decision,
                             const Context& context, const ReceivePrediction& receive,
                             const Onlooker& onlooker) const {
    weigh(queries, decision, context, receive);
    if (onlooker.visit)
      similarity_.search(queries, {Reach::Kind::rows, onlooker.k}, context, onlooker.visit);
  }
  // Adds, by feature, how much it speaks for class `best` against `rival` in this classifier's
  // formula. A vote has none: see support.hpp.
  virtual void add_support(const double* /*row*/, size_t /*best*/, size_t /*rival*/,
                           const Context& /*context*/, double* /*amounts*/) const {}
  const Similarity& similarity() const { return similarity_; }
  // Its k is how many precedents are listed for a row.
  virtual VoteRule vote_rule() const { return {5, 0}; }
  virtual void save(Writer& writer) const = 0;

 protected:
  Similarity similarity_;
};

// What a classifier is fitted to. It may keep a reference to `precedents` and `fences`.
struct TrainingCases {
  const Precedents& precedents;
  const Fences& fences;
  const Grid& grid;
  const CaseOptions& options;
  const CaseMeasure* frozen;  // to be kept; or null
  std::optional<VoteRule> frozen_rule;
  // For a classifier to fill if merely leaving a case out would flatter it.
  std::vector<Trial>& trials;
};

struct ClassifierKind {
  const char* name;
  bool is_vote;         // the listed precedents, and no others, decide
  bool has_posteriors;  // its shares are meant as probabilities, and take DecisionOptions
  // Reads the classifier's own options. May be null.
  void (*configure)(Options& options, CaseOptions& read);
  std::unique_ptr<const Classifier> (*fit)(const TrainingCases& training, Context& context);
  std::unique_ptr<const Classifier> (*load)(Reader& reader, const Precedents& precedents,
                                            const Fences& fences);
  uint32_t version = 1;  // of the section that the classifier saves
};

extern const ClassifierKind distance_classifier;
extern const ClassifierKind bayes_classifier;
extern const ClassifierKind regression_classifier;

const std::vector<const ClassifierKind*>& all_classifiers();

// ---- For classifiers that fit a formula to all the cases ----

constexpr size_t cases_for_importance = 8192;

// The scaled features, each weighted by its `importance`; or the frozen measure, if there is one.
CaseMeasure weighted_measure(const TrainingCases& training, const std::vector<double>& importance);

// Splits the queries into groups that leave out the same cases, and calls `work` for each.
void for_each_exclusion(const Precedents& precedents, const Queries& queries,
                        const Context& context,
                        const std::function<void(const Positions& left_out, const Positions& group,
                                                 size_t worker)>& work);

}  // namespace odx
