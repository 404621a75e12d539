// The parts of the page of a model.
#pragma once

#include "report/html/html.hpp"
#include "report/html/page.hpp"

namespace odx::page {

void add_origin(Html& html, const Origin& origin);
void add_counts(Html& html, const Report& report);
void add_warnings(Html& html, const std::vector<std::string>& warnings);
// The flags by column, and the spread of scores.
void add_distributions(Html& html, const Overview& overview);
// The notes and the columns of the fit.
void add_fit(Html& html, const Overview& overview);

void add_worklist(Html& html, const Report& report);
void add_case_list(Html& html, const Report& report);

// A brief card has the leading columns only.
enum class Extent : uint8_t { full, brief };
void add_card(Html& html, const Report& report, const Card& card, Extent extent);
// Those past the written ones.
void add_packed_cards(Html& html, const Report& report);
// A row's chart, and the table of its figures.
void add_bars(Html& html, const Report& report, const Card& card, Extent extent);
// How to read those charts.
void add_key(Html& html, const Report& report);

const char* refusal_text(Status status);
// "proposed", "weak" or "declined".
const char* standing_word(const Proposal& proposal);

}  // namespace odx::page
