// The labels of a categorical column, and which cells mean the same label.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "table/table.hpp"

namespace odx {

// Equal for trimmed labels that are one category: those that are the same when normalised, words
// that differ only in case, and 1 and 1.0.
std::string category_key(std::string_view label);
// Pairs of alleles, and at most one letter more: AaBb, ccDEe. Their case is their meaning.
bool is_genotype(std::string_view label);
// Neither in small letters, nor in capitals, nor with a capital first: DcE, MNss, mIU.
bool has_odd_case(std::string_view label);
// Two letters such as "ja", which are a word or a symbol as the rest of their column shows.
bool is_short_word(std::string_view label);
// The key that a word with a capital I has if it is Turkish; otherwise empty. KADIN is "kadın"
// where that is among the labels, and else "kadin". No one key would do: "ılık" is not "ilik".
std::string turkish_key(std::string_view label);
// Only a key that has one can be another label's Turkish key.
bool has_dotless_i(std::string_view text);

// 1 for TRUE or T, 0 for FALSE or F, in any case; otherwise missing_code.
int32_t truth_of(std::string_view label);

// The order of codes: numbers by value, then words by their keys.
bool label_precedes(std::string_view a, std::string_view b);

// The labels of a categorical column, in an order that does not depend on the order of the rows.
struct Categories {
  std::vector<std::string> labels;
  ColumnType type = ColumnType::text;  // of the column that they came from
  bool is_format_1 = false;            // the labels were told apart by key_in_format_1
  bool folds_short_words = false;

  // A result column of that type, or of text if a label does not suit it. Codes may be
  // missing_code.
  Column column(std::string name, const Array<int32_t>& codes) const;

  // Prepares `find` for the labels as they now are.
  void index();
  // The code of a cell, or missing_code. Failing its key, a label is found in the forms
  // that hosts' readers give it: 7 for "007", FALSE for "F", 1 for TRUE.
  int32_t find(std::string_view cell) const;

  template <class Self, class Archive>
  static void fields(Self& self, Archive& archive) {
    archive(self.labels, self.type, self.is_format_1, self.folds_short_words);
    archive.require(self.type >= ColumnType::real && self.type <= ColumnType::date);
    if constexpr (!std::is_const_v<Self>) self.index();
  }

  struct Lookup;
  std::shared_ptr<const Lookup> lookup = nullptr;
};

}  // namespace odx
