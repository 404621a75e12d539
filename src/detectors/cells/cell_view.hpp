// Compares each cell with what the row's other cells predict for it: the view that gmm and auto
// share. docs/methods.md has the formulas.
#pragma once

#include <array>
#include <vector>

#include "calibration/calibration.hpp"
#include "dataset/sample.hpp"
#include "detectors/cells/category_cell.hpp"
#include "detectors/cells/cell_scale.hpp"
#include "detectors/cells/mixture.hpp"
#include "detectors/cells/rarity.hpp"
#include "detectors/detector.hpp"
#include "format/archive.hpp"

namespace odx {

class CellView {
 public:
  // One worker's scratch space.
  class Judge;

  static constexpr size_t sample_size = 6000;

  // `sample` is a canonical sample of the reference rows.
  CellView(const ReferenceRows& reference, const Positions& sample, const Context& context);
  CellView(Reader& reader, const ReferenceRows& reference);
  void save(Writer& writer) const;

 private:
  struct Block {
    Positions features;
    std::vector<CellScale> scales;
    Mixture mixture;

    template <class Self, class Archive>
    static void fields(Self& self, Archive& archive) {
      archive(self.features, self.scales, self.mixture);
    }
  };

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive);
  bool is_sound() const;
  void fit_blocks(const Matrix& sample, const std::vector<Positions>& districts,
                  const Context& context);
  void learn_rarities(const Matrix& sample, const Context& context);
  void count_patients();
  void weigh();

  const ReferenceRows& reference_;
  SampleFinder fitted_;  // the rows that the mixtures were fitted on
  std::vector<Block> blocks_;
  std::vector<CategoryCell> categories_;
  std::vector<Rarity> rarities_;  // by feature: below, then above
  std::vector<double> gross_;     // by feature: the deviation past which a cell is gross
  std::vector<double> support_;   // by feature: the patients of the sample who have it
  std::vector<double> stress_;    // by feature: its squared weight, relative to the others'
};

class alignas(64) CellView::Judge {
 public:
  explicit Judge(const CellView& view);
  // `row` is in the user's units.
  const Finding& find(const double* row, Detail detail);
  // Of the row last given.
  bool has_gross_cell() const;

 private:
  friend class CellView;
  // Fills the evidence of each cell before its column's offset, and its side.
  void measure(const double* row, Detail detail);
  void measure_block(const Block& block, const double* row, const double* pull, Detail detail);
  void measure_category(const CategoryCell& cell, double chance, const double* row, Detail detail);
  double evidence(size_t feature) const {
    return view_.rarities_[2 * feature + above_[feature]].excess(raw_[feature], is_fitted_);
  }

  const CellView& view_;
  CellPredictor predictor_;
  Finding finding_;
  bool is_fitted_ = false;
  std::vector<double> raw_, contribution_, deviation_, expected_, support_;
  std::vector<uint8_t> above_;
  std::vector<double> z_, stress_;
  std::vector<CellFit> fits_;
  Positions hidden_;
};

}  // namespace odx
