// The parts of the page of a model.
#pragma once

#include "report/html/html.hpp"
#include "report/html/page.hpp"

namespace odx::page {

void add_overview(Html& html, const Report& report);
void add_card(Html& html, const Report& report, const Card& card);
// A row's chart, and the table of its figures.
void add_bars(Html& html, const Report& report, const Card& card);
// How to read those charts.
void add_key(Html& html, const Report& report);

}  // namespace odx::page
