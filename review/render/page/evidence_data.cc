#include "review/render/page/evidence_data.h"

#include <fmt/format.h>

#include <algorithm>

#include "review/render/event_parts.h"
#include "review/render/evidence_text.h"
#include "review/render/text_table.h"

namespace dwell::review {
namespace {

std::int64_t StackOf(std::vector<std::string> innermost_first, PageWriter& page) {
  std::ranges::reverse(innermost_first);
  return page.Stack(innermost_first);
}

PageWriter::Facts FactsOf(const format::Request& request) {
  return {{"commands", CommandsText(request) +
                           (request.has_more == true ? ", and more that were not copied" : "")},
          {"target", std::string(request.target)},
          {"client", std::string(request.client.empty() ? "unknown" : request.client)},
          {"protocol", std::string(request.protocol)},
          {"not decoded", std::string(request.why_unknown)}};
}

PageWriter::Facts FactsOf(const format::Wait& wait, Symbolizer& symbolizer) {
  return {{"state", std::string(wait.state)},
          {"system call", std::string(wait.syscall)},
          {"descriptor", wait.fd ? fmt::format("{} {}", *wait.fd, wait.object) : ""},
          {"in the kernel", std::string(wait.wchan)},
          {"called from", wait.address ? AddressText(*wait.address, symbolizer) : ""}};
}

void WriteOtherThread(const format::OtherThread& thread, Symbolizer& symbolizer, PageWriter& page) {
  std::string who = fmt::format("\"{}\"", thread.name);
  if (thread.pid != 0) who += fmt::format(", pid {}", thread.pid);
  if (thread.tid != 0) who += fmt::format(", thread {}", thread.tid);
  if (thread.open) who += fmt::format(", in {} #{}", thread.open->event, thread.open->seq);
  page.Text("who", who);
  page.Text("doing", thread.doing);
  std::vector<std::string> frames = FramesText(thread.frames, symbolizer);
  if (frames.empty() && thread.code)
    frames.assign(thread.code->path.begin(), thread.code->path.end());
  page.Field("stack", StackOf(frames, page));
}

}  // namespace

std::string CommandsText(const format::Request& request) {
  std::vector<std::string> commands;
  commands.reserve(request.commands.size());
  for (const auto& [verb, count] : request.commands)
    commands.push_back(count == 1 ? std::string(verb) : fmt::format("{} x {}", count, verb));
  return fmt::format("{}", fmt::join(commands, ", "));
}

void WriteEvidence(const format::Gathered& gathered, Symbolizer& symbolizer, PageWriter& page) {
  page.Object("evidence", [&] {
    page.NamesAndValues("request",
                        gathered.request ? FactsOf(*gathered.request) : PageWriter::Facts());
    page.NamesAndValues("wait",
                        gathered.wait ? FactsOf(*gathered.wait, symbolizer) : PageWriter::Facts());
    page.Field("isDeadlock", gathered.is_deadlock == true);
    page.List("locks", gathered.locks, [&](const format::Lock& lock) {
      page.Field("kind", format::NameOf(lock.lock));
      if (lock.holder) {
        page.Object("holder", [&] { WriteOtherThread(*lock.holder, symbolizer, page); });
      } else {
        page.Field("holder", std::nullopt);
      }
    });
    page.List("others", gathered.others,
              [&](const format::OtherThread& other) { WriteOtherThread(other, symbolizer, page); });
    page.List("competitors", gathered.competitors, [&](const format::Competitor& competitor) {
      page.Text("name", competitor.name);
      page.Text("who", competitor.pid == 0 ? Plural(competitor.count, "thread") + " of this process"
                                           : fmt::format("pid {}, of {} by that name",
                                                         competitor.pid, competitor.count));
      page.Field("share", competitor.share);
    });
    page.List("stacks", CommonestStacks(gathered, symbolizer), [&](const NamedStack& stack) {
      page.Field("samples", stack.count).Field("isWaiting", stack.is_waiting);
      page.Field("stack", StackOf(stack.frames, page));
    });
    page.Text("whyNoStacks", MissingStacksText(gathered.stacks_missing));
    page.NamesAndValues("missing", {gathered.missing.begin(), gathered.missing.end()});
  });
}

}  // namespace dwell::review
