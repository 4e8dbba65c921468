#include "review/analyse/processes.h"

#include "review/analyse/incidents.h"

namespace dwell::review {
namespace {

ProcessNote NoteOf(const auto& record) {
  return {.time_us = record.time.us,
          .host = std::string(record.host),
          .pid = record.pid,
          .run = std::string(record.run),
          .program = std::string(record.program),
          .why = std::string(record.why)};
}

}  // namespace

bool ProcessExit::Failed() const {
  if (how == "exited" || how == "exec") return status.value_or(0) != 0;
  return Died() || !open_events.empty();
}

bool ProcessExit::operator<(const ProcessExit& other) const {
  const auto order = [](const ProcessExit& exit) {
    return std::tuple_cat(std::tuple(!exit.Failed()), exit.Key(),
                          std::tie(exit.how, exit.status, exit.signal, exit.open_events));
  };
  return order(*this) < order(other);
}

void Processes::Add(const format::ExitRecord& exit) {
  ProcessExit kept{NoteOf(exit), std::string(exit.how), exit.status, exit.signal};
  for (const format::LastEvent& open : exit.open_events) {
    kept.open_events.push_back(
        {open.tid, open.seq, std::string(open.event), std::string(open.bucket), open.cost_us,
         open.request.empty() ? TagsText(open.tags) : std::string(open.request)});
  }
  kept.is_recovered = exit.is_recovered;
  kept.dump = exit.dump;
  exits.insert(std::move(kept));
}

void Processes::Add(const format::UnmeasuredRecord& process) { unmeasured.insert(NoteOf(process)); }

void Processes::Merge(const Processes& other) {
  exits.insert(other.exits.begin(), other.exits.end());
  unmeasured.insert(other.unmeasured.begin(), other.unmeasured.end());
}

}  // namespace dwell::review
