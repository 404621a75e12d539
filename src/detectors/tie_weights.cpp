#include "detectors/tie_weights.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace odx {
namespace {

// The end of the run of neighbours that are tied with the one at `begin`.
size_t end_of_tie(const Neighbourhood& found, size_t begin) {
  size_t end = begin + 1;
  while (end < found.size && are_tied(found[begin].distance, found[end].distance)) ++end;
  return end;
}

}  // namespace

void tie_weights(const Neighbourhood& found, size_t k, Aggregate aggregate,
                 std::vector<double>& weights) {
  weights.resize(found.size);
  // The usual cases, in which no tie has a say.
  if (k > 1 && aggregate != Aggregate::median && has_one_row_a_place(found, k)) {
    if (aggregate == Aggregate::mean) {
      std::fill(weights.begin(), weights.end(), 1 / static_cast<double>(k));
      return;
    }
    if (!are_tied(found[k - 2].distance, found[k - 1].distance)) {
      for (size_t i = 0; i < k; ++i) weights[i] = i + 1 == k ? 1 : 0;
      return;
    }
  }
  size_t rows = 0;
  for (const Neighbour& neighbour : found) rows += neighbour.count;
  k = std::min(k, rows);
  if (k == 0) return;
  // Each aggregate is the mean of a range of the places, which count from 0.
  const size_t first = aggregate == Aggregate::mean      ? 0
                       : aggregate == Aggregate::largest ? k - 1
                                                         : (k - 1) / 2;
  const size_t last = aggregate == Aggregate::median ? k / 2 + 1 : k;
  const double each = 1 / static_cast<double>(last - first);

  const auto held = [&](size_t place, size_t count) {
    return static_cast<int32_t>(std::clamp(place + count, first, last) -
                                std::clamp(place, first, last));
  };

  // A tie changes the weights only where it straddles an end of the range, so only there is it
  // worth the branches to look for one.
  for (size_t i = 0, place = 0; i < found.size; place += found[i++].count) {
    weights[i] = each * held(place, found[i].count);
  }
  for (const size_t edge : {first, last}) {
    if (edge == 0 || edge == rows) continue;
    size_t begin = found.size;
    size_t place = rows;
    while (place > edge ||
           (begin > 0 && are_tied(found[begin - 1].distance, found[begin].distance))) {
      place -= found[--begin].count;
    }
    for (size_t end = 0; place < edge; begin = end) {
      end = end_of_tie(found, begin);
      size_t tied = 0;
      for (size_t i = begin; i < end; ++i) tied += found[i].count;
      const double share = each * (held(place, tied) / static_cast<double>(tied));
      for (size_t i = begin; i < end; ++i) weights[i] = share * found[i].count;
      place += tied;
    }
  }
}

std::vector<Neighbour> list_rows(const Index& index, const Neighbourhood& found,
                                 const Exclusion& exclusion, size_t k) {
  std::vector<Neighbour> listed;
  Positions members;
  for (size_t begin = 0, end = 0; begin < found.size && listed.size() < k; begin = end) {
    end = end_of_tie(found, begin);
    const size_t before = listed.size();
    for (size_t i = begin; i < end; ++i) {
      members.clear();
      index.members(found[i], exclusion, k - before, members);
      for (const uint32_t row : members) listed.push_back({found[i].distance, row, 1});
    }
    std::sort(listed.begin() + static_cast<ptrdiff_t>(before), listed.end(),
              [](const Neighbour& a, const Neighbour& b) { return a.row < b.row; });
  }
  listed.resize(std::min(k, listed.size()));
  return listed;
}

size_t settle_k(std::optional<size_t> given, size_t preferred, size_t rows) {
  if (given >= rows) {
    fail(Fault::option, "k = ", *given, " needs at least ", *given + 1, " rows, but the table has ",
         rows, "; choose a smaller k");
  }
  return given.value_or(std::max<size_t>(1, std::min(preferred, rows - 1)));
}

}  // namespace odx
