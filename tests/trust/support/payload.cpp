#include "payload.hpp"

#include "base/error.hpp"
#include "format/archive.hpp"

namespace trust {

std::string payload_of(std::string_view stored) {
  const auto source = [&](char* bytes, size_t size) {
    const size_t copied = stored.copy(bytes, size);
    stored.remove_prefix(copied);
    return copied;
  };
  odx::Reader reader(source, stored.size());
  std::string payload;
  try {
    for (char byte = 0;; payload += byte) reader(byte);
  } catch (const odx::Error&) {  // The reader tells of the end only by refusing to go past it.
  }
  return payload;
}

std::string framed(std::string_view payload) {
  std::string stored;
  odx::Writer writer([&](const char* bytes, size_t size) { stored.append(bytes, size); });
  writer.bytes(payload.data(), payload.size());
  writer.finish();
  return stored;
}

}  // namespace trust
