#include "review/read/log_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>

#include "absl/strings/str_join.h"
#include "review/read/line_parser.h"
#include "review/read/source.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

// Line numbers are known only once the chunks before have been counted.
using Position = std::pair<std::size_t, std::uint64_t>;  // A chunk, and a line within it.

struct Findings {
  void Merge(const Findings& other) {
    records += other.records;
    skipped_lines += other.skipped_lines;
    damaged_lines += other.damaged_lines;
    for (const auto& [position, cause] : other.faults) AddFault(position, cause);
    if (other.newer && (!newer || *other.newer < *newer)) newer = other.newer;
  }

  void AddFault(Position position, const std::string& cause) {
    faults.emplace(position, cause);
    if (faults.size() > ReadOutcome::kMaxLocated) faults.erase(std::prev(faults.end()));
  }

  std::uint64_t records = 0;
  std::uint64_t skipped_lines = 0;
  std::uint64_t damaged_lines = 0;
  std::map<Position, std::string> faults;
  std::optional<std::pair<Position, std::uint64_t>> newer;  // The first record of a newer version.
};

struct FileState {
  explicit FileState(const InputFile& file)
      : path(file.path),
        name(file.path == "-" ? "stdin" : format::Printable(file.path)),
        from_folder(file.from_folder) {}

  std::string Locate(Position position) const {
    const auto earlier = chunk_lines.begin() + static_cast<std::ptrdiff_t>(position.first);
    return fmt::format("{}:{}", name,
                       std::accumulate(chunk_lines.begin(), earlier, position.second));
  }

  const std::string path;
  const std::string name;
  const bool from_folder;

  std::mutex reading;  // Guards the next four.
  std::optional<Source> source;
  std::size_t chunks_taken = 0;
  std::uint64_t bytes_read = 0;
  std::string failure;
  std::atomic<bool> ended = false;

  std::vector<std::uint32_t> chunk_lines;  // These two are guarded by the pool's lock.
  Findings findings;
};

class Pool {
 public:
  Pool(const ReadOptions& options, const std::vector<InputFile>& inputs) : options_(options) {
    for (const InputFile& input : inputs) {
      files_.emplace_back(input);
      total_bytes_ += input.bytes;
    }
  }

  // After a failure on one thread, such as a lack of memory, the others stop too.
  void Work(const std::function<void(const Record&)>& consume) {
    try {
      ReadChunks(consume);
    } catch (...) {
      failed_ = true;
      throw;
    }
  }

  void ReadChunks(const std::function<void(const Record&)>& consume) {
    LineParser parser(options_.detail);
    std::string buffer;
    for (std::unique_lock<std::mutex> lock; FileState* file = Claim(lock);) {
      if (failed_) return;
      if (!file->source) file->source.emplace(file->path);
      std::string_view text = file->source->Next(buffer);
      const std::size_t chunk = file->chunks_taken++;
      const std::uint64_t bytes_before =
          std::exchange(file->bytes_read, file->source->bytes_read());
      const std::uint64_t fresh_bytes = file->bytes_read - bytes_before;
      if (text.empty()) {
        file->failure = file->source->failure();
        file->source.reset();
        file->ended = true;
      }
      lock.unlock();

      Findings findings;
      std::uint32_t lines = 0;
      while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        const ParsedLine parsed = parser.Parse(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
        Note(parsed, {chunk, ++lines}, findings);
        if (parsed.record) consume(*parsed.record);
      }
      Finish(*file, chunk, lines, findings, fresh_bytes);
    }
  }

  absl::StatusOr<ReadOutcome> Outcome() const {
    ReadOutcome outcome;
    bool any_record = false;
    for (const FileState& file : files_) {
      const Findings& found = file.findings;
      if (found.newer) {
        return absl::FailedPreconditionError(
            fmt::format("{}: this is log format version {}, and this dwell reads up to version {}; "
                        "upgrade dwell",
                        file.Locate(found.newer->first), found.newer->second, format::kLogVersion));
      }
      any_record |= found.records > 0;
      // A folder may also hold a trace, or another program's log. Those get only the warning below.
      if (found.records > 0 || !file.from_folder) {
        outcome.skipped_lines += found.skipped_lines;
        outcome.damaged_lines += found.damaged_lines;
        for (const auto& [position, cause] : found.faults) {
          if (outcome.skipped.size() == ReadOutcome::kMaxLocated) break;
          outcome.skipped.push_back(fmt::format("{}: {}", file.Locate(position), cause));
        }
      }
      if (!file.failure.empty()) {
        ++outcome.files_cut;
        outcome.warnings.push_back(fmt::format("{}: cannot read it{}: {}", file.name,
                                               found.records > 0 ? " to its end" : "",
                                               format::Printable(file.failure)));
      } else if (found.records == 0 && found.faults.empty()) {
        outcome.warnings.push_back(file.name + ": the log is empty");
      } else if (found.records == 0) {
        const auto& [position, cause] = *found.faults.begin();
        outcome.warnings.push_back(fmt::format(
            "{}: not a dwell log, which is JSON Lines in UTF-8: {}", file.Locate(position), cause));
      }
    }
    if (!any_record) return absl::InvalidArgumentError(absl::StrJoin(outcome.warnings, "\n"));
    return outcome;
  }

 private:
  static void Note(const ParsedLine& parsed, Position position, Findings& findings) {
    if (parsed.version > format::kLogVersion && !findings.newer)
      findings.newer = {position, parsed.version};
    if (parsed.record || (parsed.version != 0 && parsed.fault.empty())) ++findings.records;
    if (parsed.fault.empty()) return;
    ++findings.skipped_lines;
    findings.damaged_lines += parsed.is_foreign ? 0 : 1;
    findings.AddFault(position, parsed.fault);
  }

  // Locks the first unfinished file that no other thread is reading, or else waits for the first.
  FileState* Claim(std::unique_lock<std::mutex>& lock) {
    while (true) {
      std::size_t first = first_unfinished_;
      while (first < files_.size() && files_[first].ended) ++first;
      first_unfinished_ = first;
      if (first == files_.size()) return nullptr;
      std::size_t index = first;
      for (; index < files_.size(); ++index) {
        if (!files_[index].ended && (lock = {files_[index].reading, std::try_to_lock})) break;
      }
      if (index == files_.size()) lock = std::unique_lock(files_[index = first].reading);
      if (!files_[index].ended) return &files_[index];
      lock.unlock();
    }
  }

  void Finish(FileState& file, std::size_t chunk, std::uint32_t lines, const Findings& findings,
              std::uint64_t fresh_bytes) {
    const std::lock_guard lock(mutex_);
    file.chunk_lines.resize(std::max(file.chunk_lines.size(), chunk + 1));
    file.chunk_lines[chunk] = lines;
    file.findings.Merge(findings);
    done_bytes_ += fresh_bytes;
    if (options_.progress) options_.progress(done_bytes_, total_bytes_);
  }

  const ReadOptions& options_;
  std::deque<FileState> files_;
  std::atomic<std::size_t> first_unfinished_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::uint64_t done_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace

absl::StatusOr<ReadOutcome> ReadLogs(
    const ReadOptions& options, const std::function<void(std::size_t, const Record&)>& consume) {
  const absl::StatusOr<std::vector<InputFile>> inputs = FindInputs(options.paths);
  if (!inputs.ok()) return inputs.status();
  Pool pool(options, *inputs);
  // The calling thread takes a part, so the work is done even if no other can be started.
  const auto work = [&](std::size_t thread) {
    pool.Work([&](const Record& record) { consume(thread, record); });
  };
  std::vector<std::future<void>> others;
  others.reserve(options.threads);
  for (std::size_t thread = 1; thread < options.threads; ++thread)
    others.push_back(std::async(std::launch::async | std::launch::deferred, work, thread));
  work(0);
  for (std::future<void>& other : others) other.get();
  return pool.Outcome();
}

}  // namespace dwell::review
