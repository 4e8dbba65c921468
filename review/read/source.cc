#include "review/read/source.h"

#include <archive.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

#include "absl/strings/ascii.h"
#include "review/read/line_parser.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// Small enough to stay in the cache between the read and the parse.
constexpr std::size_t kChunkBytes = 256 << 10;
constexpr std::size_t kBlockBytes = 64 << 10;

absl::Status CannotRead(const std::string& path, const std::string& cause) {
  return absl::NotFoundError(fmt::format("{}: {}", format::Printable(path), cause));
}

absl::StatusOr<std::vector<std::string>> LogsUnder(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      const std::string name = absl::AsciiStrToLower(entry.path().filename().string());
      if ((name.find(".json") != name.npos || name.find(".log") != name.npos) &&
          entry.is_regular_file()) {
        paths.push_back(entry.path());
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    return CannotRead(error.path1().empty() ? folder : error.path1().string(),
                      error.code().message());
  }
  if (paths.empty())
    return CannotRead(folder, "no file in this folder has .jsonl, .json or .log in its name");
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

absl::StatusOr<std::vector<InputFile>> FindInputs(const std::vector<std::string>& paths) {
  std::vector<InputFile> inputs;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& named : paths) {
    std::error_code ignored;
    absl::StatusOr<std::vector<std::string>> files = std::vector{named};
    if (named != "-" && std::filesystem::is_directory(named, ignored)) files = LogsUnder(named);
    if (!files.ok()) return files.status();
    for (const std::string& path : *files) {
      if (path.ends_with(format::kDumpExtension)) continue;
      struct stat status {};
      if ((path == "-" ? fstat(0, &status) : stat(path.c_str(), &status)) != 0) {
        return CannotRead(path, std::generic_category().message(errno));
      }
      if (!seen.emplace(status.st_dev, status.st_ino).second) continue;
      inputs.push_back({path,
                        S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0,
                        path != named});
    }
  }
  return inputs;
}

Source::Source(const std::string& path) : archive_(archive_read_new(), archive_read_free) {
  if (archive_ == nullptr) throw std::bad_alloc();
  archive_read_support_filter_gzip(archive_.get());
  archive_read_support_filter_zstd(archive_.get());
  archive_read_support_filter_xz(archive_.get());
  archive_read_support_filter_bzip2(archive_.get());
  archive_read_support_format_raw(archive_.get());
  archive_read_support_format_empty(archive_.get());
  archive_entry* entry = nullptr;
  int result =
      archive_read_open_filename(archive_.get(), path == "-" ? nullptr : path.c_str(), kBlockBytes);
  if (result == ARCHIVE_OK) result = archive_read_next_header(archive_.get(), &entry);
  if (result < ARCHIVE_OK) Fail();
  ended_ = result != ARCHIVE_OK;
}

void Source::Fail() {
  const char* cause = archive_error_string(archive_.get());
  const int error = archive_errno(archive_.get());
  if (error == ENOMEM) throw std::bad_alloc();
  failure_ = error == EACCES || cause == nullptr ? std::generic_category().message(error) : cause;
}

std::uint64_t Source::bytes_read() const {
  return archive_filter_count(archive_.get()) > 0 ? archive_filter_bytes(archive_.get(), -1) : 0;
}

std::size_t Source::Fill(char* into, std::size_t size) {
  std::size_t filled = 0;
  while (filled < size && !ended_) {
    const std::size_t copied = block_.copy(into + filled, size - filled);
    filled += copied;
    block_.remove_prefix(copied);
    if (!block_.empty()) continue;
    const void* data = nullptr;
    std::size_t bytes = 0;
    la_int64_t offset = 0;
    const int result = archive_read_data_block(archive_.get(), &data, &bytes, &offset);
    if (result < ARCHIVE_OK) Fail();
    ended_ = result != ARCHIVE_OK;
    if (!ended_) block_ = {static_cast<const char*>(data), bytes};
  }
  return filled;
}

std::string_view Source::Next(std::string& buffer) {
  const std::string_view lines = NextAsWritten(buffer);
  if (!split_lines_.Join(lines, /*is_last=*/ended_, joined_)) return lines;
  const std::size_t size = joined_.size();
  buffer.swap(joined_.append(kLinePadding, ' '));
  return {buffer.data(), size};
}

std::string_view Source::NextAsWritten(std::string& buffer) {
  buffer.resize(kMaxLineBytes + 1 + kChunkBytes + kLinePadding);
  std::size_t size = carried_.copy(buffer.data(), carried_.size());
  carried_.clear();
  while (!ended_) {
    size = std::min(size, kMaxLineBytes + 1);
    const std::string_view fresh(buffer.data() + size, Fill(buffer.data() + size, kChunkBytes));
    size += fresh.size();
    const std::size_t last_end = fresh.rfind('\n');
    if (ended_ || last_end == fresh.npos) continue;
    carried_ = fresh.substr(last_end + 1);
    return {buffer.data(), size - carried_.size()};
  }
  return {buffer.data(), size};
}

}  // namespace dwell::review
