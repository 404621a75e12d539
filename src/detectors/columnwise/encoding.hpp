// A row as the inputs of a network. A number is one input, in spreads from its median. Categories
// have one input each, bar the rarest, which set none.
#pragma once

#include <vector>

#include "detectors/columnwise/margins.hpp"

namespace odx {

class Encoding {
 public:
  // An input goes no further, so that a wild value neither spoils its row's other cells nor pulls
  // the training, and is never reconstructed.
  static constexpr float furthest = 4;

  // Keeps references to the first two.
  Encoding(const ReferenceRows& reference, const Margins& margins, const Positions& features);

  size_t width() const { return feature_of_input_.size(); }
  // For each input.
  const Positions& features() const { return feature_of_input_; }
  // The inputs of a missing cell are 0, which is typical.
  void encode(const double* values, float* inputs) const;
  // Gives the inputs of the missing cells what the network made of them.
  void refill(const double* values, const float* outputs, float* inputs) const;
  // For each feature, how far the outputs are from its cell, in the units of the inputs. A category
  // that only this patient has is further off.
  void compare(const double* values, const float* outputs, int64_t patient, double* errors) const;
  // The value or the code that the outputs stand for; missing if there is none.
  double decode(size_t feature, const float* outputs) const;

 private:
  struct Column {
    uint32_t first = 0;
    uint32_t inputs = 0;  // none for a feature with no weight
    double median = 0;
    double per_spread = 1;
    // Only for categories:
    // As the margins number them, and lastly for an unseen one; `inputs` if it has none.
    Positions input_of_category;
    std::vector<double> codes;   // of those that have an input of their own
    std::vector<double> shares;  // of the rows, by input
  };

  void choose_categories(size_t feature, Column& column) const;
  template <class Use>
  void each_input(size_t feature, double code, const Use& use) const;

  const ReferenceRows& reference_;
  const Margins& margins_;
  std::vector<Column> columns_;
  Positions feature_of_input_;
};

}  // namespace odx
