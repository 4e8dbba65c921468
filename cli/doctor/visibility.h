// What one process may see of others here.

#ifndef DWELL_CLI_DOCTOR_VISIBILITY_H_
#define DWELL_CLI_DOCTOR_VISIBILITY_H_

namespace dwell::doctor {

struct Visibility {
  bool sees_all_processes = false;
  // As the observer of `dwell run` does, of a daemon that has named it.
  bool reads_memory = false;
  bool copies_descriptors = false;
};

// It forks, so call it while the process has one thread.
Visibility ProbeVisibility();

}  // namespace dwell::doctor

#endif  // DWELL_CLI_DOCTOR_VISIBILITY_H_
