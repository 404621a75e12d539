// What a schema knows of a table that has one line for each result.
#pragma once

#include <string>
#include <vector>

#include "schema/value_limits.hpp"

namespace odx {

// A test in one unit, or a word that is a result.
struct Label {
  std::string key;  // the same for all its spellings
  std::string name;
  std::string unit;  // empty if there is none

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.key, self.name, self.unit);
  }
};

struct LongForm {
  // Both in the order of their keys.
  std::vector<Label> tests;
  std::vector<Label> words;
  std::vector<Limits> limits;  // by test; empty if none are given

  bool excludes(int32_t test, double value) const {
    return static_cast<size_t>(test) < limits.size() && limits[test].exclude(value);
  }

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.tests, self.words, self.limits);
    archive.require(self.limits.empty() || self.limits.size() == self.tests.size());
  }
};

// A code past the `known` labels indexes `unseen` once their number is taken off.
inline const Label& label_of(const std::vector<Label>& known, const std::vector<Label>& unseen,
                             size_t code) {
  return code < known.size() ? known[code] : unseen[code - known.size()];
}

}  // namespace odx
