#include "base/context.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

#include "base/cores.hpp"
#include "base/error.hpp"

namespace odx {

void Context::note(std::string text) {
  if (std::find(notes.begin(), notes.end(), text) == notes.end()) notes.push_back(std::move(text));
}

void Context::progress(const char* stage, double done) const {
  if (on_progress && on_progress(stage, done)) fail(Fault::cancelled, "the call was cancelled");
}

size_t worker_count(const Context& context, size_t chunks) {
  if (chunks <= 1) return 1;
  const size_t workers =
      std::min(chunks, context.threads > 0 ? context.threads : available_cores());
  return workers > 2 && is_limited_by_r_check() ? 2 : workers;
}

Context sparing_memory(const Context& context, size_t chunks) {
  const size_t at_a_time = std::min(chunks, std::max<size_t>(2, chunks / 3));
  return {{}, context.on_progress, context.first_row, worker_count(context, at_a_time)};
}

void parallel_for(const Context& context, const char* stage, size_t count, size_t grain,
                  const std::function<void(size_t, size_t, size_t)>& work) {
  grain = std::max<size_t>(grain, 1);
  const size_t chunks = (count + grain - 1) / grain;
  if (chunks <= 1) {
    if (count > 0) work(0, count, 0);
    return;
  }
  std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto run = [&](size_t worker) {
    try {
      for (size_t chunk = next++; chunk < chunks && !failed; chunk = next++) {
        if (worker == 0) {
          context.progress(stage, static_cast<double>(chunk) / static_cast<double>(chunks));
        }
        work(chunk * grain, std::min(count, (chunk + 1) * grain), worker);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  const size_t workers = worker_count(context, chunks);
  std::vector<std::thread> others;
  others.reserve(workers - 1);
  try {
    for (size_t worker = 1; worker < workers; ++worker) others.emplace_back(run, worker);
  } catch (const std::system_error&) {  // The system has no more threads: fewer do the same work.
  } catch (const std::bad_alloc&) {
  }
  run(0);
  for (std::thread& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

void for_each_job(const Context& context, const char* stage, const std::vector<size_t>& cells,
                  const std::function<void(size_t, const Context&)>& work) {
  if (cells.size() == 1) return work(0, context);
  constexpr size_t large_cells = 50'000;
  constexpr size_t cells_a_chunk = 2000;
  std::vector<size_t> small;
  size_t small_cells = 0;
  for (size_t job = 0; job < cells.size(); ++job) {
    if (cells[job] >= large_cells) {
      work(job, context);
    } else {
      small.push_back(job);
      small_cells += cells[job];
    }
  }
  parallel_each(context, stage, small.size(), small.size() * cells_a_chunk / (small_cells + 1),
                [&](size_t i, size_t) { work(small[i], single_threaded()); });
}

}  // namespace odx
