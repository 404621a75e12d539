#include "detectors/columnwise/training.hpp"

#include <algorithm>
#include <array>

#include "detectors/columnwise/sums.hpp"

namespace odx {

Training::Training(const ReferenceRows& reference, const Encoding& encoding, Positions rows,
                   const std::vector<size_t>& widths)
    : values_(*reference.values),
      encoding_(encoding),
      rows_(std::move(rows)),
      order_(all_positions(rows_.size())),
      inputs_(rows_.size(), encoding.width()),
      network_(Network::untrained(widths)),
      gradient_(widths),
      adamax_(widths),
      pass_(widths, batch_rows) {
  for (size_t i = 0; i < rows_.size(); ++i) {
    encoding.encode(values_[rows_[i]], inputs_[i]);
    has_gaps_.push_back(has_missing(values_[rows_[i]], values_.columns()) ? 1 : 0);
  }
  const double largest = largest_weight(reference.scaling);
  for (const uint32_t j : encoding.features()) {
    const double weight = reference.scaling.features[j].weight / largest;
    weights_.push_back(static_cast<float>(weight * weight));
  }
}

void Training::step(double rate) {
  std::array<uint32_t, batch_rows> batch{};
  const size_t width = encoding_.width();
  for (size_t i = 0; i < batch_rows; ++i) {
    std::swap(order_[next_], order_[next_ + draws_.below(order_.size() - next_)]);
    batch[i] = order_[next_];
    next_ = next_ + 1 == order_.size() ? 0 : next_ + 1;
    std::copy_n(inputs_[batch[i]], width, pass_.input(i));
  }
  pass_.forward(network_, batch_rows);
  for (size_t i = 0; i < batch_rows; ++i) {
    float* outputs = pass_.output(i);
    float* inputs = inputs_[batch[i]];
    // A gap takes on its reconstruction, and so has no error and is a better input next time.
    if (has_gaps_[batch[i]] != 0) encoding_.refill(values_[rows_[batch[i]]], outputs, inputs);
    // Huber's loss, under which an error among the training rows pulls no harder for being large.
    for (size_t k = 0; k < width; ++k)
      outputs[k] = weights_[k] * std::min(std::max(outputs[k] - inputs[k], -1.0F), 1.0F);
  }
  pass_.backward(network_, batch_rows, gradient_);
  adamax_.step(gradient_, rate, network_);
}

}  // namespace odx
