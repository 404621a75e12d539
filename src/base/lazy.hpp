// A value that an immutable object works out on first use, whichever thread asks first.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

namespace odx {

template <class Value>
class Lazy {
 public:
  // If `make` throws, the next call tries again.
  template <class Make>
  const Value& get(const Make& make) const {
    const std::lock_guard<std::mutex> lock(slot_->mutex);
    if (!slot_->value) slot_->value.emplace(make());
    return *slot_->value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };
  std::unique_ptr<Slot> slot_ = std::make_unique<Slot>();
};

}  // namespace odx
