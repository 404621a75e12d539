// The limits on threads. The cgroup files are made up, in the forms that Linux documents.
#include "base/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "../trust/support/cmocka.hpp"
#include "base/context.hpp"

namespace {

class Process {
 public:
  Process(const std::string& cgroups, const std::string& root, const std::string& type) {
    write("cgroup", cgroups);
    write("mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 " + root + " " + folder_ +
                           "/tree rw,nosuid shared:4 - " + type);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = folder_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }
  size_t quota() const { return odx::cpu_quota(folder_).value_or(0); }

 private:
  std::string folder_ = "process-" + std::to_string(getpid());
};

void the_tightest_v2_quota_above_the_process_counts(void** /*state*/) {
  const Process process("0::/pods/job", "/", "cgroup2 cgroup2 rw");
  process.write("tree/pods/job/cpu.max", "max 100000");
  process.write("tree/pods/other/cpu.max", "100000 100000");
  assert_int_equal(process.quota(), 0);
  process.write("tree/cpu.max", "800000 100000");
  assert_int_equal(process.quota(), 8);
  process.write("tree/pods/cpu.max", "250000 100000");
  assert_int_equal(process.quota(), 3);
  process.write("tree/pods/job/cpu.max", "5000 100000");
  assert_int_equal(process.quota(), 1);
}

void a_v1_quota_is_found_where_a_container_mounts_it(void** /*state*/) {
  const Process process("5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/", "/docker/abc",
                        "cgroup cgroup rw,cpu,cpuacct");
  process.write("tree/cpu.cfs_period_us", "50000");
  process.write("tree/cpu.cfs_quota_us", "-1");
  assert_int_equal(process.quota(), 0);
  process.write("tree/cpu.cfs_quota_us", "200000");
  assert_int_equal(process.quota(), 4);
  process.write("cgroup", "4:cpu,cpuacct:/docker/abcd");
  assert_int_equal(process.quota(), 0);
}

void a_system_without_cgroups_has_no_quota(void** /*state*/) {
  assert_false(odx::cpu_quota("no-such-folder").has_value());
}

void the_default_keeps_to_the_affinity_mask(void** /*state*/) {
  cpu_set_t usual;
  assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  const size_t workers = odx::worker_count({}, 100);
  assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);
  assert_int_equal(workers, 1);
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
void a_package_check_allows_two_threads(void** /*state*/) {
  odx::Context context;
  context.threads = 8;
  setenv("_R_CHECK_LIMIT_CORES_", "TRUE", 1);
  assert_int_equal(odx::worker_count(context, 100), 2);
  assert_int_equal(odx::worker_count(odx::single_threaded(), 100), 1);
  setenv("_R_CHECK_LIMIT_CORES_", "FALSE", 1);
  assert_int_equal(odx::worker_count(context, 100), 8);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(the_tightest_v2_quota_above_the_process_counts),
      cmocka_unit_test(a_v1_quota_is_found_where_a_container_mounts_it),
      cmocka_unit_test(a_system_without_cgroups_has_no_quota),
      cmocka_unit_test(the_default_keeps_to_the_affinity_mask),
      cmocka_unit_test(a_package_check_allows_two_threads),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
