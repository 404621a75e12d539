#include "detectors/columnwise/network.hpp"

#include <cmath>

#include "detectors/columnwise/draws.hpp"

namespace odx {
namespace {

// No training gets near it, and below it no sum overflows.
constexpr float largest_network_weight = 1e12F;

// A matrix of which each cell is taken alone, and so may be read transposed.
struct Factors {
  const float* cells;
  size_t row_stride;
  size_t column_stride;
};

template <size_t lanes>
struct LayerKernels {
  using Vector = typename FloatLanes<lanes>::Vector;

  ODX_LANEWISE static Vector& at(float* cells) { return *reinterpret_cast<Vector*>(cells); }
  ODX_LANEWISE static const Vector& at(const float* cells) {
    return *reinterpret_cast<const Vector*>(cells);
  }

  template <size_t rows, size_t vectors>
  ODX_LANEWISE static void multiply_block(const Factors& left, size_t row, const FloatRows& right,
                                          size_t column, size_t depth, const float* start,
                                          float* to) {
    Vector sums[rows * vectors];
#pragma GCC unroll 8
    for (size_t i = 0; i < rows * vectors; ++i)
      sums[i] = start != nullptr ? at(start + column + i % vectors * lanes) : Vector{};
    const size_t stride = right.stride();
    const float* factors = left.cells + row * left.row_stride;
    const float* terms = right[0] + column;
    for (size_t k = 0; k < depth; ++k, factors += left.column_stride, terms += stride) {
#pragma GCC unroll 8
      for (size_t i = 0; i < rows * vectors; ++i)
        sums[i] += factors[i / vectors * left.row_stride] * at(terms + i % vectors * lanes);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows * vectors; ++i)
      at(to + (row + i / vectors) * stride + column + i % vectors * lanes) = sums[i];
  }

  // Each of the `rows` of `to` becomes `start`, or 0, plus that row of `left` times `right`, of
  // which `columns` count.
  ODX_LANEWISE static void multiply(const Factors& left, size_t rows, const FloatRows& right,
                                    size_t depth, size_t columns, const float* start, float* to) {
    size_t row = 0;
    for (; row + 4 <= rows; row += 4) {
      size_t column = 0;
      for (; column + lanes < columns; column += 2 * lanes)
        multiply_block<4, 2>(left, row, right, column, depth, start, to);
      if (column < columns) multiply_block<4, 1>(left, row, right, column, depth, start, to);
    }
    for (; row < rows; ++row) {
      for (size_t column = 0; column < columns; column += lanes)
        multiply_block<1, 1>(left, row, right, column, depth, start, to);
    }
  }

  // Takes the function and its slope from one division.
  ODX_LANEWISE static void activate(float* units, float* slopes, size_t count) {
    const Vector end = Vector{} + 3;
    for (size_t i = 0; i < count; i += lanes) {
      Vector x = at(units + i);
      x = x < end ? x : end;
      x = x > -end ? x : -end;
      const Vector square = x * x;
      const Vector inverse = 1 / (27 + 9 * square);
      const Vector root = (27 - 3 * square) * inverse;
      at(units + i) = x * (27 + square) * inverse;
      at(slopes + i) = root * root;
    }
  }

  ODX_LANEWISE static void scale(float* cells, const float* factors, size_t count) {
    for (size_t i = 0; i < count; i += lanes) at(cells + i) *= at(factors + i);
  }

  ODX_LANEWISE static void descend(const float* slopes, float* means, float* peaks, float rate,
                                   float* weights, size_t count) {
    for (size_t i = 0; i < count; i += lanes) {
      const Vector slope = at(slopes + i);
      const Vector size = slope > -slope ? slope : -slope;
      const Vector faded = 0.999F * at(peaks + i);
      at(peaks + i) = size > faded ? size : faded;
      at(means + i) = 0.9F * at(means + i) + 0.1F * slope;
      at(weights + i) -= rate * at(means + i) / (at(peaks + i) + 1e-8F);
    }
  }
};

// Calls use(layer, the unit that feeds it, the unit that is fed), in the stored order.
template <class Use>
void for_each_weight(const std::vector<size_t>& widths, const Use& use) {
  for (size_t layer = 0; layer + 1 < widths.size(); ++layer) {
    for (size_t from = 0; from <= widths[layer]; ++from) {
      for (size_t to = 0; to < widths[layer + 1]; ++to) use(layer, from, to);
    }
  }
}

}  // namespace

Network::Network(std::vector<size_t> layer_widths) : widths(std::move(layer_widths)) {
  for (size_t i = 0; i + 1 < widths.size(); ++i) layers.emplace_back(widths[i] + 1, widths[i + 1]);
}

Network Network::untrained(std::vector<size_t> widths) {
  Network network(std::move(widths));
  const std::vector<size_t>& units = network.widths;
  Draws draws(0);
  for_each_weight(units, [&](size_t layer, size_t from, size_t to) {
    if (from == units[layer]) return;
    const double reach = std::sqrt(6 / static_cast<double>(units[layer] + units[layer + 1]));
    network.layers[layer][from][to] = static_cast<float>(reach * (2 * draws.share() - 1));
  });
  return network;
}

size_t Network::weight_count(const std::vector<size_t>& widths) {
  size_t count = 0;
  for (size_t i = 0; i + 1 < widths.size(); ++i) count += (widths[i] + 1) * widths[i + 1];
  return count;
}

void Network::save(Writer& writer) const {
  std::vector<float> weights;
  weights.reserve(weight_count(widths));
  for_each_weight(widths, [&](size_t layer, size_t from, size_t to) {
    weights.push_back(layers[layer][from][to]);
  });
  writer(weights);
}

Network Network::load(Reader& reader, std::vector<size_t> widths) {
  std::vector<float> weights;
  reader(weights);
  reader.require(weights.size() == weight_count(widths) && all_of(weights, [](float weight) {
                   return std::abs(weight) <= largest_network_weight;
                 }));
  Network network(std::move(widths));
  const float* next = weights.data();
  for_each_weight(network.widths, [&](size_t layer, size_t from, size_t to) {
    network.layers[layer][from][to] = *next++;
  });
  return network;
}

NetworkPass::NetworkPass(const std::vector<size_t>& widths, size_t most_rows) {
  for (const size_t width : widths) units_.emplace_back(most_rows, width);
  for (size_t i = 1; i + 1 < widths.size(); ++i) slopes_.emplace_back(most_rows, widths[i]);
}

void NetworkPass::forward(const Network& network, size_t rows) {
  with_float_lanes<LayerKernels>([&](auto kernels) {
    for (size_t i = 0; i < network.layers.size(); ++i) {
      const FloatRows& layer = network.layers[i];
      const size_t inputs = network.widths[i];
      kernels.multiply({units_[i][0], units_[i].stride(), 1}, rows, layer, inputs,
                       network.widths[i + 1], layer[inputs], units_[i + 1][0]);
      if (i < slopes_.size())
        kernels.activate(units_[i + 1][0], slopes_[i][0], rows * layer.stride());
    }
  });
}

void NetworkPass::backward(const Network& network, size_t rows, Network& gradient) {
  const std::vector<size_t>& widths = network.widths;
  for (size_t i = 1; i < network.layers.size(); ++i) {
    if (transposed_.size() < i) transposed_.emplace_back(widths[i + 1], widths[i]);
    const FloatRows& layer = network.layers[i];
    for (size_t to = 0; to < widths[i + 1]; ++to) {
      float* row = transposed_[i - 1][to];
      for (size_t from = 0; from < widths[i]; ++from) row[from] = layer[from][to];
    }
  }
  // Each layer's units give way to the slopes of the loss, once the weights after them have theirs.
  with_float_lanes<LayerKernels>([&](auto kernels) {
    const float one = 1;
    for (size_t i = network.layers.size(); i-- > 0;) {
      const FloatRows& errors = units_[i + 1];
      kernels.multiply({units_[i][0], 1, units_[i].stride()}, widths[i], errors, rows,
                       widths[i + 1], nullptr, gradient.layers[i][0]);
      kernels.multiply({&one, 0, 0}, 1, errors, rows, widths[i + 1], nullptr,
                       gradient.layers[i][widths[i]]);
      if (i == 0) break;
      kernels.multiply({errors[0], errors.stride(), 1}, rows, transposed_[i - 1], widths[i + 1],
                       widths[i], nullptr, units_[i][0]);
      kernels.scale(units_[i][0], slopes_[i - 1][0], rows * units_[i].stride());
    }
  });
}

void Adamax::step(const Network& gradient, double rate, Network& network) {
  unfilled_ = unfilled_ > 1e-20 ? 0.9 * unfilled_ : 0;
  const auto size = static_cast<float>(rate / (1 - unfilled_));
  with_float_lanes<LayerKernels>([&](auto kernels) {
    for (size_t i = 0; i < network.layers.size(); ++i) {
      kernels.descend(gradient.layers[i][0], means_.layers[i][0], peaks_.layers[i][0], size,
                      network.layers[i][0], network.layers[i].size());
    }
  });
}

}  // namespace odx
