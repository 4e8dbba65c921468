#include "telemetry/sink/dump_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <tuple>
#include <vector>

#include "telemetry/format/dump_records.h"
#include "telemetry/format/text.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/os/real_os.h"

namespace dwell::internal {
namespace {

constexpr std::size_t kRunDigits = 8;
constexpr std::string_view kUnfinished = ".part";

}  // namespace

DumpFolder::DumpFolder(const Options::Recorder& options, const std::string& log_file)
    : stem_(log_file.empty() ? "dwell" : std::filesystem::path(log_file).stem()),
      is_beside_log_(options.dump_folder.empty()),
      max_bytes_(options.dump_max_bytes) {
  if (max_bytes_ == 0) return;
  folder_ = is_beside_log_ ? std::filesystem::path(log_file).parent_path().string()
                           : AbsolutePath(options.dump_folder);
}

std::string_view DumpFolder::WhyNone() const {
  return max_bytes_ == 0 ? "recorder.dump_max_size is 0"
                         : "the log is not a file; set recorder.dump_folder";
}

std::string DumpFolder::NameOf(std::string_view run, std::uint64_t number) const {
  if (number == 0) return "";
  const std::string name =
      fmt::format("{}.{}-{}{}", stem_, run.substr(0, kRunDigits),
                  number == kLast ? "last" : std::to_string(number), format::kDumpExtension);
  return is_beside_log_ ? name : PathOf(name);
}

std::string DumpFolder::PathOf(std::string_view name) const {
  return std::filesystem::path(folder_) / name;
}

bool DumpFolder::IsOurs(std::string_view name) const {
  if (name.ends_with(kUnfinished)) name.remove_suffix(kUnfinished.size());
  if (!name.starts_with(stem_ + '.') || !name.ends_with(format::kDumpExtension)) return false;
  name.remove_suffix(format::kDumpExtension.size());
  name.remove_prefix(std::min(stem_.size() + 1, name.size()));
  return name.find_first_not_of("0123456789abcdef") == kRunDigits && name[kRunDigits] == '-' &&
         (name.ends_with("-last") ||
          name.find_first_not_of("0123456789", kRunDigits + 1) == name.npos);
}

void DumpFolder::MakeRoom(std::uint64_t bytes, std::string_view kept) const {
  // In the order in which they go, with their sizes.
  std::vector<std::tuple<bool, std::int64_t, std::int64_t, std::string, std::uint64_t>> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    struct stat file {};
    if (!IsOurs(name) || lstat(entry->path().c_str(), &file) != 0) continue;
    files.emplace_back(name == format::BaseName(kept), file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                       entry->path(), file.st_size);
    bytes += file.st_size;
  }
  std::ranges::sort(files);
  for (std::size_t i = 0;
       i < files.size() && (bytes > max_bytes_ || files.size() - i >= kMostFiles); ++i) {
    unlink(std::get<std::string>(files[i]).c_str());
    bytes -= std::get<std::uint64_t>(files[i]);
  }
}

absl::Status DumpFolder::Write(Os& os, std::string_view name, std::string_view bytes,
                               std::string_view kept, std::string_view replaced) const {
  const std::string path = PathOf(name);
  const auto failed = [&path](std::string_view cause) {
    return absl::UnavailableError(
        fmt::format("cannot write the dump {}: {}", format::Printable(path), cause));
  };
  if (bytes.size() > max_bytes_) return failed("it is larger than recorder.dump_max_size");
  if (!replaced.empty() && replaced != kept) unlink(PathOf(replaced).c_str());
  MakeRoom(bytes.size(), kept);

  const std::string unfinished = path + std::string(kUnfinished);
  const Descriptor file(OpenAboveFloor(unfinished, O_WRONLY | O_CREAT | O_EXCL), Purpose::kService);
  if (!file) return failed(std::generic_category().message(errno));
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const std::ptrdiff_t written =
        file.IsStillOurs() ? os.Write(file.get(), bytes.data(), bytes.size()) : -EBADF;
    if (written <= 0) error = written < 0 ? static_cast<int>(-written) : EIO;
    bytes.remove_prefix(std::max<std::ptrdiff_t>(written, 0));
  }
  if (error == 0 && std::rename(unfinished.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return absl::OkStatus();
  unlink(unfinished.c_str());
  return failed(std::generic_category().message(error));
}

}  // namespace dwell::internal
