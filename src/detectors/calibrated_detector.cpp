#include "detectors/calibrated_detector.hpp"

#include <algorithm>
#include <atomic>

#include "base/columns.hpp"
#include "base/double_pair.hpp"
#include "base/error.hpp"
#include "base/quantiles.hpp"
#include "detectors/cells/cell_view.hpp"

namespace odx {
namespace {

// Scores are tied as distances are, so that rounding cannot part their verdicts.
double just_above(double score) {
  return std::nextafter(score / (1 - tie_tolerance), std::numeric_limits<double>::infinity());
}

// Only the training rows that can be judged have a say in the cutoffs.
void keep_deviations(const Finding& finding, bool is_thin, size_t row, Matrix& deviations) {
  if (is_thin || is_missing(finding.score)) {
    std::fill_n(deviations[row], deviations.columns(), missing_real);
  } else {
    std::copy_n(finding.deviation, deviations.columns(), deviations[row]);
  }
}

// One row a column.
Matrix column_quantiles(const Matrix& matrix, const Levels& levels, const Context& context) {
  Matrix all(matrix.columns(), levels.size());
  for_each_column(matrix, "cutoffs", context, [&](size_t j, std::vector<double>& observed) {
    std::copy_n(quantiles(observed, {levels.begin(), levels.end()}).begin(), levels.size(), all[j]);
  });
  return all;
}

}  // namespace

bool DetectorOptions::has_cell_model() const {
  const std::string_view name = method->name;
  return name == "auto" || name == "gmm";
}

double contamination_threshold(std::vector<double> scores, double share) {
  const auto count =
      static_cast<ptrdiff_t>(std::max(1.0, std::round(share * static_cast<double>(scores.size()))));
  const double lowest = *std::min_element(scores.begin(), scores.end());
  std::nth_element(scores.begin(), scores.end() - count, scores.end());
  const double threshold = *(scores.end() - count);
  return are_tied(lowest, threshold) ? just_above(lowest) : threshold * (1 - tie_tolerance);
}

DetectorOptions DetectorOptions::read(Options& options, bool case_base, bool classifier_takes_k) {
  const auto methods = all_methods();
  std::vector<std::string> names;
  names.reserve(methods.size());
  for (const Method* method : methods) names.emplace_back(method->name);

  DetectorOptions read;
  read.method = methods[options.choice("method", names).value()];
  read.fitter = read.method->configure(options, classifier_takes_k);
  if (read.method->uses_scale || case_base) {
    read.scale = static_cast<ScaleKind>(
        options.choice("scale", {"robust", "standard", "minmax", "none"}).value());
  }
  if (read.method->uses_alpha || !options.has("radius")) {
    read.alpha = options.number("alpha", open_share).value();
    read.contamination = options.number("contamination", open_share);
    if (options.has("alpha") && read.contamination) {
      fail(Fault::option, R"(give "alpha" or "contamination", not both)");
    }
  }
  return read;
}

std::unique_ptr<const CalibratedDetector> CalibratedDetector::fit(ReferenceRows reference,
                                                                  const DetectorOptions& options,
                                                                  const Context& context) {
  auto detector = std::make_unique<CalibratedDetector>();
  detector->reference_ = std::move(reference);
  detector->learn(options, context);
  return detector;
}

// In one pass, since a search hands the rows over in an order that would miss the cache each time.
std::vector<bool> CalibratedDetector::find_thin_rows() const {
  const Matrix& values = *reference_.values;
  std::vector<bool> thin(values.rows(), is_thin(values[0]));
  if (values.is_complete()) return thin;
  for (size_t row = 0; row < values.rows(); ++row) thin[row] = is_thin(values[row]);
  return thin;
}

void CalibratedDetector::score_training_rows(const DetectorOptions& options,
                                             const std::vector<bool>& thin_rows,
                                             Array<double>& least_scores, const Context& context) {
  scores_.resize(reference_.size());
  leading_.resize(reference_.size());
  deviations_ = Matrix(reference_.size(), reference_.width());
  std::atomic<bool> has_deviations{true};
  detector_ = options.fitter(reference_, context, [&](size_t row, const Finding& finding) {
    scores_[row] = finding.score;
    if (thin_rows[row]) least_scores[row] = finding.least_score;
    leading_[row] = leading_feature(finding);
    if (finding.deviation != nullptr) {
      keep_deviations(finding, thin_rows[row], row, deviations_);
    } else if (has_deviations) {
      has_deviations = false;
    }
  });
  if (!has_deviations) deviations_ = Matrix();
  // Beyond this, a model that is never explained would hold too much for the time that it saves.
  constexpr size_t most_kept_cells = size_t{1} << 22U;
  if (deviations_.rows() * deviations_.columns() > most_kept_cells) default_cutoffs(context);
}

void CalibratedDetector::learn(const DetectorOptions& options, const Context& context) {
  const size_t rows = reference_.size();
  method_ = options.method;
  const Matrix& values = *reference_.values;
  std::vector<bool> thin_rows;
  if (values.is_complete()) {  // One row then stands for all.
    sufficiency_ = Sufficiency(values.take({0}), reference_.scaling);
    thin_rows.assign(rows, is_thin(values[0]));
  } else {
    sufficiency_ = Sufficiency(values, reference_.scaling);
    thin_rows = find_thin_rows();
  }
  if (options.has_cell_model() && contains(thin_rows, true)) {
    kinds_ = Kinds(reference_, thin_rows, context);
    thin_rows = find_thin_rows();
  }
  Array<double> least_scores(rows);  // written, and so given memory, only for thin rows
  score_training_rows(options, thin_rows, least_scores, context);

  std::vector<double> judged;
  judged.reserve(rows);
  for (size_t row = 0; row < rows; ++row) {
    if (!thin_rows[row] && !is_missing(scores_[row])) judged.push_back(scores_[row]);
  }
  if (judged.empty()) {
    fail(Fault::data, "no row has another to be compared with: rows that share an id leave each ",
         "other out, so the table needs at least two different ids");
  }
  if (options.contamination) threshold_ = contamination_threshold(judged, *options.contamination);
  calibration_ = detector_->calibrate(std::move(judged));
  if (const auto own = detector_->threshold()) {
    threshold_ = just_above(*own);
  } else if (!options.contamination) {
    alpha_ = options.alpha;
    threshold_ = calibration_.least_score_within(options.alpha);
  }
  for (size_t row = 0; row < rows; ++row) {
    if (thin_rows[row] && !flags(least_scores[row])) scores_[row] = missing_real;
    tally_.judged += is_missing(scores_[row]) ? 0 : 1;
    tally_.flagged += flags(scores_[row]) ? 1 : 0;
  }
}

template <class Self, class StoredCutoffs, class Archive>
void CalibratedDetector::fields(Self& self, StoredCutoffs& cutoffs, Archive& archive) {
  archive(self.reference_.scaling, self.sufficiency_, self.kinds_, self.calibration_, self.alpha_,
          self.threshold_, self.scores_, self.leading_, cutoffs, self.tally_.judged,
          self.tally_.flagged);
}

void CalibratedDetector::save(Writer& writer, const Context& context) const {
  fields(*this, default_cutoffs(context), writer);
  writer.section({method_->name, method_->version}, [&](Writer& to) { detector_->save(to); });
}

std::unique_ptr<const CalibratedDetector> CalibratedDetector::load(
    Reader& reader, ReferenceRows reference, const std::vector<Feature>& features) {
  auto detector = std::make_unique<CalibratedDetector>();
  detector->reference_ = std::move(reference);
  Cutoffs cutoffs;
  fields(*detector, cutoffs, reader);
  detector->restore(features, std::move(cutoffs));
  reader.section(sections_of(all_methods()), [&](size_t method) {
    detector->method_ = all_methods()[method];
    detector->detector_ = detector->method_->load(reader, detector->reference_);
  });
  return detector;
}

void CalibratedDetector::restore(const std::vector<Feature>& features, Cutoffs cutoffs) {
  const size_t rows = reference_.size();
  const auto width = static_cast<int64_t>(features.size());
  require_intact(rows >= 2 && reference_.scaling.suits(features) && kinds_.suits(features.size()) &&
                 scores_.size() == rows && leading_.size() == rows &&
                 cutoffs.rows() == features.size() && cutoffs.columns() == 2 &&
                 all_of(leading_, [width](int32_t j) { return j >= missing_code && j < width; }));
  cutoffs_.get([&] { return std::move(cutoffs); });
}

const CellView& CalibratedDetector::cells(const Context& context) const {
  if (const CellView* own = detector_->cells()) return *own;
  return *cells_.get([&] {
    return std::make_shared<const CellView>(
        reference_, PatientSample::draw(reference_, CellView::sample_size, context), context);
  });
}

const Index& CalibratedDetector::index(const Context& context) const {
  if (const Index* own = detector_->index()) return *own;
  return index_.get([&] { return reference_.index(detector_->metric(), context); });
}

int32_t CalibratedDetector::leading_feature(const Finding& finding) const {
  if (is_missing(finding.score)) return missing_code;
  const double* parts = finding.contribution;
  const size_t width = reference_.width();
  DoublePair largest{};
  for (size_t j = 0; j + 2 <= width; j += 2) largest = pair_max(load_pair(parts + j), largest);
  const double most = std::max(std::max(largest[0], largest[1]), parts[width - 1]);
  if (most == 0) return missing_code;
  // With few columns, a search that stops early would mispredict its end for most rows.
  constexpr size_t run = 16;
  for (size_t first = 0;; first += run) {
    int32_t leading = missing_code;
    for (size_t j = std::min(first + run, width); j-- > first;)
      leading = parts[j] == most ? static_cast<int32_t>(j) : leading;
    if (leading != missing_code) return leading;
  }
}

Verdict CalibratedDetector::verdict(double score, int32_t feature) const {
  if (is_missing(score)) return {};
  return {score, calibration_.p_value(score), flags(score), false, feature};
}

Verdict CalibratedDetector::training_verdict(size_t row) const {
  return verdict(scores_[row], leading_[row]);
}

Verdict CalibratedDetector::judge(const double* values, const Finding& finding) const {
  if (is_missing(finding.score) || (is_thin(values) && !flags(finding.least_score))) return {};
  return verdict(finding.score, leading_feature(finding));
}

UsualRange CalibratedDetector::usual_range(size_t feature) const {
  return ranges_.get([&] {
    std::vector<UsualRange> ranges(reference_.width());
    for_each_column(*reference_.values, "ranges", single_threaded(),
                    [&](size_t j, std::vector<double>& values) {
                      const auto ends = quantiles(values, {0.025, 0.975});
                      ranges[j] = {ends[0], ends[1], values.size()};
                    });
    return ranges;
  })[feature];
}

Matrix CalibratedDetector::assess_deviations(const Context& context) const {
  Matrix deviations(reference_.size(), reference_.width());
  detector_->assess(Queries::of_training(reference_, all_positions(reference_.size())),
                    Detail::parts, context, [&](size_t row, const Finding& finding) {
                      keep_deviations(finding, is_thin((*reference_.values)[row]), row, deviations);
                    });
  return deviations;
}

const Cutoffs& CalibratedDetector::default_cutoffs(const Context& context) const {
  return cutoffs_.get([&] {
    if (deviations_.rows() == 0) {
      const std::vector<bool> thin_rows = find_thin_rows();
      deviations_ = detector_->take_deviations(context);
      for (size_t row = 0; row < deviations_.rows(); ++row) {
        if (thin_rows[row]) std::fill_n(deviations_[row], deviations_.columns(), missing_real);
      }
    }
    if (deviations_.rows() == 0) deviations_ = assess_deviations(context);
    Cutoffs cutoffs = column_quantiles(deviations_, default_levels, context);
    deviations_ = Matrix();
    return cutoffs;
  });
}

Cutoffs CalibratedDetector::cutoffs(const Levels& levels, const Context& context) const {
  if (levels == default_levels) return default_cutoffs(context);
  const std::lock_guard<std::mutex> lock(other_cutoffs_mutex_);
  for (const auto& [known, cutoffs] : other_cutoffs_) {
    if (known == levels) return cutoffs;
  }
  const Matrix deviations = assess_deviations(context);
  constexpr size_t most_remembered = 16;
  if (other_cutoffs_.size() == most_remembered) other_cutoffs_.erase(other_cutoffs_.begin());
  return other_cutoffs_.emplace_back(levels, column_quantiles(deviations, levels, context)).second;
}

}  // namespace odx
