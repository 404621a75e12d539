// A small network of dense layers in single precision, with what training it needs. Vectors run
// along a layer's units and no sum runs across one, so a row's result has the same bits in any
// batch and with any instruction set.
#pragma once

#include <vector>

#include "detectors/columnwise/float_lanes.hpp"
#include "format/archive.hpp"

namespace odx {

// The last layer is linear. The others apply x (27 + x^2) / (27 + 9 x^2), which is within 0.024 of
// tanh and reaches 1 at 3.
struct Network {
  std::vector<size_t> widths;  // of the input, each hidden layer and the output
  // Each has a row for each unit that feeds it, and then one of biases.
  std::vector<FloatRows> layers;

  // With every weight 0.
  explicit Network(std::vector<size_t> layer_widths);
  // With the weights that training begins from (Glorot and Bengio, 2010).
  static Network untrained(std::vector<size_t> widths);
  static size_t weight_count(const std::vector<size_t>& widths);

  void save(Writer& writer) const;
  static Network load(Reader& reader, std::vector<size_t> widths);
};

// Some rows on their way through a network of these widths.
class NetworkPass {
 public:
  NetworkPass(const std::vector<size_t>& widths, size_t most_rows);

  float* input(size_t row) { return units_.front()[row]; }
  float* output(size_t row) { return units_.back()[row]; }
  void forward(const Network& network, size_t rows);
  // After `forward`, with each output replaced by the slope of the loss in it: gives the slope of
  // the loss in each weight.
  void backward(const Network& network, size_t rows, Network& gradient);

 private:
  std::vector<FloatRows> units_;
  std::vector<FloatRows> slopes_;      // of each hidden layer's activation
  std::vector<FloatRows> transposed_;  // the weights that follow each hidden layer
};

// Adam with the largest recent slope in place of their root mean square (Kingma and Ba, 2015).
class Adamax {
 public:
  explicit Adamax(const std::vector<size_t>& widths) : means_(widths), peaks_(widths) {}
  void step(const Network& gradient, double rate, Network& network);

 private:
  Network means_;
  Network peaks_;
  double unfilled_ = 1;  // the share of the means that is still their initial 0
};

}  // namespace odx
