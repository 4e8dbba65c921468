#include "review/render/evidence_text.h"

#include <fmt/format.h>

#include "review/render/event_parts.h"
#include "review/render/text_table.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

constexpr std::size_t kStacksShown = 5;

void AddIfAny(TextTable& table, const char* name, std::string_view value) {
  if (!value.empty()) table.Add({name, std::string(value)});
}

void PrintFrames(const std::vector<std::string>& frames, const char* indent, std::ostream& out) {
  for (const std::string& frame : frames) out << indent << format::Printable(frame) << '\n';
}

void PrintRequest(const format::Request& request, std::ostream& out) {
  TextTable table("ll");
  table.Add({"client", std::string(request.client.empty() ? "unknown" : request.client)});
  AddIfAny(table, "protocol", request.protocol);
  for (const auto& [verb, count] : request.commands)
    table.Add({"command", count == 1 ? std::string(verb) : fmt::format("{} x {}", count, verb)});
  if (request.has_more == true) table.Add({"command", "more, past the bytes that were copied"});
  AddIfAny(table, "target", request.target);
  AddIfAny(table, "unknown", request.why_unknown);
  table.Print(out << "\nRequest\n");
}

void PrintWait(const format::Wait& wait, Symbolizer& symbolizer, std::ostream& out) {
  TextTable table("ll");
  table.Add({"state", std::string(wait.state)});
  AddIfAny(table, "system call", wait.syscall);
  if (wait.fd) table.Add({"descriptor", fmt::format("{} {}", *wait.fd, wait.object)});
  AddIfAny(table, "in the kernel", wait.wchan);
  if (wait.address) table.Add({"called from", AddressText(*wait.address, symbolizer)});
  table.Print(out << "\nSeen waiting\n");
}

void PrintOtherThread(const std::string& lead, const format::OtherThread& thread,
                      Symbolizer& symbolizer, std::ostream& out) {
  std::string text = fmt::format("{}\"{}\"", lead, thread.name);
  if (thread.pid != 0) text += fmt::format(", pid {}", thread.pid);
  if (thread.tid != 0) text += fmt::format(", thread {}", thread.tid);
  if (thread.open)
    text += fmt::format(", in {} #{}:{}", thread.open->event, thread.open->thread_index,
                        thread.open->seq);
  if (!thread.doing.empty()) text += fmt::format(": {}", thread.doing);
  out << "  " << format::Printable(text) << '\n';
  PrintFrames(FramesText(thread.frames, symbolizer), "    ", out);
}

void PrintOthers(const format::Gathered& gathered, Symbolizer& symbolizer, std::ostream& out) {
  if (!gathered.locks.empty())
    out << (gathered.is_deadlock == true ? "\nLocks, in a deadlock\n"
                                         : "\nLocks, from the one that it waited for\n");
  for (const auto& [lock, holder] : gathered.locks) {
    if (holder)
      PrintOtherThread(fmt::format("{}, held by ", format::NameOf(lock)), *holder, symbolizer, out);
    if (!holder) out << "  " << format::NameOf(lock) << ", which names no owner\n";
  }
  if (!gathered.others.empty()) out << "\nOther threads that were busy\n";
  for (const format::OtherThread& other : gathered.others)
    PrintOtherThread("", other, symbolizer, out);
  if (gathered.competitors.empty()) return;
  TextTable table("rll");
  for (const auto& [name, pid, count, share] : gathered.competitors) {
    table.Add({ShareText(share, 1), std::string(name),
               pid == 0 ? Plural(count, "thread") + " of this process"
                        : fmt::format("pid {}, of {} by that name", pid, count)});
  }
  table.Print(out << "\nLikeliest to have had the CPU\n");
}

std::string WhyNoStack(std::string_view reason) {
  constexpr std::pair<std::string_view, std::string_view> kMeanings[] = {
      {"in_kernel",
       "it ran in the kernel, which only perf_event_paranoid 1 or less lets dwell sample"},
      {"paranoid", "kernel.perf_event_paranoid is above 2"},
      {"forbidden", "perf_event_open is refused"},
      {"no_access", "the kernel hides the thread's registers or memory, as after a change of user"},
      {"not_running", "its time went before it began, or while it could not run"},
      {"not_seen", "it ended before the observer had a look"},
      {"budget", "too many threads were stalled at once"},
      {"too_many_stalls", "too many threads were being sampled"},
      {"memory_map_lock", "reading its stack had to wait for the same lock"},
      {format::kProcessEnded, "its process died first, and this record was recovered afterwards"},
      {"deadline", "reading the process's memory took too long"}};
  for (const auto& [known, meaning] : kMeanings) {
    if (known == reason) return fmt::format("{}: {}", reason, meaning);
  }
  return std::string(reason);
}

void PrintStacks(const format::Gathered& gathered, Symbolizer& symbolizer, std::ostream& out) {
  std::vector<NamedStack> stacks = CommonestStacks(gathered, symbolizer);
  std::uint64_t samples = 0;
  for (const NamedStack& stack : stacks) samples += stack.is_waiting ? 0 : stack.count;
  stacks.resize(std::min(stacks.size(), kStacksShown));
  for (const auto& [frames, count, is_waiting] : stacks) {
    if (is_waiting) out << "\nStack that it waited in\n";
    if (!is_waiting) out << "\nStack in " << count << " of " << Plural(samples, "sample") << '\n';
    PrintFrames(frames, "  ", out);
  }
}

}  // namespace

std::string MissingStacksText(std::string_view reason) {
  return reason.empty() ? "" : "No stacks could be sampled: " + WhyNoStack(reason);
}

void PrintGathered(const format::Gathered& gathered, Symbolizer& symbolizer, std::ostream& out) {
  if (gathered.request) PrintRequest(*gathered.request, out);
  if (gathered.wait) PrintWait(*gathered.wait, symbolizer, out);
  PrintOthers(gathered, symbolizer, out);
  if (!gathered.stacks_missing.empty())
    out << '\n' << format::Printable(MissingStacksText(gathered.stacks_missing)) << '\n';
  if (!gathered.missing.empty()) {
    TextTable table("ll");
    for (const auto& [gatherer, why] : gathered.missing)
      table.Add({std::string(gatherer), std::string(why)});
    table.Print(out << "\nEvidence that is missing\n");
  }
  PrintStacks(gathered, symbolizer, out);
}

}  // namespace dwell::review
