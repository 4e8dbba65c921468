#include "scheduler_sim/faults/journal.h"

#include <cerrno>
#include <system_error>

#include "telemetry/format/json_writer.h"
#include "telemetry/format/text.h"

namespace dwell::sim {
namespace {

absl::Status JournalError(const std::string& path, int error) {
  return absl::UnavailableError(format::Printable(path) + ": cannot write the fault log: " +
                                std::generic_category().message(error));
}

// `bucket` is null for a handler's run.
std::string JournalLine(std::string_view kind, const HandlerRun& where,
                        std::optional<std::string_view> bucket) {
  std::string line;
  format::JsonWriter json(line);
  json.Object([&] {
    json.Field("kind", kind).Field("resource", where.resource);
    json.Field("event", NameOf(where.kind)).Field("bucket", bucket);
    json.Field("tid", where.tid).Field("begin_us", format::Us{InMicroseconds(where.begin)});
    json.Field("duration_us", format::Us{InMicroseconds(where.end - where.begin)});
  });
  return line + '\n';
}

}  // namespace

absl::StatusOr<std::unique_ptr<JournalFile>> JournalFile::Create(const std::string& path,
                                                                 bool lists_runs) {
  std::FILE* const file = std::fopen(path.c_str(), "we");
  if (file == nullptr) return JournalError(path, errno);
  return std::unique_ptr<JournalFile>(new JournalFile(path, file, lists_runs));
}

void JournalFile::Add(const Injection& injection) {
  const FaultSpec& fault = *injection.fault;
  Write(JournalLine(
      NameOf(fault.kind),
      {fault.resource, NameOf(fault.site).event, injection.tid, injection.begin, injection.end},
      fault.bucket()));
}

void JournalFile::AddRun(const HandlerRun& run) { Write(JournalLine("run", run, std::nullopt)); }

void JournalFile::Write(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (std::fputs(line.c_str(), file_) < 0) error_ = errno;
}

absl::Status JournalFile::Close() {
  const std::lock_guard lock(mutex_);
  if (file_ != nullptr && std::fclose(std::exchange(file_, nullptr)) != 0) error_ = errno;
  return error_ == 0 ? absl::OkStatus() : JournalError(path_, error_);
}

}  // namespace dwell::sim
