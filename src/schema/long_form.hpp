// What a schema knows of a table that has one line for each result.
#pragma once

#include <string>
#include <vector>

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

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.tests, self.words);
  }
};

// A code past the `known` labels indexes `unseen` once their number is taken off.
inline const Label& label_of(const std::vector<Label>& known, const std::vector<Label>& unseen,
                             size_t code) {
  return code < known.size() ? known[code] : unseen[code - known.size()];
}

}  // namespace odx
