#include "review/read/dump_reader.h"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "review/read/key_of.h"
#include "review/read/line_parser.h"
#include "review/read/record_reader.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

absl::Status Unreadable(const std::string& name, std::string_view cause) {
  return absl::DataLossError(fmt::format("{}: {}", format::Printable(name), cause));
}

absl::Status ReadHead(std::string_view line, const std::string& name, Dump& dump) {
  const auto parser = std::make_shared<simdjson::dom::parser>();
  JsonValue root;
  if (parser->allocate(line.size(), kMaxJsonDepth) != simdjson::SUCCESS ||
      parser->parse(line.data(), line.size()).get(root.element) != simdjson::SUCCESS)
    return Unreadable(name, "it is not a dump of dwell's, or its first line is damaged");
  dump.text = parser;
  try {
    const std::optional<JsonValue> version = root.Member(KeyOf(&format::DumpHead::version));
    if (!version) return Unreadable(name, "it is not a dump of dwell's");
    if (version->Count() != format::kDumpVersion) {
      return Unreadable(name, fmt::format("it is a dump of version {}, and this dwell reads {}",
                                          version->Count(), format::kDumpVersion));
    }
    const std::string_view missing = RecordReader(root, /*with_detail=*/true).Fill(dump.head);
    if (!missing.empty()) RefuseWithout(missing);
  } catch (const BadRecord& bad) {
    return Unreadable(name + ":1", bad.cause);
  }
  return absl::OkStatus();
}

double InUs(auto ns) { return static_cast<double>(ns) / 1e3; }

}  // namespace

absl::StatusOr<Dump> Dump::Parse(std::string_view bytes, const std::string& name) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  Dump dump;
  if (absl::Status status = ReadHead(line, name, dump); !status.ok()) return status;
  bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  if (line.ends_with('\r'))
    return Unreadable(name, "its line ends were converted; copy it again as a binary file");

  std::uint64_t count = 0;
  bool is_whole = true;
  for (format::DumpedThread& thread : dump.head.threads) {
    std::vector<format::PackedEvent>& events = dump.events.emplace_back();
    format::EventCoder coder;
    while (is_whole && events.size() < thread.count) {
      const std::optional<format::PackedEvent> event = coder.Decode(bytes);
      is_whole = event && event->type < dump.head.types.size();
      if (is_whole) events.push_back(*event);
    }
    count += events.size();
    if (events.size() == thread.count) continue;
    thread.from_us = events.empty() ? dump.head.to_us.value
                                    : InUs(events.back().begin_ns) + InUs(events.back().cost_ns);
    dump.head.from_us = std::max<double>(dump.head.from_us, thread.from_us);
    dump.head.start = dump.UtcOf(dump.head.from_us);
  }
  if (!is_whole) {
    dump.warning = fmt::format("{}: it is cut short or damaged, and gave {} of its {} events",
                               format::Printable(name), format::CountText(count),
                               format::CountText(dump.head.count));
  }
  return dump;
}

absl::StatusOr<Dump> Dump::Read(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return Unreadable(path, error.message());
  if (size > kLargestBytes)
    return Unreadable(path, fmt::format("a dump has at most {} MiB", kLargestBytes >> 20));
  const std::ifstream file(path, std::ios::binary);
  if (!file) return Unreadable(path, std::generic_category().message(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return Parse(bytes.view(), path);
}

format::UtcTime Dump::UtcOf(double monotonic_us) const {
  const double before_us = std::clamp(head.to_us - monotonic_us, -1e15, 1e15);
  return {std::max<std::int64_t>(head.time.us - std::llround(before_us), 0)};
}

void Dump::ForEachRecord(const std::function<void(const format::HistoryRecord&)>& visit) const {
  format::HistoryRecord record;
  record.host = head.host;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const format::DumpedThread& thread = head.threads[i];
    record.run = thread.run;
    record.pid = thread.pid;
    record.tid = thread.tid;
    record.thread_index = thread.thread_index;
    record.thread_name = thread.thread_name;
    for (auto event = events[i].rbegin(); event != events[i].rend(); ++event) {
      const format::DumpedType& type = head.types[event->type];
      record.time = UtcOf(InUs(event->begin_ns));
      record.seq = event->seq;
      record.resource = type.resource;
      record.resource_name = type.resource_name;
      record.event = type.event;
      record.flow_type = type.flow_type;
      record.state = type.state;
      record.begin_us = InUs(event->begin_ns);
      record.cost_us = InUs(event->cost_ns);
      record.delay_us.reset();
      if (event->delay_ns) record.delay_us = InUs(*event->delay_ns);
      visit(record);
    }
  }
}

}  // namespace dwell::review
