#include "review/render/page/lane_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "review/render/text_table.h"

namespace dwell::review {
namespace {

constexpr std::size_t kLaneBytesOnPage = 2 << 20;
constexpr std::size_t kMostDumpReads = 200;

void WriteLane(const Lane& lane, double zero_us, PageWriter& page) {
  page.Text("name", ThreadText(lane.thread.tid, lane.thread.thread_name) +
                        (lane.thread.pid != 0 ? fmt::format(" of pid {}", lane.thread.pid) : ""));
  page.Field("isOwn", lane.is_own);
  page.Field("knownFrom", lane.known_from_us - zero_us);
  page.Field("knownTo", lane.known_to_us - zero_us);
  page.Array("bars", [&] {
    for (const LaneBar& bar : lane.bars) {
      page.Array([&] {
        page.Value(bar.from_us - zero_us).Value(bar.length_us).Value(page.Name(bar.event));
        page.Value(bar.count).Value(bar.busy_us).Value(bar.seq);
        page.Value((bar.is_open ? 1 : 0) | (bar.is_subject ? 2 : 0));
      });
    }
  });
}

}  // namespace

void LaneWriter::Write(const format::SlowRecord& event) {
  if (!event.begin_us) return Write(std::nullopt, 0, false, "Its record has no monotonic time.");
  std::string note;
  const std::optional<Lanes> lanes =
      FromDump({event, event.delay_us.value_or(0), event.cost_us}, event.dump, note);
  if (lanes) return Write(lanes, *event.begin_us, true, note);
  Write(Lanes::OfRecord(event), *event.begin_us, false,
        note + " These are only the events that its record names.");
}

void LaneWriter::Write(const format::StuckRecord& event, double lasted_us) {
  if (!event.begin_us) return Write(std::nullopt, 0, false, "Its record has no monotonic time.");
  std::string note;
  const std::optional<Lanes> lanes = FromDump({event, 0, lasted_us, true}, event.dump, note);
  Write(lanes, *event.begin_us, lanes.has_value(), note);
}

void LaneWriter::Write(const ProcessExit& exit) {
  std::string note = "No dump has its last moments.";
  const Dump* dump = exit.dump.empty() ? nullptr : Load(exit.dump, note);
  const std::optional<Lanes> lanes =
      dump != nullptr ? Lanes::BeforeExit(exit, *dump) : std::nullopt;
  if (dump != nullptr && !lanes) note = "Its dump has none of its threads.";
  Write(lanes, lanes ? lanes->to_us : 0, lanes.has_value(), note);
}

// A record that names no dump may still lie within one that was taken for another.
std::optional<Lanes> LaneWriter::FromDump(const LaneSubject& subject, std::string_view named,
                                          std::string& note) {
  std::vector<std::string_view> names;
  if (!named.empty()) names.push_back(named);
  for (const Dumps::Entry& entry : dumps_.entries) {
    if (entry.start_us <= subject.event.time.us && subject.event.time.us <= entry.end_us &&
        entry.host == subject.event.host && entry.file != named)
      names.push_back(entry.file);
  }
  note = "No dump covers this incident.";
  for (const std::string_view name : names) {
    std::string its_note;
    const Dump* dump = Load(name, its_note);
    std::optional<Lanes> lanes = dump != nullptr ? Lanes::Around(subject, *dump) : std::nullopt;
    if (lanes || (dump == nullptr && name == names[0])) note = its_note;
    if (lanes) return lanes;
  }
  return std::nullopt;
}

const Dump* LaneWriter::Load(std::string_view name, std::string& note) {
  if (bytes_ > kLaneBytesOnPage || (name != loaded_name_ && reads_ == kMostDumpReads)) {
    note = fmt::format("The page had no room for its dump, {}.", name);
    page_.LeaveOut(1, "uses of a dump for the lanes of a lesser incident");
    return nullptr;
  }
  if (name != loaded_name_) {
    loaded_name_ = name;
    loaded_ = finder_.Read(name);
    reads_ += absl::IsNotFound(loaded_.status()) ? 0 : 1;
  }
  if (!loaded_.ok()) {
    note = fmt::format("No dump could be read: {}.", std::string(loaded_.status().message()));
    return nullptr;
  }
  note = fmt::format("From the dump {}{}.", name,
                     loaded_->warning.empty() ? "" : ", which is cut short or damaged");
  return &*loaded_;
}

void LaneWriter::Write(const std::optional<Lanes>& lanes, double zero_us, bool is_from_dump,
                       const std::string& note) {
  const std::size_t size_before = page_.size();
  const Lanes none{.from_us = zero_us, .to_us = zero_us};
  const Lanes& window = lanes ? *lanes : none;
  page_.Object("lanes", [&] {
    page_.Field("isFromDump", is_from_dump);
    page_.Text("note", note);
    page_.Field("from", window.from_us - zero_us).Field("to", window.to_us - zero_us);
    page_.Field("moreThreads", window.left_out);
    page_.List("threads", window.lanes, [&](const Lane& lane) { WriteLane(lane, zero_us, page_); });
    page_.Array("marks", [&] {
      for (const format::DumpedMark& mark : window.marks)
        page_.Array([&] { page_.Value(mark.at_us - zero_us).Value(page_.Name(mark.text)); });
    });
  });
  if (is_from_dump) bytes_ += page_.size() - size_before;
}

}  // namespace dwell::review
