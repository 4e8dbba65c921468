#include "telemetry/report/code_addresses.h"

#include <fmt/core.h>

#include <algorithm>

#include "telemetry/format/text.h"

namespace dwell::internal {
namespace {

// The commonest stacks are written until they hold this many frames, which is about 8 KiB.
constexpr std::size_t kMaxFramesWritten = 600;

}  // namespace

const ModuleMap::Module* CodeAddresses::Find(std::uint64_t address) {
  if (modules_ == nullptr) modules_ = target_.Modules();
  return modules_->Find(address);
}

format::Address CodeAddresses::Of(std::uint64_t address) {
  const ModuleMap::Module* module = Find(address);
  if (module == nullptr) return {.offset = address};
  return {module->path, module->build_id, address - module->bias};
}

std::string CodeAddresses::Describe(std::uint64_t address) {
  const ModuleMap::Module* module = Find(address);
  if (module == nullptr) return fmt::format("{:#x}", address);
  std::string name = target_.FunctionAt(*module, address - module->bias);
  return !name.empty()
             ? name
             : fmt::format("{}+{:#x}", format::BaseName(module->path), address - module->bias);
}

format::Stacks CodeAddresses::Stacks(const Evidence& evidence) {
  // Code without frame pointers leaves data where a return address should be, so a stack ends at
  // the first caller that is in no module.
  std::map<Stack, std::uint64_t> trimmed;
  for (const auto& [stack, count] : evidence.stacks) {
    const auto stray = std::find_if(stack.begin() + 1, stack.end(),
                                    [this](std::uint64_t at) { return Find(at) == nullptr; });
    trimmed[{stack.begin(), stray}] += count;
  }
  std::vector<std::pair<Stack, std::uint64_t>> by_count(trimmed.begin(), trimmed.end());
  std::stable_sort(by_count.begin(), by_count.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });

  format::Stacks stacks{.period_us = format::InUs(StackSampler::kPeriod),
                        .lost = evidence.samples_lost};
  std::size_t frames = 0;
  for (const auto& [stack, count] : by_count) {
    if ((frames += stack.size() + 2) > kMaxFramesWritten) {
      stacks.lost += count;
      continue;
    }
    stacks.samples.push_back({.count = count});
    for (const std::uint64_t address : stack) stacks.samples.back().frames.push_back(Of(address));
  }
  return stacks;
}

format::Gathered CodeAddresses::Gathered(const Evidence& evidence,
                                         const std::optional<ThreadWait>& wait) {
  format::Gathered gathered{.stacks_missing = evidence.stacks_missing};
  if (wait) {
    gathered.wait = {wait->StateName(), wait->syscall, wait->wchan,
                     wait->address != 0 ? std::optional(Of(wait->address)) : std::nullopt};
  }
  if (!evidence.stacks.empty()) gathered.stacks = Stacks(evidence);
  return gathered;
}

}  // namespace dwell::internal
