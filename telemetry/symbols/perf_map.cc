#include "telemetry/symbols/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "telemetry/format/text.h"

namespace dwell::symbols {

void PerfMap::Follow(const std::string& path, std::optional<uid_t> owner) {
  constexpr off_t kMostAtOnce = 8 << 20;
  int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0) return;
  const std::unique_ptr<int, void (*)(const int*)> closer(&fd, [](const int* own) { close(*own); });
  struct stat file {};
  if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_uid != owner.value_or(file.st_uid))
    return;
  // Node adds to its file, and the JVM writes its own anew.
  const std::int64_t changed_at_ns = file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec;
  if (std::exchange(changed_at_ns_, changed_at_ns) != changed_at_ns && file.st_size <= read_bytes_)
    read_bytes_ = 0;
  read_bytes_ = std::max(read_bytes_, file.st_size - kMostAtOnce);
  std::string text(std::max<off_t>(file.st_size - read_bytes_, 0), '\0');
  text.resize(std::max<ssize_t>(pread(fd, text.data(), text.size(), read_bytes_), 0));
  text.resize(text.rfind('\n') + 1);
  read_bytes_ += std::ssize(text);
  for (const absl::string_view line : absl::StrSplit(text, '\n'))
    AddLine({line.data(), line.size()});
}

// "START SIZE NAME", in hex. Node's names are such as "JS:*price /app/orders.js:12:3".
void PerfMap::AddLine(std::string_view line) {
  constexpr std::size_t kLongestName = 160;
  const std::vector<absl::string_view> words =
      absl::StrSplit(absl::string_view(line.data(), line.size()), absl::MaxSplits(' ', 2));
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  if (words.size() != 3 || !absl::SimpleHexAtoi(words[0], &start) ||
      !absl::SimpleHexAtoi(words[1], &size))
    return;
  std::string name(absl::StripAsciiWhitespace(words[2]));
  if (name.starts_with("JS:") || name.starts_with("LazyCompile:"))
    name.erase(0, name.find_first_not_of("*~^+", name.find(':') + 1));
  // Code that has been collected gives its place to new code.
  by_start_.erase(by_start_.lower_bound(start),
                  by_start_.lower_bound(std::max(start, start + size)));
  if (by_start_.size() < kMostNames)
    by_start_[start] = {size, std::string(format::CutAtCharacter(name, kLongestName))};
}

std::string PerfMap::NameAt(std::uint64_t address) const {
  auto code = by_start_.upper_bound(address);
  if (code == by_start_.begin()) return "";
  --code;
  return address - code->first < code->second.first ? code->second.second : "";
}

}  // namespace dwell::symbols
