// Each verb on each kind of model, with new rows and with the training rows.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "calls.hpp"

namespace trust {

struct Trial {
  std::string name;
  const Verb& verb;
  std::string options;
  const odx_table* rows;
  const std::string& stored;

  odx_status call(odx_context* context, const odx_model* model, Outputs& outputs) const {
    return verb.call({context, model, rows, options.c_str(), &stored}, outputs);
  }
  // The bits of a call that must succeed; throws if it does not.
  std::string answer(const odx_model* model) const;
};

// Enough for the verbs to split their work into chunks.
constexpr size_t rows_for_workers = 600;

void for_each_trial(size_t rows, int threads, const std::function<void(const Trial&)>& run);

// The steps of [0, count) at which to inject a fault: `most` of them spread evenly, or every one
// up to `most_in_full` when the environment has ODX_EVERY_FAULT.
std::vector<size_t> fault_steps(size_t count, size_t most, size_t most_in_full = SIZE_MAX);

}  // namespace trust
