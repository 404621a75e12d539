// What the fuzz targets share. Each defines seeds() and try_input(); fuzzing.cpp joins them to
// libFuzzer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../../trust/support/patients.hpp"

namespace trust {

// Written into the folder ODX_SEED_FOLDER at the start, so that they never go out of date.
std::vector<std::string> seeds();
void try_input(std::string_view input);

constexpr size_t seed_rows = 26;

// Any refusal is fine, bar one that shows a bug or a broken promise: those abort.
odx_status call_soundly(const Verb& verb, Inputs inputs, Outputs& outputs);
// Every verb that reads a model, on `rows` and on the model's own.
void use_model(const odx_model* model, const odx_table* rows);

}  // namespace trust
