#include "review/render/chrome_trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "review/read/key_of.h"
#include "review/render/process_rows.h"
#include "review/render/text_table.h"
#include "telemetry/format/json_writer.h"

namespace dwell::review {
namespace {

using format::JsonWriter;

// Perfetto reads a start and a length through doubles, and drops a slice that overlaps its parent's
// end by a nanosecond. Eighths of a microsecond are exact both as doubles and as nanoseconds.
using Step = std::int64_t;
constexpr double kStepsPerUs = 8;

Step ToSteps(double us) { return std::llround(std::clamp(us * kStepsPerUs, 0.0, 0x1p52)); }

struct TraceSlice {
  const EventId* id;
  const TrackEvent* event;
  Step begin;
  Step end;
  std::vector<std::pair<Step, Step>> children;
};

// Orders one thread's slices, parents first, and trims each to its parent.
void Nest(std::vector<TraceSlice>& slices) {
  std::stable_sort(slices.begin(), slices.end(), [](const TraceSlice& a, const TraceSlice& b) {
    return std::pair(a.begin, b.end) < std::pair(b.begin, a.end);
  });
  std::vector<TraceSlice*> open;
  for (TraceSlice& slice : slices) {
    while (!open.empty() && open.back()->end <= slice.begin) open.pop_back();
    if (!open.empty()) {
      slice.end = std::min(slice.end, open.back()->end);
      open.back()->children.emplace_back(slice.begin, slice.end);
    }
    open.push_back(&slice);
  }
}

class TraceWriter {
 public:
  TraceWriter(const Resources& resources, std::ostream& out) : resources_(resources), out_(out) {}

  // `zero_us` is the start of the trace on this run's monotonic clock.
  void BeginRun(const std::string& name, double zero_us) {
    ++pid_;
    zero_us_ = zero_us;
    Name("process_name", 0, name);
  }

  Step At(double monotonic_us) const { return ToSteps(monotonic_us - zero_us_); }

  void Thread(std::int64_t tid, std::vector<TraceSlice>& slices) {
    const std::int64_t track = ++tracks_;
    std::string_view name;
    for (const TraceSlice& slice : slices)
      name = std::max<std::string_view>(name, slice.event->thread_name);
    Name("thread_name", track,
         "thread " + (tid == 0 && name.empty() ? "that has ended" : ThreadText(tid, name)));
    Nest(slices);
    std::map<std::uint64_t, const TraceSlice*> by_seq;
    for (const TraceSlice& slice : slices) by_seq[std::get<2>(*slice.id)] = &slice;
    for (const TraceSlice& slice : slices) {
      EventSlice(track, slice);
      drawn_[*slice.id] = {track, slice.begin, slice.end};
      Buckets(track, slice);
      if (slice.event->source > TrackEvent::Source::kHistory) Queue(track, slice);
      const auto culprit = by_seq.find(slice.event->culprit_seq);
      if (culprit != by_seq.end() && culprit->second->end <= slice.begin)
        Arrow(track, *culprit->second, slice);
    }
  }

  // A viewer hides a thread that has nothing on it.
  void IdleThread(std::int64_t tid, const std::string& name, double since_us) {
    const std::int64_t track = ++tracks_;
    Name("thread_name", track, "thread " + ThreadText(tid, name));
    Write("i", "no events", "history", track, At(since_us),
          [](JsonWriter& json) { json.Field("s", "t"); });
  }

  // Only within one of these does an empty stretch mean that a thread was in no event.
  void DumpStretch(double from_us, double to_us, const std::string& file) {
    const std::string id = fmt::format("{:#x}", ++ids_);
    Write("b", "every event is shown", "dump", 0, At(from_us), [&](JsonWriter& json) {
      json.Field("id", id).Object("args", [&] { json.Field("dump", file); });
    });
    Write("e", "every event is shown", "dump", 0, At(std::max(from_us, to_us)),
          [&](JsonWriter& json) { json.Field("id", id); });
  }

  // A row of its own with its stages and waits, and arrows through its events on their threads.
  void Flow(const EventId& flow_id, const TrackFlow& flow) {
    const std::string id = fmt::format("{:#x}", ++ids_);
    const auto with_id = [&id](JsonWriter& json) { json.Field("id", id); };
    const Step end = At(flow.whole.begin_us + flow.whole.length_us);
    Step at = At(flow.whole.begin_us);
    Write("b", flow.whole.name, "flow", 0, at, [&](JsonWriter& json) {
      json.Field("id", id).Object(
          "args", [&] { json.Field("id", IdText(flow_id)).Field("why", flow.why); });
    });
    std::vector<std::pair<std::int64_t, Step>> path;
    for (const TrackFlow::Part& part : flow.parts) {
      const Step from = std::clamp(At(part.begin_us), at, end);
      at = std::clamp(At(part.begin_us + part.length_us), from, end);
      if (const auto drawn = part.event ? drawn_.find(*part.event) : drawn_.end();
          drawn != drawn_.end()) {
        const auto [track, begin, until] = drawn->second;
        path.emplace_back(track, std::clamp((from + at) / 2, begin, std::max(begin, until - 1)));
      }
      if (at == from) continue;
      Write("b", part.name, "flow", 0, from, with_id);
      Write("e", part.name, "flow", 0, at, with_id);
    }
    Write("e", flow.whole.name, "flow", 0, end, with_id);
    for (std::size_t i = 0; path.size() > 1 && i < path.size(); ++i) {
      Write(i == 0                ? "s"
            : i + 1 < path.size() ? "t"
                                  : "f",
            flow.whole.name, "path", path[i].first, path[i].second,
            [&](JsonWriter& json) { json.Field("id", id).Field("bp", "e"); });
    }
  }

  void Throughput(const SeriesKey& key, const std::map<std::pair<double, double>, double>& rates) {
    const std::string name = OnResource(std::get<1>(key), resources_.matter, std::get<0>(key), "");
    const auto point = [&](double at_us, double rate) {
      Write("C", name, "throughput", 0, At(at_us),
            [&](JsonWriter& json) { json.Object("args", [&] { json.Field("events/s", rate); }); });
    };
    for (auto it = rates.begin(); it != rates.end(); ++it) {
      point(it->first.first, it->second);
      // An interval with no events has no summary.
      const auto next = std::next(it);
      if (next == rates.end() || next->first.first > it->first.second + 1000)
        point(it->first.second, 0);
    }
  }

  void Mark(double at_us, const std::string& text) {
    Write("i", text, "mark", 0, At(at_us), [](JsonWriter& json) { json.Field("s", "p"); });
  }

  void Outcome(double at_us, const ProcessRow& row) {
    const ProcessNote& process = *row.process;
    Write("i", ProcessName(process) + ' ' + row.outcome, "process", 0, At(at_us),
          [&](JsonWriter& json) {
            json.Field("s", "p");
            if (!process.why.empty()) json.Object("args", [&] { json.Field("why", process.why); });
          });
  }

 private:
  static format::Us InUs(Step steps) { return {static_cast<double>(steps) / kStepsPerUs}; }

  // A `track` of 0 means the process. Tracks are numbered apart from processes, which share their
  // ids.
  template <typename Fill>
  void Write(const char* phase, std::string_view name, std::string_view category,
             std::int64_t track, Step at, const Fill& fill) {
    constexpr std::int64_t kFirstTrack = 100'000;
    line_ = std::exchange(any_, true) ? ",\n" : "\n";
    JsonWriter json(line_);
    json.Object([&] {
      json.Field("ph", phase).Field("name", name).Field("cat", category).Field("pid", pid_);
      json.Field("tid", track == 0 ? pid_ : kFirstTrack + track).Field("ts", InUs(at));
      fill(json);
    });
    out_ << line_;
  }

  void Name(const char* what, std::int64_t track, const std::string& name) {
    Write("M", what, "__metadata", track, 0,
          [&](JsonWriter& json) { json.Object("args", [&] { json.Field("name", name); }); });
  }

  void EventSlice(std::int64_t track, const TraceSlice& slice) {
    constexpr std::string_view kCategories[] = {"lead_up",      "history", "stuck",
                                                "open_at_exit", "profile", "slow"};
    const TrackEvent& event = *slice.event;
    Write("X", event.event, kCategories[static_cast<int>(event.source)], track, slice.begin,
          [&](JsonWriter& json) {
            json.Field("dur", InUs(slice.end - slice.begin)).Object("args", [&] {
              json.Field("seq", std::get<2>(*slice.id));
              if (event.resource >= 0) json.Field("resource", event.resource);
              if (!event.resource_name.empty()) json.Field("resource_name", event.resource_name);
              json.Field(cost_key_, format::Us{event.cost_us});
              if (event.source == TrackEvent::Source::kHistory && event.delay_us)
                json.Field(delay_key_, format::Us{*event.delay_us});
              if (!event.flow_type.empty()) json.Field("flow", event.flow_type);
              if (event.source >= TrackEvent::Source::kProfile)
                json.Field("verdict", format::NameOf(event.verdict, format::kVerdictNames));
              if (!event.why.empty()) json.Field("why", event.why);
              for (const auto& [key, value] : event.tags) json.Field("tag " + key, value);
            });
          });
  }

  // Only the buckets' totals are known, so they are laid end to end in the gaps between nested
  // events.
  void Buckets(std::int64_t track, const TraceSlice& slice) {
    Step at = slice.begin;
    auto child = slice.children.begin();
    for (const auto& bucket : slice.event->buckets) {
      for (Step left = ToSteps(std::get<1>(bucket)); left > 0 && at < slice.end;) {
        if (child != slice.children.end() && child->first <= at) {
          at = std::max(at, child++->second);
          continue;
        }
        const Step length =
            std::min(left, (child != slice.children.end() ? child->first : slice.end) - at);
        Write("X", std::get<0>(bucket) + " (total)", "bucket", track, at, [&](JsonWriter& json) {
          json.Field("dur", InUs(length)).Object("args", [&] {
            json.Field("total_us", format::Us{std::get<1>(bucket)})
                .Field("uses", std::get<2>(bucket));
            json.Field("position", "unknown");
          });
        });
        at += length;
        left -= length;
      }
    }
  }

  void Queue(std::int64_t track, const TraceSlice& slice) {
    const Step ready = At(slice.event->begin_us - slice.event->delay_us.value_or(0));
    if (ready >= slice.begin) return;
    const std::string name =
        OnResource("queued", resources_.matter, slice.event->resource, slice.event->resource_name);
    const auto id = [hex = fmt::format("{:#x}", ++ids_)](JsonWriter& json) {
      json.Field("id", hex);
    };
    Write("b", name, "queue", track, ready, id);
    Write("e", name, "queue", track, slice.begin, id);
  }

  void Arrow(std::int64_t track, const TraceSlice& culprit, const TraceSlice& victim) {
    const std::string id = fmt::format("{:#x}", ++ids_);
    Write("s", "held up", "incident", track, (culprit.begin + culprit.end) / 2,
          [&](JsonWriter& json) { json.Field("id", id); });
    Write("f", "held up", "incident", track, victim.begin,
          [&](JsonWriter& json) { json.Field("id", id).Field("bp", "e"); });
  }

  const std::string_view cost_key_ = KeyOf(&format::ProfileRecord::cost_us);
  const std::string_view delay_key_ = KeyOf(&format::ProfileRecord::delay_us);
  const Resources resources_;
  std::ostream& out_;
  std::map<EventId, std::tuple<std::int64_t, Step, Step>>
      drawn_;  // Its track, its begin and its end.
  std::string line_;
  bool any_ = false;
  std::int64_t pid_ = 0;
  std::int64_t tracks_ = 0;
  std::uint64_t ids_ = 0;
  double zero_us_ = 0;
};

// On the wall clock.
double TraceStartUs(const Tracks& tracks, const std::vector<ProcessRow>& outcomes) {
  double start_us = INFINITY;
  for (const ProcessRow& row : outcomes)
    start_us = std::min(start_us, static_cast<double>(row.process->time_us));
  for (const auto& [id, event] : tracks.events) {
    const double offset_us = tracks.runs.at(std::get<0>(id)).wall_offset_us;
    start_us =
        std::min(start_us, offset_us + std::floor(event.begin_us - event.delay_us.value_or(0)));
  }
  for (const auto& [rank, flow] : tracks.flows)
    start_us = std::min(start_us, tracks.runs.at(std::get<0>(rank.second)).wall_offset_us +
                                      std::floor(flow.whole.begin_us));
  for (const auto& [name, run] : tracks.runs) {
    if (!run.dumps.empty())
      start_us =
          std::min(start_us, run.wall_offset_us + std::floor(std::get<0>(*run.dumps.begin())));
    if (!run.marks.empty())
      start_us = std::min(start_us, run.wall_offset_us + std::floor(run.marks.begin()->first));
    for (const auto& [key, rates] : run.throughput) {
      start_us = std::min(start_us, run.wall_offset_us + std::floor(rates.begin()->first.first));
    }
  }
  return std::isfinite(start_us) ? std::max(start_us, 0.0) : 0;
}

}  // namespace

void RenderChromeTrace(const Tracks& tracks, const Overview& overview, const Resources& resources,
                       std::optional<std::int64_t> resource, std::ostream& out) {
  const std::vector<ProcessRow> outcomes = ProcessRows(overview.processes, SIZE_MAX);
  const double start_us = TraceStartUs(tracks, outcomes);
  out << fmt::format(R"({{"displayTimeUnit":"ms","otherData":{{"start":"{}"}},"traceEvents":[)",
                     IsoTimeText(static_cast<std::int64_t>(start_us)));
  std::map<std::string, std::string> names;
  for (const auto& [key, info] : overview.runs) {
    names[std::get<1>(key)] = fmt::format(
        "{} {} on {}", info.program.empty() ? "pid" : info.program, info.pid, std::get<0>(key));
  }
  std::map<std::string_view, std::vector<const ProcessRow*>> outcomes_by_run;
  for (const ProcessRow& row : outcomes) outcomes_by_run[row.process->run].push_back(&row);
  TraceWriter writer(resources, out);
  const auto write_outcomes = [&writer](const auto& rows, double wall_offset_us) {
    for (const ProcessRow* row : rows)
      writer.Outcome(static_cast<double>(row->process->time_us) - wall_offset_us, *row);
  };
  for (const auto& [run, tracked] : tracks.runs) {
    writer.BeginRun(names.contains(run) ? names[run] : run, start_us - tracked.wall_offset_us);
    std::map<std::pair<std::int64_t, std::int64_t>, std::vector<TraceSlice>> threads;
    for (auto it = tracks.events.lower_bound({run, 0, 0});
         it != tracks.events.end() && std::get<0>(it->first) == run; ++it) {
      const TrackEvent& event = it->second;
      if (event.resource != resource.value_or(event.resource)) continue;
      threads[{std::get<1>(it->first), event.tid}].push_back(
          {&it->first,
           &event,
           writer.At(event.begin_us),
           writer.At(event.begin_us + event.cost_us),
           {}});
    }
    for (auto& [thread, slices] : threads) writer.Thread(thread.second, slices);
    for (const auto& [thread, known] : tracked.threads) {
      if (!resource && !threads.contains(thread))
        writer.IdleThread(thread.second, known.second, known.first);
    }
    for (const auto& [from_us, to_us, file] : tracked.dumps) {
      if (!tracks.truncated) writer.DumpStretch(from_us, to_us, file);
    }
    for (const auto& [rank, flow] : tracks.flows) {
      if (!resource && std::get<0>(rank.second) == run) writer.Flow(rank.second, flow);
    }
    for (const auto& [key, rates] : tracked.throughput) {
      if (std::get<0>(key) == resource.value_or(std::get<0>(key))) writer.Throughput(key, rates);
    }
    for (const auto& [at_us, text] : tracked.marks) writer.Mark(at_us, text);
    if (const auto own = outcomes_by_run.extract(run))
      write_outcomes(own.mapped(), tracked.wall_offset_us);
  }
  // A script may start thousands that have nothing else to show, so they share one row.
  if (!outcomes_by_run.empty()) writer.BeginRun("other processes", start_us);
  for (const auto& [run, rows] : outcomes_by_run) write_outcomes(rows, 0);
  out << "\n]}\n";
}

}  // namespace dwell::review
