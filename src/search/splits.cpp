#include "search/splits.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace odx::search {
namespace {

// A larger node is cut where one pass puts it, since that wastes little of its many tiles.
constexpr size_t largest_filled = 16 * tile_width;
constexpr size_t smallest_tied_leaf = 24;
// Each side of a cut keeps about one part in so many, which bounds the depth.
constexpr size_t most_lopsided = 64;

// A point's number under its coordinate, so that entries are distinct and sort by the coordinate.
using Entry = uint64_t;
constexpr Entry number_bits = UINT32_MAX;

Entry entry_of(float value, Entry number) {
  uint32_t bits = 0;
  value += 0.0F;
  std::memcpy(&bits, &value, sizeof bits);
  bits ^= (0U - (bits >> 31U)) | 0x80000000U;
  return Entry{bits} << 32U | number;
}

float value_of(Entry entry) {
  auto bits = static_cast<uint32_t>(entry >> 32U);
  bits ^= ((bits >> 31U) - 1U) | 0x80000000U;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// Has no branch on the entries, which a processor could not predict.
Entry* partition_below(Entry* first, const Entry* last, Entry bar) {
  Entry* split = first;
#pragma GCC unroll 4
  for (Entry* next = first; next != last; ++next) {
    const Entry entry = *next;
    *next = *split;
    *split = entry;
    split += entry < bar ? 1 : 0;
  }
  return split;
}

// Leaves the lesser entries before `target`.
void partition_at(Entry* first, Entry* target, Entry* last) {
  for (int patience = 64; first < target && target < last; --patience) {
    const ptrdiff_t size = last - first;
    if (size < 3 || patience == 0) return std::nth_element(first, target, last);
    const Entry a = first[0];
    const Entry b = first[size / 2];
    const Entry c = last[-1];
    Entry* split =
        partition_below(first, last, std::max(std::min(a, b), std::min(std::max(a, b), c)));
    (split <= target ? first : last) = split;
  }
}

class Splitter {
 public:
  Splitter(const Layout& layout, const float* embedded, Entry* entries)
      : layout_(layout), embedded_(embedded), entries_(entries) {
    for (const Stage& stage : layout.boxed_stages) {
      for (uint32_t j = 0; j < stage.count; ++j) tallies_.push_back({stage.first + j});
    }
  }

  // Sets the node's cut, and returns its children.
  std::array<Node, 2> split(Node& node) {
    choose_cut(node);
    Entry* first = entries_ + node.begin;
    Entry* last = entries_ + node.end;
    const Node cut = node;
    for (Entry* entry = first; entry < last; ++entry) {
      const float value = row(*entry)[cut.axis];
      *entry = entry_of(std::isnan(value) ? cut.stand_in : value, *entry & number_bits);
    }
    Entry* middle = partition_below(first, last, entry_of(node.cut, 0));
    const auto smaller = static_cast<size_t>(std::min(middle - first, last - middle));
    if (node.size() <= largest_filled ||
        smaller < std::max(tile_width, node.size() / most_lopsided)) {
      middle = fill_leaves(node, middle);
    }
    const auto at = static_cast<uint32_t>(middle - entries_);
    return {Node{node.begin, at}, Node{at, node.end}};
  }

 private:
  struct Tally {
    uint32_t axis;
    float origin = 0;
    float sum = 0;
    float squares = 0;
    float observed = 0;
  };

  const float* row(Entry entry) const {
    return embedded_ + (entry & number_bits) * layout_.axes.size();
  }

  void tally_sample(const Node& node, size_t sampled) {
    const float* origins = row(entries_[node.end - 1]);
    for (Tally& tally : tallies_) {
      tally = {tally.axis, std::isnan(origins[tally.axis]) ? 0 : origins[tally.axis]};
    }
    for (size_t i = 0; i < sampled; ++i) {
      const float* cells = row(entries_[node.begin + i * node.size() / sampled]);
      for (Tally& tally : tallies_) {
        const float off = cells[tally.axis] - tally.origin;
        if (std::isnan(off)) continue;
        tally.sum += off;
        tally.squares += off * off;
        tally.observed += 1;
      }
    }
  }

  // Cuts the axis that varies most in a sample, at its mean.
  void choose_cut(Node& node) {
    tally_sample(node, node.size() > largest_filled ? 64 : 24);
    float widest = -1;
    for (const Tally& tally : tallies_) {
      const FilterAxis& axis = layout_.axes[tally.axis];
      const float mean = tally.sum / std::max(tally.observed, 1.0F);
      float spread = tally.squares - tally.sum * mean;
      if (tally.axis >= layout_.numeric)
        spread = std::min(spread, tally.observed / 2) * axis.gap * axis.gap;
      if (!(spread > widest)) continue;
      widest = spread;
      node.axis = tally.axis;
      node.cut = tally.origin + mean;
      node.stand_in = axis.fill;
    }
  }

  // Moves the cut to a whole number of tiles. A value that many points share stays on one side,
  // unless that would leave a leaf nearly empty.
  Entry* fill_leaves(Node& node, Entry* middle) {
    Entry* first = entries_ + node.begin;
    Entry* last = entries_ + node.end;
    const size_t margin = node.size() / most_lopsided;
    const size_t wish =
        std::clamp(static_cast<size_t>(middle - first), margin, node.size() - margin);
    const size_t tiles =
        std::clamp<size_t>((wish + tile_width / 2) / tile_width, 1, (node.size() - 1) / tile_width);
    Entry* target = first + tiles * tile_width;
    partition_at(target < middle ? first : middle, target, target < middle ? middle : last);
    Entry least_above = UINT64_MAX;
    for (const Entry* entry = target; entry < last; ++entry)
      least_above = std::min(least_above, *entry);
    Entry most_below = 0;
    for (const Entry* entry = first; entry < target; ++entry)
      most_below = std::max(most_below, *entry);
    node.cut = value_of(least_above);
    if (value_of(most_below) < node.cut) return target;

    Entry* ties_begin = partition_below(first, target, least_above & ~number_bits);
    Entry* ties_end = partition_below(target, last, (least_above | number_bits) + 1);
    if (static_cast<size_t>(ties_end - ties_begin) * 4 < node.size()) return target;
    const auto fewest = static_cast<ptrdiff_t>(std::max<size_t>(smallest_tied_leaf, margin));
    const bool may_lower = ties_begin - first >= fewest && last - ties_begin >= fewest;
    const bool may_raise = last - ties_end >= fewest;
    if (may_lower && (!may_raise || target - ties_begin < ties_end - target)) return ties_begin;
    if (!may_raise) return target;
    node.cut = std::nextafter(node.cut, std::numeric_limits<float>::infinity());
    return ties_end;
  }

  const Layout& layout_;
  const float* embedded_;
  Entry* entries_;
  std::vector<Tally> tallies_;
};

// Splits `root` and its descendants down to `size` points. Those left to split go to `open`.
void split_down_to(size_t size, const Node& root, Splitter& splitter, std::vector<Node>& closed,
                   std::vector<Node>& open) {
  std::vector<Node> stack = {root};
  while (!stack.empty()) {
    Node node = stack.back();
    stack.pop_back();
    if (!node.is_leaf() && node.size() <= size) {
      open.push_back(node);
      continue;
    }
    if (!node.is_leaf()) {
      for (const Node& child : splitter.split(node)) stack.push_back(child);
    }
    closed.push_back(node);
  }
}

void link_nodes(Splits& splits) {
  std::vector<Node>& nodes = splits.nodes;
  std::sort(nodes.begin(), nodes.end(), [](const Node& a, const Node& b) {
    return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
  });
  Positions lacking_upper;
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    if (i > 0 && nodes[i - 1].is_leaf()) {
      nodes[i].parent = lacking_upper.back();
      nodes[nodes[i].parent].upper = i;
      lacking_upper.pop_back();
    } else if (i > 0) {
      nodes[i].parent = i - 1;
    }
    nodes[i].leaf = static_cast<uint32_t>(splits.leaves.size());
    (nodes[i].is_leaf() ? splits.leaves : lacking_upper).push_back(i);
  }
}

}  // namespace

Splits split_points(const Layout& layout, const float* embedded, size_t count,
                    const Context& context) {
  Array<Entry> entries(count);
  for (size_t i = 0; i < count; ++i) entries[i] = i;
  Splits splits;
  // Each round splits the open nodes side by side: the large ones once, the others to the end.
  const size_t large = std::clamp<size_t>(count / 8, 8192, 65536);
  for (std::vector<Node> open = {Node{0, static_cast<uint32_t>(count)}}; !open.empty();) {
    std::vector<std::vector<Node>> closed(open.size());
    std::vector<std::vector<Node>> opened(open.size());
    parallel_for(context, "indexing", open.size(), 1, [&](size_t i, size_t, size_t) {
      Splitter splitter(layout, embedded, entries.data());
      const size_t size = open[i].size();
      split_down_to(size > large ? size - 1 : 0, open[i], splitter, closed[i], opened[i]);
    });
    open.clear();
    for (size_t i = 0; i < closed.size(); ++i) {
      splits.nodes.insert(splits.nodes.end(), closed[i].begin(), closed[i].end());
      open.insert(open.end(), opened[i].begin(), opened[i].end());
    }
  }
  link_nodes(splits);
  splits.order.assign(entries.begin(), entries.end());  // keeps the low halves
  return splits;
}

}  // namespace odx::search
