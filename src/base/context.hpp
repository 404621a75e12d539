// What one call carries through the core: its notes, its progress callback and its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace odx {

struct TablePart;

struct Context {
  std::vector<std::string> notes;
  // Returns true to cancel.
  std::function<bool(const char* stage, double done)> on_progress;
  int64_t first_row = 0;            // the host's number for position 0
  size_t threads = 0;               // 0: the available cores
  const TablePart* part = nullptr;  // if a cursor makes the call

  // Both are for the calling thread only. A note is kept once.
  void note(std::string text);
  void progress(const char* stage, double done) const;  // throws Fault::cancelled
};

inline Context single_threaded() { return {{}, nullptr, 0, 1}; }

// How many workers parallel_for would use for so many chunks.
size_t worker_count(const Context& context, size_t chunks);

// For chunks that each need memory in proportion to the rows: on many cores, a third of them at a
// time keeps the peak near that on two.
Context sparing_memory(const Context& context, size_t chunks);

// Calls work(begin, end, worker) over [0, count) in chunks of `grain`, which do not depend on the
// number of threads. `worker` is below worker_count. The calling thread works too and reports
// progress between its chunks, so a chunk should take milliseconds. The threads end before this
// returns, which keeps a later fork safe; the first exception of any of them is rethrown.
void parallel_for(const Context& context, const char* stage, size_t count, size_t grain,
                  const std::function<void(size_t begin, size_t end, size_t worker)>& work);

// The same, with work(i, worker) for each i of a chunk.
template <class Work>
void parallel_each(const Context& context, const char* stage, size_t count, size_t grain,
                   const Work& work) {
  parallel_for(context, stage, count, grain, [&work](size_t begin, size_t end, size_t worker) {
    for (size_t i = begin; i < end; ++i) work(i, worker);
  });
}

// Calls work(job, its context) for jobs that each go through so many `cells`. A large job has all
// the threads in its turn. Small ones run side by side, each on one thread and with no progress.
void for_each_job(const Context& context, const char* stage, const std::vector<size_t>& cells,
                  const std::function<void(size_t job, const Context& own)>& work);

}  // namespace odx
