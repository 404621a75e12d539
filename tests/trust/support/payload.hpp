// What a stored model holds inside its checksummed frames, for tests that forge it.
#pragma once

#include <string>
#include <string_view>

namespace trust {

std::string payload_of(std::string_view stored);
// A stored model whose checksums are right, whatever the payload.
std::string framed(std::string_view payload);

}  // namespace trust
