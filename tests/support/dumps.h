// Reads a dump, and finds a folder for a recorder's file.

#ifndef DWELL_TESTS_SUPPORT_DUMPS_H_
#define DWELL_TESTS_SUPPORT_DUMPS_H_

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "telemetry/format/dump_coding.h"
#include "tests/support/logs.h"

namespace dwell::test {

struct DumpContents {
  explicit DumpContents(std::string_view bytes) {
    const std::size_t end = bytes.find('\n');
    head = Json::parse(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    for (const Json& thread : head["threads"]) {
      std::vector<format::PackedEvent>& own =
          events.emplace_back(thread["count"].get<std::size_t>());
      format::EventCoder coder;
      for (auto event = own.rbegin(); event != own.rend(); ++event)
        *event = coder.Decode(bytes).value();
    }
    EXPECT_EQ(bytes.size(), 0U);
  }

  const Json& TypeOf(const format::PackedEvent& event) const {
    return head["types"].at(event.type);
  }

  Json head;
  std::vector<std::vector<format::PackedEvent>> events;  // By thread, the earliest first.
};

inline std::vector<std::string> DumpsIn(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".dump") paths.push_back(file.path());
  }
  std::ranges::sort(paths);
  return paths;
}

inline bool IsTmpfs(const std::string& folder) {
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 && system.f_type == TMPFS_MAGIC;
}

inline constexpr const char* kTmpfs = "/dev/shm";
inline bool HasTmpfs() { return IsTmpfs(kTmpfs) && access(kTmpfs, W_OK) == 0; }

}  // namespace dwell::test

#endif  // DWELL_TESTS_SUPPORT_DUMPS_H_
