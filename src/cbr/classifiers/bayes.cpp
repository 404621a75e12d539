// Naive Bayes on mixed columns, with the rule for outlier cases of Szczepaniak and Duraj (2018). A
// missing cell, or a category that no case has, is left out of every class's likelihood.
#include <algorithm>

#include "base/lazy.hpp"
#include "base/quantiles.hpp"
#include "cbr/classifiers/classifier.hpp"
#include "cbr/classifiers/densities.hpp"

namespace odx {
namespace {

// What the likelihoods of a class's own cases are like.
struct ClassRange {
  Positions cases;              // but for the outlier cases; the least likely first
  std::vector<double> totals;   // their log-likelihoods
  std::vector<double> typical;  // by feature: the mean log density, which stands in for a gap
  std::vector<double> highest;  // by feature
};

double completed(const Densities& densities, const ClassRange& range, size_t outcome,
                 size_t feature, double value) {
  return densities.counts(feature, value) ? densities.log_density(outcome, feature, value)
                                          : range.typical[feature];
}

// Among the least likely tenth, the cases past the first sheer fall: one to under a quarter of the
// likelihood, and deeper than the whole way from the median case down to that tenth.
ptrdiff_t count_outlier_cases(const std::vector<double>& rising_totals) {
  const size_t tenth = rising_totals.size() / 10;
  if (tenth == 0) return 0;
  const double fall =
      std::max(std::log(4.0), sorted_quantile(rising_totals, 0.5) - rising_totals[tenth]);
  for (size_t m = tenth; m > 0; --m) {
    if (rising_totals[m] - rising_totals[m - 1] > fall + 1e-9) return static_cast<ptrdiff_t>(m);
  }
  return 0;
}

ClassRange range_of(const Precedents& precedents, const Fences& fences, const Densities& densities,
                    size_t outcome, Positions members) {
  const Matrix& values = precedents.values();
  members = filtered(members, [&](uint32_t i) { return !fences.has_gross_cell(precedents, i); });
  ClassRange range;
  std::vector<double> totals(members.size());
  std::vector<double> logs(members.size());
  for (size_t j = 0; j < precedents.width(); ++j) {
    double sum = 0;
    double count = 0;
    double highest = -HUGE_VAL;
    for (size_t m = 0; m < members.size(); ++m) {
      const double value = values[members[m]][j];
      logs[m] =
          densities.counts(j, value) ? densities.log_density(outcome, j, value) : missing_real;
      if (is_missing(logs[m])) continue;
      sum += logs[m];
      ++count;
      highest = std::max(highest, logs[m]);
    }
    constexpr double of_a_borrowed_density = -1;
    range.typical.push_back(count > 0 ? sum / count : of_a_borrowed_density);
    range.highest.push_back(std::max(highest, range.typical[j]));
    for (size_t m = 0; m < members.size(); ++m) {
      totals[m] += is_missing(logs[m]) ? range.typical[j] : logs[m];
    }
  }
  Positions order = all_positions(members.size());
  std::sort(order.begin(), order.end(),
            [&](uint32_t a, uint32_t b) { return totals[a] < totals[b]; });
  order.erase(order.begin(), order.begin() + count_outlier_cases(take(totals, order)));
  range.cases = take(members, order);
  range.totals = take(totals, order);
  return range;
}

// Turns log-likelihoods into posteriors. False if no class has a case.
bool to_posteriors(const Densities& densities, const std::vector<double>& logs,
                   std::vector<double>& shares) {
  const double best = *std::max_element(logs.begin(), logs.end());
  if (!std::isfinite(best)) return false;
  double total = 0;
  for (size_t c = 0; c < logs.size(); ++c) {
    shares[c] = densities.class_size(c) * std::exp(logs[c] - best);
    total += shares[c];
  }
  for (double& share : shares) share /= total;
  return true;
}

// How much a feature alone tells of the outcome: the share of the Gini impurity that it explains.
double importance_of(const Precedents& precedents, const Densities& densities,
                     const Positions& sample, size_t feature) {
  const size_t classes = precedents.class_count();
  std::vector<double> logs(classes);
  std::vector<double> shares(classes);
  std::vector<double> sums(classes);
  double squares = 0;
  double count = 0;
  for (const uint32_t i : sample) {
    const double value = precedents.values()[i][feature];
    if (!densities.counts(feature, value)) continue;
    for (size_t c = 0; c < classes; ++c) {
      logs[c] = densities.class_size(c) > 0 ? densities.log_density(c, feature, value) : -HUGE_VAL;
    }
    if (!to_posteriors(densities, logs, shares)) continue;
    ++count;
    for (size_t c = 0; c < classes; ++c) {
      sums[c] += shares[c];
      squares += shares[c] * shares[c];
    }
  }
  if (count == 0) return 0;
  for (const double sum : sums) squares -= sum * sum / count;
  // Above 0, so that a row with only idle columns still gets the base rates.
  return std::max(1e-12, squares / static_cast<double>(sample.size()));
}

class NaiveBayes : public Classifier {
 public:
  NaiveBayes(const Precedents& precedents, const Fences& fences, CaseMeasure measure, bool normal)
      : Classifier(precedents, std::move(measure)), fences_(fences), normal_(normal) {}

  void weigh(const Queries& queries, const DecisionRule& decision, const Context& context,
             const ReceivePrediction& receive) const override;
  // The log of the likelihood ratio.
  void add_support(const double* row, size_t best, size_t rival, const Context& context,
                   double* amounts) const override {
    const Densities& whole =
        densities_.get([&] { return Densities(precedents(), fences_, normal_, context); });
    for (size_t j = 0; j < precedents().width(); ++j) {
      if (!whole.counts(j, row[j])) continue;
      amounts[j] += whole.log_density(best, j, row[j]) - whole.log_density(rival, j, row[j]);
    }
  }
  void save(Writer& writer) const override { writer(similarity_.measure(), normal_); }

  static std::unique_ptr<const Classifier> fit(const TrainingCases& training, Context& context) {
    const Precedents& precedents = training.precedents;
    const bool normal = training.options.normal_density;
    Densities densities(precedents, training.fences, normal, context);
    const Positions sample = training.grid.sample_with_rare(precedents, cases_for_importance);
    std::vector<double> importance(precedents.width());
    parallel_for(context, "weighing columns", importance.size(), 1, [&](size_t j, size_t, size_t) {
      importance[j] = importance_of(precedents, densities, sample, j);
    });
    auto fitted = std::make_unique<NaiveBayes>(precedents, training.fences,
                                               weighted_measure(training, importance), normal);
    fitted->densities_.get([&] { return std::move(densities); });
    return fitted;
  }
  static std::unique_ptr<const Classifier> load(Reader& reader, const Precedents& precedents,
                                                const Fences& fences) {
    CaseMeasure measure;
    bool normal = false;
    reader(measure, normal);
    return std::make_unique<NaiveBayes>(precedents, fences, std::move(measure), normal);
  }

 private:
  const Precedents& precedents() const { return similarity_.precedents(); }
  std::vector<ClassRange> find_ranges(const Densities& densities, const Context& context) const;
  bool has_case_under(const Densities& densities, const ClassRange& range, size_t outcome,
                      const double* row, const Exclusion& exclusion, double limit) const;

  const Fences& fences_;
  bool normal_;
  Lazy<Densities> densities_;
  Lazy<std::vector<ClassRange>> ranges_;
};

std::vector<ClassRange> NaiveBayes::find_ranges(const Densities& densities,
                                                const Context& context) const {
  std::vector<Positions> members = precedents().cases_by_class();
  std::vector<ClassRange> ranges(members.size());
  parallel_for(context, "estimating densities", ranges.size(), 1, [&](size_t c, size_t, size_t) {
    ranges[c] = range_of(precedents(), fences_, densities, c, std::move(members[c]));
  });
  return ranges;
}

// Whether one of the class's cases has a log-likelihood of at most `limit` over the row's columns.
bool NaiveBayes::has_case_under(const Densities& densities, const ClassRange& range, size_t outcome,
                                const double* row, const Exclusion& exclusion, double limit) const {
  double most_lacking = 0;
  for (size_t j = 0; j < precedents().width(); ++j) {
    if (!densities.counts(j, row[j])) most_lacking += range.highest[j];
  }
  for (size_t m = 0; m < range.cases.size() && range.totals[m] - most_lacking <= limit; ++m) {
    const uint32_t i = range.cases[m];
    if (exclusion.covers(i, precedents().reference().patient(i))) continue;
    double total = range.totals[m];
    for (size_t j = 0; j < precedents().width(); ++j) {
      if (densities.counts(j, row[j])) continue;
      total -= completed(densities, range, outcome, j, precedents().values()[i][j]);
    }
    if (total <= limit) return true;
  }
  return false;
}

void NaiveBayes::weigh(const Queries& queries, const DecisionRule& decision, const Context& context,
                       const ReceivePrediction& receive) const {
  const Densities& whole =
      densities_.get([&] { return Densities(precedents(), fences_, normal_, context); });
  const auto& ranges = ranges_.get([&] { return find_ranges(whole, context); });
  const size_t classes = precedents().class_count();
  struct Scratch {
    std::optional<Densities> reduced;
    std::vector<double> logs, shares, cases;
  };
  const std::vector<double> by_class(classes);
  std::vector<Scratch> scratches(worker_count(context, queries.size()),
                                 {{}, by_class, by_class, by_class});
  const double slack = 1e-9 - std::log(decision.floor);

  const auto work = [&](const Positions& left_out, const Positions& group, size_t worker) {
    Scratch& scratch = scratches[worker];
    if (!left_out.empty() && !scratch.reduced) scratch.reduced = whole;
    if (!left_out.empty()) scratch.reduced->leave_out(left_out);
    const Densities& densities = left_out.empty() ? whole : *scratch.reduced;
    for (const uint32_t query : group) {
      const double* row = (*queries.values)[query];
      for (size_t c = 0; c < classes; ++c) {
        scratch.cases[c] = densities.class_size(c);
        scratch.logs[c] = scratch.cases[c] > 0 ? densities.log_likelihood(c, row) : -HUGE_VAL;
      }
      if (!to_posteriors(densities, scratch.logs, scratch.shares)) continue;
      bool is_remote = decision.floor > 0;
      for (size_t c = 0; c < classes && is_remote; ++c) {
        is_remote = !has_case_under(whole, ranges[c], c, row, queries.exclusions[query],
                                    scratch.logs[c] + slack);
      }
      receive(query, {scratch.shares.data(), scratch.cases.data(), is_remote}, worker);
    }
    if (!left_out.empty()) scratch.reduced->restore(left_out, whole);
  };
  for_each_exclusion(precedents(), queries, context, work);
}

void configure_bayes(Options& options, CaseOptions& read) {
  read.normal_density = options.choice("density", {"robust", "normal"}) == 1;
}

}  // namespace

const ClassifierKind bayes_classifier{"bayes",         false,           true,
                                      configure_bayes, NaiveBayes::fit, NaiveBayes::load};

}  // namespace odx
