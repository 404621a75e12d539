// How many cores the process may use.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace odx {

// Those of the affinity mask, within the CPU quota. The quota is read once.
size_t available_cores();

// The tightest CPU quota of the process's cgroup (v1 or v2) and those above it, in cores, rounded
// up. `process` is a folder like /proc/self.
std::optional<size_t> cpu_quota(const std::string& process);

// Whether R CMD check asks for two cores at most, as it does on CRAN's shared machines.
bool is_limited_by_r_check();

}  // namespace odx
