#include "base/cores.hpp"

#include <strings.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace odx {
namespace {

bool lists_cpu(const std::string& names) {
  return ("," + names + ",").find(",cpu,") != std::string::npos;
}

// No quota is "max" in v2 and -1 in v1.
std::optional<size_t> quota_in(const std::string& folder, bool is_v2) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

// From lines of the form number:controllers:path, where v2 lists no controllers.
std::string own_cgroup(const std::string& process, bool is_v2) {
  std::ifstream lines(process + "/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return "";
}

}  // namespace

std::optional<size_t> cpu_quota(const std::string& process) {
  std::optional<size_t> tightest;
  std::ifstream mounts(process + "/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string unused;
    std::string root;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> unused >> unused >> unused >> root >> mount_point;
    std::istringstream(line.substr(dash)) >> unused >> type >> unused >> options;
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && !lists_cpu(options)) continue;

    // A container may have only its own part of the tree mounted.
    const std::string own = own_cgroup(process, is_v2) + "/";
    if (root == "/") root.clear();
    if (own.rfind(root + "/", 0) != 0) continue;
    for (std::string below = own.substr(root.size()); !below.empty();) {
      below.erase(below.rfind('/'));
      const std::optional<size_t> quota = quota_in(mount_point + below, is_v2);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    }
  }
  return tightest;
}

size_t available_cores() {
#ifdef __linux__
  static const size_t quota = cpu_quota("/proc/self").value_or(SIZE_MAX);
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return std::min<size_t>(quota, CPU_COUNT(&allowed));
  }
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, quota);
#else
  return std::max(1U, std::thread::hardware_concurrency());
#endif
}

bool is_limited_by_r_check() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment.
  const char* value = std::getenv("_R_CHECK_LIMIT_CORES_");
  return value != nullptr && *value != '\0' && strcasecmp(value, "false") != 0;
}

}  // namespace odx
