#include "search/tile_tree.hpp"

#include <algorithm>
#include <cstring>

namespace odx::search {

void fill_columns(size_t axes, const float* const* rows, size_t count, Column* columns) {
  using Quad = float __attribute__((vector_size(16)));
  for (size_t lane = 0; lane < count; lane += 4) {
    const auto row = [&](size_t i) { return rows[lane + i < count ? lane + i : 0]; };
    const std::array<const float*, 4> four = {row(0), row(1), row(2), row(3)};
    for (size_t j = 0; j < axes; ++j) {
      const Quad cells = {four[0][j], four[1][j], four[2][j], four[3][j]};
      std::memcpy(&columns[j][lane], &cells, sizeof cells);
    }
  }
  for (size_t j = 0; j < axes && count < tile_width; ++j)
    std::fill(columns[j].begin() + count, columns[j].end(), rows[0][j]);
}

TileTree::TileTree(const PointSet& point_set, const Kernels& kernels, const Copies& copies,
                   bool may_rotate, const Context& context)
    : frame_(point_set, kernels, copies.points(), may_rotate) {
  const Positions& points = copies.points();
  const size_t axes = frame_.axes();
  const size_t tiles_a_chunk = 1 + 2048 / axes;
  Array<float> embedded(points.size() * axes);
  parallel_for(context, "indexing", points.size(), tiles_a_chunk * tile_width,
               [&](size_t begin, size_t end, size_t) {
                 frame_.embed(*point_set.rows, &points[begin], end - begin,
                              &embedded[begin * axes]);
               });
  splits_ = split_points(frame_.layout(), embedded.data(), points.size(), context);

  const size_t leaves = splits_.leaves.size();
  boxes_.resize(splits_.nodes.size() * axes);
  leaves_.resize(leaves);
  values_.resize(leaves * axes);
  narrow_values_.resize(leaves * frame_.layout().pairs);
  points_.resize(leaves);
  patients_.resize(copies.has_patients() ? leaves : 0);
  parallel_each(context, "indexing", leaves, tiles_a_chunk,
                [&](size_t leaf, size_t) { fill_leaf(leaf, embedded.data(), kernels, copies); });
  join_boxes();
  if (copies.has_patients()) find_sole_patients();
  narrow_boxes_.resize(splits_.nodes.size() * frame_.layout().pairs);
  parallel_each(context, "indexing", narrow_boxes_.empty() ? 0 : splits_.nodes.size(),
                32 * tiles_a_chunk, [&](size_t node, size_t) { narrow_box(node); });
}

void TileTree::fill_leaf(size_t number, const float* embedded, const Kernels& kernels,
                         const Copies& copies) {
  const Layout& layout = frame_.layout();
  const size_t axes = frame_.axes();
  const Node& own = node(splits_.leaves[number]);
  std::array<const float*, tile_width> rows;
  for (size_t lane = 0; lane < tile_width; ++lane) {
    const size_t place = splits_.order[own.begin + (lane < own.size() ? lane : 0)];
    rows[lane] = embedded + place * axes;
    const uint32_t point = points_[number][lane] = copies.points()[place];
    if (patients_.empty()) continue;
    patients_[number][lane] = copies.has_one_patient(point) ? copies.patient(point) : -1;
  }
  Column* values = &values_[number * axes];
  fill_columns(axes, rows.data(), own.size(), values);
  Extent<float>* extents = &boxes_[splits_.leaves[number] * axes];
  kernels.enclose(values, axes, extents);

  Leaf& leaf = leaves_[number];
  leaf = {values,
          nullptr,
          points_[number].data(),
          patients_.empty() ? nullptr : patients_[number].data(),
          first_lanes(own.size()),
          std::any_of(extents, extents + layout.numeric,
                      [](Extent<float> each) { return each.gap_bar == 0; })};
  Column norms;
  if (layout.pairs > 0 && kernels.size_up(layout, values, norms) == first_lanes(tile_width)) {
    kernels.narrow(layout, values, 1, &narrow_values_[number * layout.pairs]);
    leaf.narrow_values = &narrow_values_[number * layout.pairs];
  }
}

void TileTree::join_boxes() {
  const size_t axes = frame_.axes();
  for (auto number = static_cast<uint32_t>(splits_.nodes.size()); number-- > 0;) {
    if (node(number).is_leaf()) continue;
    const Extent<float>* lower = &boxes_[(number + 1) * axes];
    const Extent<float>* upper = &boxes_[node(number).upper * axes];
    for (size_t j = 0; j < axes; ++j) {
      boxes_[number * axes + j] = {std::min(lower[j].low, upper[j].low),
                                   std::max(lower[j].high, upper[j].high),
                                   std::min(lower[j].gap_bar, upper[j].gap_bar)};
    }
  }
}

void TileTree::find_sole_patients() {
  sole_patients_.resize(splits_.nodes.size());
  for (auto number = static_cast<uint32_t>(splits_.nodes.size()); number-- > 0;) {
    const Node& own = node(number);
    const int32_t first = own.is_leaf() ? patients_[own.leaf][0] : sole_patients_[number + 1];
    const bool is_sole = own.is_leaf() ? all_of(patients_[own.leaf],
                                                [&](int32_t patient) { return patient == first; })
                                       : sole_patients_[own.upper] == first;
    sole_patients_[number] = is_sole ? first : -1;
  }
}

// Clamping brings the box no farther from a query that fits.
void TileTree::narrow_box(size_t node) {
  const Layout& layout = frame_.layout();
  for (const Stage& stage : layout.boxed_stages) {
    const float scale = stage.kind == Stage::Kind::categorical ? 1 : 1 / layout.step;
    const Extent<float>* extents = &boxes_[node * frame_.axes() + stage.first];
    for (size_t j = 0; j < stage.count; j += 2) {
      const auto pair = [&](float Extent<float>::*side, float most) {
        const auto half = [&](size_t axis) -> uint32_t {
          if (axis == stage.count) return 0;
          const float steps = std::clamp(extents[axis].*side * scale, -most, most);
          return static_cast<uint16_t>(static_cast<int32_t>(steps + std::copysign(0.5F, steps)));
        };
        return static_cast<int32_t>(half(j) | half(j + 1) << 16U);
      };
      narrow_boxes_[node * layout.pairs + stage.first_pair + j / 2] = {
          pair(&Extent<float>::low, narrow_radius), pair(&Extent<float>::high, narrow_radius),
          pair(&Extent<float>::gap_bar, INT16_MAX)};
    }
  }
}

uint32_t TileTree::locate(const float* row) const {
  uint32_t number = 0;
  for (const Node* at = &node(0); at->upper != 0; at = &node(number)) {
    const uint32_t above = 0U - static_cast<uint32_t>(at->is_above(row[at->axis]));
    number = (at->upper & above) | ((number + 1) & ~above);  // a branch would miss half the time
  }
  return number;
}

}  // namespace odx::search
