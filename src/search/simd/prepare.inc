// Turns rows into what the filter reads.

template <size_t rows_together>
ODX_INLINE void rotate_rows(const float* matrix, size_t size, float* rows, size_t stride) {
  std::array<std::array<float, most_rotated>, rows_together> rotated;
  for (size_t out = 0; out < size; out += float_lanes) {
    std::array<Floats, rows_together> sums;
    ODX_UNROLL
    for (size_t i = 0; i < rows_together; ++i) sums[i] = Floats{};
    for (size_t in = 0; in < size; ++in) {
      const auto weights = load<Floats>(matrix + in * most_rotated + out);
      ODX_UNROLL
      for (size_t i = 0; i < rows_together; ++i) {
        sums[i] = fused(splat(rows[i * stride + in]), weights, sums[i]);
      }
    }
    ODX_UNROLL
    for (size_t i = 0; i < rows_together; ++i) store(&rotated[i][out], sums[i]);
  }
  for (size_t i = 0; i < rows_together; ++i) {
    std::memcpy(rows + i * stride, rotated[i].data(), size * sizeof(float));
  }
}

void rotate(const float* matrix, size_t size, float* rows, size_t count, size_t stride) {
  constexpr size_t together = 8;
  size_t row = 0;
  for (; row + together <= count; row += together) {
    rotate_rows<together>(matrix, size, rows + row * stride, stride);
  }
  for (; row < count; ++row) rotate_rows<1>(matrix, size, rows + row * stride, stride);
}

void enclose(const Column* values, size_t axes, Extent<float>* box) {
  for (size_t j = 0; j < axes; ++j) {
    Floats low = splat(infinity);
    Floats high = -low;
    unsigned observed = all_float_lanes;
    ODX_UNROLL
    for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
      const auto cells = load<Floats>(&values[j][lane]);
      low = lesser(cells, low);
      high = greater(cells, high);
      observed &= lanes_at_most(cells, cells);
    }
    box[j] = {least_lane(low), -least_lane(-high), observed == all_float_lanes ? infinity : 0};
  }
}

Lanes size_up(const Layout& layout, const Column* values, Column& norms) {
  const bool squared = layout.metric == Metric::euclidean;
  const float radius = narrow_radius * layout.step;
  constexpr size_t together = 4;  // vectors, whose sums do not wait for each other
  Lanes fitting = 0;
  for (size_t first = 0; first < tile_width; first += together * float_lanes) {
    std::array<Floats, together> sums{};
    // Squared, with a gap at its farthest and every category a mismatch.
    std::array<Floats, together> lengths{};
    for (size_t j = 0; j < layout.numeric; ++j) {
      const Floats farthest_gap = splat(std::abs(layout.axes[j].fill) + layout.axes[j].gap);
      ODX_UNROLL
      for (size_t v = 0; v < together; ++v) {
        const Floats size = magnitude(load<Floats>(&values[j][first + v * float_lanes]));
        const Floats observed = or_else(size, Floats{});
        sums[v] += squared ? observed * observed : observed;
        const Floats most = or_else(size, farthest_gap);
        lengths[v] = fused(most, most, lengths[v]);
      }
    }
    ODX_UNROLL
    for (size_t v = 0; v < together; ++v) {
      const size_t lane = first + v * float_lanes;
      Floats length = lengths[v];
      for (size_t j = layout.numeric; j < layout.axes.size(); ++j) {
        length += layout.axes[j].gap * layout.axes[j].gap;
        length =
            magnitude(load<Floats>(&values[j][lane])) > narrow_radius ? splat(infinity) : length;
      }
      store(&norms[lane], squared ? root(sums[v]) : sums[v]);
      fitting |= Lanes{lanes_at_most(length, splat(radius * radius))} << lane;
    }
  }
  return fitting;
}

void find_fallbacks(const Layout& layout, const Column* values, Column* fallbacks) {
  for (size_t j = 0; j < layout.axes.size(); ++j) {
    const FilterAxis axis = layout.axes[j];
    for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
      const Floats off = load<Floats>(&values[j][lane]) - axis.fill;
      const Floats fallback =
          j < layout.numeric ? root(off * off + axis.gap * axis.gap) : off * 0 + axis.gap;
      store(&fallbacks[j][lane], or_else(fallback, Floats{}));
    }
  }
}

// The nearest whole number, in the low 16 bits; adding 1.5 * 2^23 leaves it there.
ODX_INLINE Words low_half(const float* values, float scale) {
  const Floats scaled = or_else(load<Floats>(values) * scale, splat(float{narrow_missing}));
  return as<Words>(scaled + 0x1.8p23F) & 0xFFFFU;
}

void narrow(const Layout& layout, const Column* values, float code_scale, PairColumn* pairs) {
  for (const Stage& stage : layout.stages) {
    const float scale = stage.kind == Stage::Kind::categorical ? code_scale : 1 / layout.step;
    const Column* from = values + stage.first;
    for (size_t j = 0; j < stage.count; j += 2) {
      for (size_t lane = 0; lane < tile_width; lane += float_lanes) {
        Words pair = low_half(&from[j][lane], scale);
        if (j + 1 < stage.count) pair |= low_half(&from[j + 1][lane], scale) << 16U;
        store(&pairs[stage.first_pair + j / 2][lane], pair);
      }
    }
  }
}
