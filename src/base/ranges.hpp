// The standard algorithms on whole containers, which C++17 lacks, and lists of positions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <type_traits>
#include <vector>

namespace odx {

template <class Range, class Test>
bool all_of(const Range& range, const Test& test) {
  return std::all_of(range.begin(), range.end(), test);
}

template <class Range, class Test>
bool any_of(const Range& range, const Test& test) {
  return std::any_of(range.begin(), range.end(), test);
}

template <class Range, class Test>
size_t count_if(const Range& range, const Test& test) {
  return std::count_if(range.begin(), range.end(), test);
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class Range>
typename Range::value_type sum_of(const Range& range) {
  return std::accumulate(range.begin(), range.end(), typename Range::value_type{});
}

template <class Range, class Test>
Range filtered(Range range, const Test& keeps) {
  range.erase(std::remove_if(range.begin(), range.end(), std::not_fn(keeps)), range.end());
  return range;
}

// `make` is a function of an element, or a pointer to one of its members.
template <class Range, class Make>
auto mapped(const Range& range, const Make& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *range.begin()))>> made;
  made.reserve(range.size());
  for (const auto& element : range) made.push_back(std::invoke(make, element));
  return made;
}

// Positions of rows in a table or matrix.
using Positions = std::vector<uint32_t>;

inline Positions all_positions(size_t count) {
  Positions positions(count);
  std::iota(positions.begin(), positions.end(), 0U);
  return positions;
}

template <class Test>
Positions positions_where(size_t count, const Test& test) {
  return filtered(all_positions(count), test);
}

// The elements of `values` at `positions`.
template <class Values>
Values take(const Values& values, const Positions& positions) {
  Values taken;
  taken.reserve(positions.size());
  for (const uint32_t position : positions) taken.push_back(values[position]);
  return taken;
}

// The positions that have each key, in ascending order, all in one allocation.
class PositionLists {
 public:
  struct List {
    const uint32_t* first;
    const uint32_t* last;
    const uint32_t* begin() const { return first; }
    const uint32_t* end() const { return last; }
    size_t size() const { return last - first; }
  };

  PositionLists() = default;
  // `each` calls its argument with every key and position, the positions ascending. It runs twice.
  template <class Each>
  PositionLists(size_t keys, const Each& each) : starts_(keys + 2) {
    each([&](size_t key, uint32_t) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    positions_.resize(starts_.back());
    each([&](size_t key, uint32_t position) { positions_[starts_[key + 1]++] = position; });
  }
  // From the key of each position; one with a negative key is in no list.
  template <class Keys>
  static PositionLists by_key(size_t keys, const Keys& key_of) {
    return {keys, [&](const auto& add) {
              for (uint32_t i = 0; i < key_of.size(); ++i) {
                if (static_cast<int32_t>(key_of[i]) >= 0) add(key_of[i], i);
              }
            }};
  }

  List operator[](size_t key) const {
    return {positions_.data() + starts_[key], positions_.data() + starts_[key + 1]};
  }
  // List after list.
  const Positions& all() const { return positions_; }

 private:
  Positions starts_;
  Positions positions_;
};

}  // namespace odx
