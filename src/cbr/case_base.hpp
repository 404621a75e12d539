// The classifier of a model that has an outcome, and the similarity by which it retrieves cases.
#pragma once

#include <memory>
#include <vector>

#include "cbr/classifiers/classifier.hpp"
#include "cbr/risk_scores.hpp"
#include "format/archive.hpp"

namespace odx {

enum class Status : uint8_t { ok, no_precedent, ambiguous, insufficient_data };

struct Decision {
  Status status = Status::insufficient_data;
  int32_t best = missing_code;
  int32_t gross_feature = missing_code;   // the reason for no_precedent, if one cell is
  int32_t needed_feature = missing_code;  // the reason for insufficient_data, if one gap is
  bool is_tied = false;
  bool is_levelled = false;  // one class is clearly the likeliest, but not by the costs or priors
  double share = missing_real;       // of `best`
  double confidence = missing_real;  // that `best` is right
};

// What Decisions holds beside its rows.
enum class Breakdown : uint8_t { none, chances, all };

struct Decisions {
  std::vector<Decision> rows;
  // On request, with one column a class, as in ClassScores. A row with no prediction has missing
  // shares and chances.
  Matrix shares;
  Matrix chances;  // calibrated, for rows like the cases
  Matrix cases;
};

// Without this feature, the cases of some other class mostly pass for this outcome.
struct BlindSpot {
  uint32_t feature = 0;
  uint32_t outcome = 0;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.outcome);
  }
};

// The calibration for rows that lack this feature.
struct GapChances {
  uint32_t feature = 0;
  Chances chances;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.feature, self.chances);
  }
};

// How the rows of a pruned model came from the cases of the one before.
struct Pruning {
  Positions kept;  // by row
  Grid grid;       // of all the earlier cases
};

// Here and in the exclusions of queries, `row` counts among all the model's rows.
class CaseBase {
 public:
  // With `frozen`, keeps its scales and weights. `pruning` may be null.
  static std::shared_ptr<const CaseBase> fit(const Cases& cases, const CaseOptions& options,
                                             const DetectorOptions& detection,
                                             const CaseBase* frozen, const Pruning* pruning,
                                             Context& context);
  static std::shared_ptr<const CaseBase> load(Reader& reader, const Cases& cases);
  void save(Writer& writer) const;

  const ClassifierKind& kind() const { return *kind_; }
  const char* classifier_name() const { return kind_->name; }
  const Precedents& precedents() const { return precedents_; }
  const Classifier& classifier() const { return *classifier_; }
  const Similarity& similarity() const { return classifier_->similarity(); }
  // By feature: its part in the decisions.
  const std::vector<double>& weights() const { return weights_; }
  const std::vector<double>& stakes() const { return stakes_; }  // as in CaseMeasure
  const RiskScores& risks() const { return risks_; }
  const Chances& calibration_of(const double* row) const;
  // A few thousand cases, in an order that looks random.
  const Positions& sample() const { return sample_; }
  // The sum of the stakes of the cells that the row has.
  double observed_weight(const double* row) const;
  bool is_pruned() const { return is_pruned_; }
  size_t k() const { return classifier_->vote_rule().k; }

  // For each query, the k nearest precedents as list_rows gives them.
  std::vector<std::vector<Neighbour>> retrieve(const Queries& queries, size_t k,
                                               const Context& context) const;
  Decisions propose(const Queries& queries, const DecisionRule& rule, Breakdown breakdown,
                    const Context& context) const;
  // The same, where the exclusions and the onlooker's neighbours count in cases.
  Decisions propose_among_cases(const Queries& queries, const DecisionRule& rule,
                                Breakdown breakdown, const Context& context,
                                const Onlooker& onlooker = {}) const;

 private:
  friend struct Format1;
  // A query whose leading classes have equal claims.
  struct Tie {
    uint32_t query;
    Positions classes;
  };
  // The cases on which to calibrate: the precedents, or those from before a pruning.
  struct Trying {
    const Precedents& source;
    const Grid& grid;
    std::function<Queries(const Positions& cases)> ask;  // each without its own patient
  };

  // Fits the classifier to the precedents, and returns the trials that it made, if any.
  std::vector<Trial> learn(const CaseOptions& options, const Grid& grid, const CaseMeasure* measure,
                           std::optional<VoteRule> vote, Context& context);
  // Calibrates the classifier on `trials`, which it makes if there are none.
  void tune(const CaseOptions& options, const DecisionRule& rule, const Grid& grid,
            std::vector<Trial>& trials, const Context& context);
  void calibrate(const Trying& trying, bool with_risks, std::vector<Trial>& trials,
                 const Context& context);
  void calibrate_gaps(const Trying& trying, const HeldOutRisks& risks, const Context& context);
  // The few that hold much of the weight, the heaviest first.
  Positions heavy_features() const;
  const GapChances* gap_of(const double* row) const;
  // `observed` is the row's observed_weight.
  void find_chances(const double* row, double observed, const double* shares,
                    std::vector<double>& chances) const;
  void weigh_features(const Grid& grid, const std::vector<Trial>& trials);
  void note_unproposed(const Schema& schema, const DecisionRule& rule,
                       const std::vector<Trial>& trials, Context& context) const;
  // Checks the stored `rows`, `scaling` and blind spots against the cases.
  void restore_precedents(const Cases& cases, Positions rows, Scaling scaling);
  void break_ties(const Queries& queries, const std::vector<Tie>& ties,
                  std::vector<Decision>& decisions, const Context& context) const;
  void settle(const double* row, Decision& decision) const;
  void try_gaps(const Grid& grid, DecisionRule rule, const Context& context);
  bool is_thin(const double* row) const;
  std::vector<Trial> try_cases(const Queries& queries, const Precedents& source,
                               const Positions& cases, const Context& context) const;
  void keep_tuning(const CaseBase& frozen, const Pruning* pruning, const Context& context);

  const ClassifierKind* kind_ = nullptr;
  Precedents precedents_;
  Fences fences_;
  Positions class_ranks_;
  Positions sample_;
  std::unique_ptr<const Classifier> classifier_;
  std::vector<double> stakes_;
  std::vector<double> weights_;
  double least_weight_ = 0;  // that a row must have observed
  size_t tuned_on_ = 0;      // the number of cases when k and the confidence were chosen
  RiskScores risks_;
  Chances chances_;
  std::vector<GapChances> gap_chances_;  // the gap that misleads most first
  std::vector<BlindSpot> blind_spots_;   // the heaviest feature first
  Positions spare_features_;  // the others tell the classes apart without any one of these
  bool is_pruned_ = false;    // since the tuning
};

}  // namespace odx
