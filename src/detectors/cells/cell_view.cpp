// Fitting and storing the cell view.
#include "detectors/cells/cell_view.hpp"

#include <algorithm>
#include <cmath>

#include "base/columns.hpp"
#include "base/quantiles.hpp"
#include "detectors/cells/blocks.hpp"

namespace odx {
namespace {

constexpr size_t most_components = 6;
// In squared spreads. No relation between columns is trusted to be tighter than this.
constexpr double least_variance = 0.004;

double unsorted_wild_bound(std::vector<double>& z) {
  if (z.empty()) return HUGE_VAL;
  sort_values(z);
  return wild_bound(z);
}

// Many errors of one kind would get a component of their own. So a pilot with one component looks
// for them first, and they are made missing.
void hide_discordant_cells(Matrix& rows, const std::vector<double>& noise, const Context& context) {
  const Mixture pilot = Mixture::fit(rows, noise, 1, context);
  const std::vector<double> stress(rows.columns(), 1);
  Matrix z(rows.rows(), rows.columns());
  parallel_for(context, "mixture", rows.rows(), 1000, [&](size_t begin, size_t end, size_t) {
    std::vector<CellFit> fits(rows.columns());
    CellPredictor predictor;
    for (size_t i = begin; i < end; ++i) {
      predictor.predict(pilot, rows[i], missing_positions(rows[i], rows.columns()), nullptr,
                        stress.data(), fits.data());
      for (size_t j = 0; j < rows.columns(); ++j)
        z[i][j] = is_missing(rows[i][j]) ? missing_real : fits[j].z;
    }
  });
  for_each_column(z, "mixture", context, [&](size_t j, std::vector<double>& observed) {
    const double bound = unsorted_wild_bound(observed);
    for (size_t i = 0; i < rows.rows(); ++i) {
      if (z[i][j] > bound) rows[i][j] = missing_real;
    }
  });
}

}  // namespace

CellView::CellView(const ReferenceRows& reference, const Positions& sample, const Context& context)
    : reference_(reference),
      fitted_(*reference.values,
              {sample.begin(),
               sample.begin() + static_cast<ptrdiff_t>(std::min(sample.size(), sample_size))}) {
  const Matrix rows = reference.values->take(fitted_.rows());
  Positions weighted;
  for (uint32_t j = 0; j < reference.width(); ++j) {
    if (reference.scaling.features[j].weight > 0) weighted.push_back(j);
  }
  const std::vector<Positions> districts = column_districts(rows, weighted);
  fit_blocks(rows, districts, context);
  for (const Positions& district : districts) {
    for (CategoryCell& cell : CategoryCell::fit(reference, rows, district, context)) {
      categories_.push_back(std::move(cell));
    }
  }
  stress_.assign(reference.width(), 1);
  learn_rarities(rows, context);
  count_patients();
  weigh();
}

void CellView::fit_blocks(const Matrix& sample, const std::vector<Positions>& districts,
                          const Context& context) {
  const auto is_numeric = [&](size_t j) { return !reference_.scaling.features[j].categorical; };
  std::vector<CellScale> scales(sample.columns());
  Matrix straight(sample.rows(), sample.columns(), missing_real);
  for_each_column(sample, "straightening", context, [&](size_t j, std::vector<double>& observed) {
    if (!is_numeric(j)) return;
    scales[j] = CellScale(observed);
    for (size_t i = 0; i < sample.rows(); ++i) straight[i][j] = scales[j].apply(sample[i][j]);
  });
  for (const Positions& district : districts) {
    Positions numeric;
    std::copy_if(district.begin(), district.end(), std::back_inserter(numeric), is_numeric);
    for (Positions& features : correlated_blocks(straight, numeric)) {
      blocks_.push_back({features, take(scales, features), {}});
    }
  }

  parallel_for(context, "mixture", blocks_.size(), 1, [&](size_t at, size_t, size_t worker) {
    Block& block = blocks_[at];
    Matrix rows(sample.rows(), block.features.size());
    for (uint32_t i = 0; i < rows.rows(); ++i) {
      for (size_t j = 0; j < rows.columns(); ++j) {
        const double z = straight[i][block.features[j]];
        rows[i][j] = block.scales[j].is_wild(z) ? missing_real : z;
      }
    }
    std::vector<double> noise;
    for (const CellScale& scale : block.scales)
      noise.push_back(scale.rounding_variance() + least_variance);
    // A lone block has all the threads.
    Context own = blocks_.size() == 1 ? context : single_threaded();
    if (worker == 0) own.on_progress = context.on_progress;
    if (rows.columns() > 1) hide_discordant_cells(rows, noise, own);
    block.mixture = Mixture::fit(rows, noise, most_components, own);
  });
}

void CellView::learn_rarities(const Matrix& sample, const Context& context) {
  rarities_.resize(2 * sample.columns());  // Until they are learned, no cell is discordant.
  gross_.assign(sample.columns(), HUGE_VAL);
  Matrix raw(sample.rows(), sample.columns());
  Matrix deviations(sample.rows(), sample.columns());
  std::vector<uint8_t> above(sample.rows() * sample.columns());
  const size_t grain = 1 + 10'000 / sample.columns();
  parallel_for(context, "cells", sample.rows(), grain, [&](size_t begin, size_t end, size_t) {
    Judge judge(*this);
    for (size_t i = begin; i < end; ++i) {
      judge.measure(sample[i], Detail::parts);
      std::copy(judge.raw_.begin(), judge.raw_.end(), raw[i]);
      std::copy(judge.deviation_.begin(), judge.deviation_.end(), deviations[i]);
      std::copy(judge.above_.begin(), judge.above_.end(), &above[i * sample.columns()]);
    }
  });
  for_each_column(deviations, "cells", context, [&](size_t j, std::vector<double>& observed) {
    const bool categorical = reference_.scaling.features[j].is_discrete();
    if (!categorical) gross_[j] = unsorted_wild_bound(observed);
    std::vector<std::pair<double, bool>> cells;
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (is_missing(raw[i][j]) || deviations[i][j] > gross_[j]) continue;
      cells.emplace_back(raw[i][j], above[i * sample.columns() + j] != 0);
    }
    const auto sides = learn_rarity(cells, categorical);
    std::copy(sides.begin(), sides.end(), &rarities_[2 * j]);
  });
}

void CellView::count_patients() {
  PatientRows patients;
  for (const uint32_t row : fitted_.rows()) patients.emplace_back(reference_.unit(row), row);
  std::sort(patients.begin(), patients.end());
  for (size_t j = 0; j < reference_.width(); ++j) {
    // Less the one who may be asked about.
    support_.push_back(std::max(0.0, reference_.patients_with(j, patients) - 1));
  }
}

void CellView::weigh() {
  std::vector<double> weights;
  for (const FeatureScale& scale : reference_.scaling.features) {
    if (scale.weight > 0) weights.push_back(scale.weight);
  }
  const double typical = quantile(weights, 0.5);
  stress_.clear();
  for (const FeatureScale& scale : reference_.scaling.features) {
    stress_.push_back(std::pow(std::min(scale.weight / typical, 1e50), 2));
  }
}

template <class Self, class Archive>
void CellView::fields(Self& self, Archive& archive) {
  archive(self.blocks_, self.categories_, self.rarities_, self.gross_, self.support_);
}

void CellView::save(Writer& writer) const {
  fitted_.save(writer);
  fields(*this, writer);
}

CellView::CellView(Reader& reader, const ReferenceRows& reference)
    : reference_(reference), fitted_(reader, *reference.values) {
  fields(*this, reader);
  reader.require(is_sound());
  weigh();
}

bool CellView::is_sound() const {
  const size_t width = reference_.width();
  bool sound = rarities_.size() == 2 * width && gross_.size() == width && support_.size() == width;
  for (const Block& block : blocks_) {
    sound = sound && !block.features.empty() && block.scales.size() == block.features.size() &&
            block.mixture.pull.rows() == fitted_.rows().size();
    for (const uint32_t j : block.features)
      sound = sound && j < width && !reference_.scaling.features[j].categorical;
    for (const Component& component : block.mixture.components) {
      sound = sound && component.mean.size() == block.features.size();
    }
  }
  for (const CategoryCell& cell : categories_) sound = sound && cell.suits(reference_);
  return sound;
}

}  // namespace odx
