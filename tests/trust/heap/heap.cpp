// The linker's --wrap sends malloc and its kin here, which catches Eigen and nanoflann too.
#include "heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

namespace trust::heap {
namespace {

Plan current;
int64_t held_at_start = 0;
std::atomic<bool> running{false};
std::atomic<size_t> allocations{0};
std::atomic<size_t> failures{0};
std::atomic<int64_t> held{0};
thread_local bool is_caller = false;

bool refuses(size_t size) {
  if (!running || (current.workers_only && is_caller)) return false;
  const size_t number = allocations++;
  const int64_t grown = held - held_at_start;
  const bool over_cap = size > current.cap || (grown > 0 && size_t(grown) > current.cap - size);
  const bool chosen =
      current.keep_failing ? number >= current.first_failure : number == current.first_failure;
  if (over_cap || chosen) ++failures;
  return over_cap || chosen;
}

int64_t size_of(void* block) { return block ? static_cast<int64_t>(malloc_usable_size(block)) : 0; }

void* metered(void* block) {
  held += size_of(block);
  return block;
}

void* or_throw(void* block) {
  if (!block) throw std::bad_alloc();
  return block;
}

}  // namespace

void start(const Plan& plan) {
  current = plan;
  held_at_start = held;
  allocations = 0;
  failures = 0;
  is_caller = true;
  running = true;
}

Usage stop() {
  running = false;
  return {allocations, failures};
}

int64_t bytes_held() { return held; }

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void* block);

void* __wrap_malloc(size_t size) { return refuses(size) ? nullptr : metered(__real_malloc(size)); }
void* __wrap_calloc(size_t count, size_t size) {
  return refuses(count * size) ? nullptr : metered(__real_calloc(count, size));
}
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return refuses(size) ? nullptr : metered(__real_aligned_alloc(alignment, size));
}
void* __wrap_realloc(void* block, size_t size) {
  if (refuses(size)) return nullptr;
  held -= size_of(block);
  return metered(__real_realloc(block, size));
}
void __wrap_free(void* block) {
  held -= size_of(block);
  __real_free(block);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace trust::heap

// A sanitizer replaces each form by itself, so none may be left to the standard library's defaults.
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return trust::heap::__wrap_malloc(size);
}
void* operator new(size_t size) { return trust::heap::or_throw(trust::heap::__wrap_malloc(size)); }
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, std::align_val_t alignment) {
  const auto step = static_cast<size_t>(alignment);
  return trust::heap::or_throw(
      trust::heap::__wrap_aligned_alloc(step, (size + step - 1) / step * step));
}
void* operator new[](size_t size, std::align_val_t alignment) {
  return operator new(size, alignment);
}
void operator delete(void* block) noexcept { trust::heap::__wrap_free(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete(void* block, size_t /*size*/) noexcept { operator delete(block); }
void operator delete[](void* block, size_t /*size*/) noexcept { operator delete(block); }
void operator delete(void* block, std::align_val_t /*step*/) noexcept { operator delete(block); }
void operator delete[](void* block, std::align_val_t /*step*/) noexcept { operator delete(block); }
void operator delete(void* block, size_t /*size*/, std::align_val_t /*step*/) noexcept {
  operator delete(block);
}
