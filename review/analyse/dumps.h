// The dumps that the logs tell of, and where their files are now.

#ifndef DWELL_REVIEW_ANALYSE_DUMPS_H_
#define DWELL_REVIEW_ANALYSE_DUMPS_H_

#include <set>
#include <string>
#include <vector>

#include "review/read/dump_reader.h"
#include "review/read/records.h"

namespace dwell::review {

// A table. A record that has a dump also names it, as KeptEvent::dump and ProcessExit::dump.
struct Dumps {
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    std::int64_t start_us = 0;  // These two are on the wall clock.
    std::int64_t end_us = 0;
    std::string host;
    std::string file;
  };

  void Add(const format::DumpRecord& dump) {
    if (dump.error.empty() && !dump.file.empty())
      entries.insert({dump.start.us, dump.time.us, std::string(dump.host), std::string(dump.file)});
  }
  void Merge(const Dumps& other) { entries.insert(other.entries.begin(), other.entries.end()); }

  std::set<Entry> entries;
};

// Finds a dump by the name that a record gives. Logs are often copied away with their dumps, so it
// looks beside the logs first, and only then where the daemon wrote it.
class DumpFinder {
 public:
  // `paths` are logs, folders or dumps, as on the command line.
  explicit DumpFinder(const std::vector<std::string>& paths);

  // NotFound if it is gone, as an old one is once `recorder.dump_max_size` is reached.
  absl::StatusOr<Dump> Read(std::string_view name) const;

 private:
  std::set<std::string> folders_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_DUMPS_H_
