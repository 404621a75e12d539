// An autoencoder: a network learns to pass rows through a narrow layer, and a row scores the
// distance from its reconstruction. A column's part is its own error (Krenmayr and Goldstein,
// 2023).
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "dataset/sample.hpp"
#include "detectors/columnwise/sums.hpp"
#include "detectors/columnwise/training.hpp"
#include "detectors/detector.hpp"

namespace odx {
namespace {

constexpr size_t batch_rows = Training::batch_rows;

struct NetworkPlan {
  std::vector<size_t> hidden;  // empty if the columns decide
  std::optional<size_t> epochs;
  size_t sample_size = 0;
  double learning_rate = 0;
};

class Autoencoder : public Detector {
 public:
  Autoencoder(const ReferenceRows& reference, const NetworkPlan& plan, const Context& context)
      : reference_(reference), margins_(reference, context) {
    const PatientSample sample = PatientSample::draw(reference, plan.sample_size, context);
    columns_ = order_by_values(reference, sample.rows);
    encoding_.emplace(reference, margins_, columns_);
    hidden_ = plan.hidden;
    if (hidden_.empty()) hidden_ = {32, std::clamp<size_t>(columns_.size() / 2, 1, 8), 32};
    if (const size_t count = Network::weight_count(widths()); count > limits::network_weights) {
      fail(Fault::limit, "the network would have ", count, " weights, past the limit of ",
           limits::network_weights, R"(; give fewer "features" or narrower "hidden" layers)");
    }
    folds_ = sample.fold_of_row;
    train(sample, plan, context);
    index_patients();
    learn_stretch(sample.rows, context);
  }

  Autoencoder(Reader& reader, const ReferenceRows& reference)
      : reference_(reference), margins_(reference, single_threaded()) {
    reader(columns_, hidden_, folds_, stretch_, precisions_);
    reader.require(
        are_weighted_features(columns_, reference.scaling) && !hidden_.empty() &&
        hidden_.size() <= limits::hidden_layers &&
        all_of(hidden_, [](size_t units) { return units > 0 && units <= limits::hidden_units; }) &&
        folds_.size() == reference.size() && stretch_.suits(reference.width()) &&
        !precisions_.empty() && precisions_.size() <= fold_count);
    for (const std::vector<double>& precisions : precisions_) {
      reader.require(precisions.size() == reference.width() &&
                     all_of(precisions, [](double one) { return one > 0 && one <= 1e3; }));
    }
    encoding_.emplace(reference, margins_, columns_);
    while (networks_.size() < precisions_.size())
      networks_.push_back(Network::load(reader, widths()));
    index_patients();
  }

  void save(Writer& writer) const override {
    writer(columns_, hidden_, folds_, stretch_, precisions_);
    for (const Network& network : networks_) network.save(writer);
  }

  void assess_training(const Context& context, const Receive& receive) {
    std::vector<double> scores(reference_.size(), missing_real);
    assess(Queries::of_training(reference_, all_positions(reference_.size())), Detail::parts,
           context, [&](size_t row, const Finding& finding) {
             if (is_held_out(row)) scores[row] = finding.score;
             receive(row, finding);
           });
    const ScoreShape shape = shape_of(filtered(scores, std::not_fn(is_missing)));
    held_out_ = calibrate_held_out(reference_, std::move(scores), shape);
  }

  void assess(const Queries& queries, Detail detail, const Context& context,
              const Receive& receive) const override {
    const double* support = detail == Detail::expectations ? margins_.support().data() : nullptr;
    reconstruct(queries, context, [&](size_t row, const Reconstruction& made, Workspace& space) {
      Finding finding = find(made, space.figures);
      if (detail == Detail::expectations) {
        finding.expected = expect(made, space);
        finding.support = support;
      }
      receive(row, finding);
    });
  }

  Calibration calibrate(std::vector<double>&& scores) const override {
    if (held_out_) return *held_out_;
    const ScoreShape shape = shape_of(scores);
    return {std::move(scores), shape};
  }

 private:
  struct Reconstruction {
    const double* values;
    int64_t patient;
    size_t network;
    const float* outputs;
  };
  struct Workspace {
    NetworkPass batch;
    NetworkPass single;
    Matrix figures;  // the errors, their squares, the contributions, the expected values and a row
  };

  std::vector<size_t> widths() const {
    std::vector<size_t> all{encoding_->width()};
    all.insert(all.end(), hidden_.begin(), hidden_.end());
    all.push_back(encoding_->width());
    return all;
  }

  // A flag or a category that the network did not expect is off by about 2, and any column by that
  // many of its usual errors.
  ScoreShape shape_of(std::vector<double> scores) const {
    double step = 0;
    for (const uint32_t j : columns_) {
      const FeatureScale& scale = reference_.scaling.features[j];
      step = std::max(step, scale.weight * (scale.is_discrete() ? precisions_.front()[j] : 1));
    }
    return distance_shape(std::move(scores), 2.5 * step);
  }

  // Each network leaves out one fold of the patients, and judges those. Where one fold has patients
  // enough to calibrate on, one network does for all.
  void train(const PatientSample& sample, const NetworkPlan& plan, const Context& context) {
    constexpr double enough_patients = 800;
    const size_t count = sample.patients >= fold_count * enough_patients
                             ? 1
                             : std::min(fold_count, static_cast<size_t>(sample.patients));
    std::vector<Training> trainings;
    trainings.reserve(count);
    for (size_t fold = 0; fold < count; ++fold) {
      const Positions others = positions_where(sample.rows.size(), [&](uint32_t i) {
        return sample.folds[i] != fold || sample.patients < 2;
      });
      trainings.emplace_back(reference_, *encoding_, take(sample.rows, others), widths());
    }
    const size_t rows = sample.rows.size() - sample.rows.size() / fold_count;
    const size_t epochs = plan.epochs.value_or(std::clamp<size_t>(32'000 / rows, 5, 100));
    const size_t steps = (epochs * rows + batch_rows - 1) / batch_rows;
    // In rounds of some milliseconds, between which the call can be cancelled.
    const size_t round = 1 + 1'000'000 / Network::weight_count(widths());
    const Context quiet{{}, nullptr, 0, context.threads};
    for (size_t first = 0; first < steps; first += round) {
      context.progress("training", static_cast<double>(first) / static_cast<double>(steps));
      parallel_each(quiet, "training", count, 1, [&](size_t fold, size_t) {
        for (size_t step = first; step < std::min(first + round, steps); ++step) {
          const double left = static_cast<double>(steps - step) / static_cast<double>(steps);
          trainings[fold].step(plan.learning_rate * left);
        }
      });
    }
    for (Training& training : trainings) {
      networks_.push_back(training.finish());
      precisions_.push_back(find_precisions(networks_.back(), training.rows()));
    }
  }

  // A column that follows from the others shows a fault in an error that would be nothing in one
  // that does not, so each error counts in units of its column's usual one.
  std::vector<double> find_precisions(const Network& network, const Positions& rows) const {
    const size_t width = reference_.width();
    const size_t count = std::min(rows.size(), GapStretch::enough_rows);
    constexpr double most_counted = 3;  // so that wild values do not set the standard
    constexpr double least_usual =
        0.1;  // below which an error is the network's more than the row's
    NetworkPass pass(network.widths, batch_rows);
    // Each column begins with one error of 1, which is all that one without values has.
    std::vector<double> squares(width, 1);
    std::vector<double> cells(width, 1);
    std::vector<double> errors(width);
    for (size_t first = 0; first < count; first += batch_rows) {
      const size_t size = std::min(batch_rows, count - first);
      std::array<const double*, batch_rows> batch{};
      for (size_t i = 0; i < size; ++i) batch[i] = (*reference_.values)[rows[first + i]];
      pass_through(network, batch.data(), size, pass);
      for (size_t i = 0; i < size; ++i) {
        encoding_->compare(batch[i], pass.output(i), no_patient, errors.data());
        for (size_t j = 0; j < width; ++j) {
          if (is_missing(errors[j])) continue;
          squares[j] += std::min(errors[j] * errors[j], most_counted * most_counted);
          ++cells[j];
        }
      }
    }
    for (size_t j = 0; j < width; ++j)
      squares[j] = 1 / std::max(std::sqrt(squares[j] / cells[j]), least_usual);
    return squares;
  }

  bool is_held_out(size_t row) const {
    return folds_[row] < networks_.size() || folds_[row] == fold_count;
  }

  void index_patients() {
    for (size_t row = 0; row < reference_.patients.size(); ++row) {
      if (reference_.patients[row] >= 0 && folds_[row] > 0 && folds_[row] < networks_.size())
        patient_folds_.emplace_back(reference_.patients[row], folds_[row]);
    }
    std::sort(patient_folds_.begin(), patient_folds_.end());
  }

  // The first network judges every patient whom no other left out.
  size_t network_for(const Exclusion& exclusion) const {
    if (exclusion.row >= 0)
      return folds_[exclusion.row] < networks_.size() ? folds_[exclusion.row] : 0;
    const auto found = std::lower_bound(patient_folds_.begin(), patient_folds_.end(),
                                        std::pair(exclusion.patient, uint8_t{0}));
    return found != patient_folds_.end() && found->first == exclusion.patient ? found->second : 0;
  }

  // A gap begins as a typical value, and is given its reconstruction some times over. That changes
  // nothing for a complete row.
  void pass_through(const Network& network, const double* const* rows, size_t count,
                    NetworkPass& pass) const {
    bool has_gaps = false;
    for (size_t i = 0; i < count; ++i) {
      encoding_->encode(rows[i], pass.input(i));
      has_gaps = has_gaps || has_missing(rows[i], reference_.width());
    }
    pass.forward(network, count);
    constexpr size_t refills = 8;
    for (size_t round = 0; has_gaps && round < refills; ++round) {
      for (size_t i = 0; i < count; ++i) encoding_->refill(rows[i], pass.output(i), pass.input(i));
      pass.forward(network, count);
    }
  }

  // Calls use(row, its reconstruction, a workspace).
  template <class Use>
  void reconstruct(const Queries& queries, const Context& context, const Use& use) const {
    const Matrix& values = *queries.values;
    const std::vector<size_t> units = widths();
    const size_t grain = batch_rows * (1 + 100'000 / Network::weight_count(units));
    parallel_for(context, "scoring", values.rows(), grain, [&](size_t begin, size_t end, size_t) {
      Workspace space{
          {units, std::min(batch_rows, end - begin)}, {units, 1}, {5, values.columns()}};
      // The rows with gaps take longer, and so go through together.
      std::array<Positions, 2 * fold_count> alike;
      for (size_t row = begin; row < end; ++row) {
        const size_t gaps = has_missing(values[row], values.columns()) ? 1 : 0;
        alike[2 * network_for(queries.exclusions[row]) + gaps].push_back(
            static_cast<uint32_t>(row));
      }
      for (size_t kind = 0; kind < alike.size(); ++kind) {
        for (size_t first = 0; first < alike[kind].size(); first += batch_rows) {
          const uint32_t* rows = &alike[kind][first];
          const size_t count = std::min(batch_rows, alike[kind].size() - first);
          std::array<const double*, batch_rows> cells{};
          for (size_t i = 0; i < count; ++i) cells[i] = values[rows[i]];
          pass_through(networks_[kind / 2], cells.data(), count, space.batch);
          for (size_t i = 0; i < count; ++i) {
            const int64_t patient = margins_.patient_of(queries.exclusions[rows[i]]);
            use(rows[i], Reconstruction{cells[i], patient, kind / 2, space.batch.output(i)}, space);
          }
        }
      }
    });
  }

  // Leaves the errors and their squares in `figures`.
  double squared_error(const Reconstruction& made, Matrix& figures) const {
    encoding_->compare(made.values, made.outputs, made.patient, figures[0]);
    double sum = 0;
    for (size_t j = 0; j < figures.columns(); ++j) {
      constexpr double largest = 1e60;  // so that the variance of the squares is finite
      const double error = std::min(figures[0][j], largest) * precisions_[made.network][j];
      figures[0][j] = std::min(error * reference_.scaling.features[j].weight, largest);
      const double square = figures[1][j] = figures[0][j] * figures[0][j];
      sum += is_missing(square) ? 0 : square;
    }
    return sum;
  }

  Finding find(const Reconstruction& made, Matrix& figures) const {
    const double sum = squared_error(made, figures);
    const double score = std::sqrt(std::max(sum, stretch_.whole(sum, made.values)));
    share_out(score, figures[1], made.values, reference_.scaling, figures[2]);
    return {score, std::sqrt(sum), figures[2], figures[0]};
  }

  // A wrong value draws its own reconstruction along, so the cell with the largest error is
  // reconstructed again from the others alone.
  const double* expect(const Reconstruction& made, Workspace& space) const {
    const size_t width = reference_.width();
    double* expected = space.figures[3];
    for (size_t j = 0; j < width; ++j) expected[j] = encoding_->decode(j, made.outputs);
    const double* parts = space.figures[2];
    const auto worst = static_cast<size_t>(std::max_element(parts, parts + width) - parts);
    double* others = space.figures[4];
    std::copy_n(made.values, width, others);
    others[worst] = missing_real;
    pass_through(networks_[made.network], &others, 1, space.single);
    expected[worst] = encoding_->decode(worst, space.single.output(0));
    return expected;
  }

  void learn_stretch(const Positions& sample, const Context& context) {
    Positions rows = filtered(sample, [&](uint32_t row) { return is_held_out(row); });
    rows.resize(std::min(rows.size(), GapStretch::enough_rows));
    const Queries queries = Queries::of_training(reference_, rows);
    Matrix squares(reference_.width(), rows.size());
    reconstruct(queries, context, [&](size_t row, const Reconstruction& made, Workspace& space) {
      squared_error(made, space.figures);
      for (size_t j = 0; j < squares.rows(); ++j) squares[j][row] = space.figures[1][j];
    });
    stretch_ = GapStretch(squares, context);
  }

  const ReferenceRows& reference_;
  Margins margins_;
  Positions columns_;  // the features, in the order of the inputs
  std::optional<Encoding> encoding_;
  std::vector<size_t> hidden_;
  std::vector<Network> networks_;
  std::vector<std::vector<double>> precisions_;  // by network and feature: 1 / the usual error
  std::vector<uint8_t> folds_;                   // by row, as in PatientSample
  std::vector<std::pair<int32_t, uint8_t>> patient_folds_;
  GapStretch stretch_;
  std::optional<Calibration> held_out_;  // only after a fit
};

std::vector<size_t> read_hidden_layers(Options& options) {
  const auto given = options.integers("hidden");
  if (!given) return {};
  if (given->empty() || any_of(*given, [](int64_t units) { return units < 1; })) {
    fail(Fault::option, R"(the option "hidden" must give the units of each hidden layer, such as )",
         options.host().value("[16, 4, 16]"));
  }
  std::vector<size_t> hidden(given->begin(), given->end());
  if (hidden.size() > limits::hidden_layers ||
      any_of(hidden, [](size_t units) { return units > limits::hidden_units; })) {
    fail(Fault::limit, R"("hidden" is past the limit of )", limits::hidden_layers, " layers of ",
         limits::hidden_units, " units");
  }
  return hidden;
}

Fitter configure_autoencoder(Options& options, bool /*classifier_takes_k*/) {
  NetworkPlan plan;
  plan.hidden = read_hidden_layers(options);
  plan.epochs = options.count("epochs", limits::epochs);
  plan.sample_size = read_sample_size(options, 8000);
  plan.learning_rate = options.number("learning_rate", open_share).value();
  return [=](const ReferenceRows& reference, const Context& context, const Receive& receive) {
    auto autoencoder = std::make_unique<Autoencoder>(reference, plan, context);
    autoencoder->assess_training(context, receive);
    return autoencoder;
  };
}

std::unique_ptr<Detector> load_autoencoder(Reader& reader, const ReferenceRows& reference) {
  return std::make_unique<Autoencoder>(reader, reference);
}

}  // namespace

extern const Method autoencoder_method{"autoencoder", false, true, configure_autoencoder,
                                       load_autoencoder};

}  // namespace odx
