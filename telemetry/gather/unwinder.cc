#include "telemetry/gather/unwinder.h"

#include <algorithm>
#include <cstring>

#include "telemetry/gather/code_file.h"

namespace dwell::internal {
namespace {

// Above these, arm64 keeps a return address's signature.
constexpr std::uint64_t kAddressBits = (std::uint64_t{1} << 48) - 1;
constexpr std::size_t kMostGuesses = 48;
constexpr std::uint64_t kLargestFrameBytes = 8 << 20;

#ifdef __aarch64__
constexpr bool kIsArm = true;
#else
constexpr bool kIsArm = false;
#endif

class StackWalk {
 public:
  enum class End : std::uint8_t { kAtEntry, kCut, kNeedsRegister };

  StackWalk(std::uint64_t base, std::span<const char> copy, const ModuleMap& modules,
            const MemoryReader& read)
      : base_(base), copy_(copy), modules_(modules), read_(read) {}

  // Adds the callers of the frame at `registers`, which it leaves at the last one.
  End AddCallers(Registers& registers, Stack& stack) {
    std::optional<std::size_t> frames_from_copy;
    End end = End::kCut;
    bool is_return_address = stack.size() > 1;
    used_live_memory_ = false;
    while (stack.size() < kMaxStackFrames) {
      const std::optional<FrameRule> rule =
          RuleAt(registers.program_counter - (is_return_address ? 1 : 0));
      Registers caller;
      const std::optional<End> stop =
          rule ? StepByRule(*rule, registers, caller) : StepByFramePointer(registers, caller);
      if (used_live_memory_ && !frames_from_copy) frames_from_copy = stack.size();
      end = stop.value_or(End::kCut);
      if (stop || caller.program_counter == 0) break;
      is_return_address = !(rule && rule->is_signal_frame);
      stack.push_back((registers = caller).program_counter);
    }
    if (end == End::kAtEntry) return end;
    if (frames_from_copy) stack.resize(*frames_from_copy);
    // A word that is no return address must not reach a log. One in no module, as a JIT's is,
    // counts only if it leads back to one.
    while (stack.size() > 1 && modules_.Find(stack.back()) == nullptr) stack.pop_back();
    return frames_from_copy ? End::kCut : end;
  }

  // A frame record is the caller's frame pointer and then the return address. The stack also holds
  // stale ones, so those go first whose call instruction leads to this very function.
  void GuessFrameRecord(const Registers& registers, Stack& stack) {
    if (!registers.stack_pointer) return;
    const std::uint64_t function = StartOfFunction(registers.program_counter - 1);
    std::vector<std::pair<Call, std::uint64_t>> records;
    for (std::uint64_t at = *registers.stack_pointer;
         at - base_ + 16 <= copy_.size() && records.size() < kMostGuesses; at += 8) {
      const std::uint64_t return_address = Word(at + 8).value_or(0) & kAddressBits;
      if (modules_.Find(return_address) == nullptr) continue;
      const Call call = CallBefore(return_address, function);
      if (call != Call::kNone) records.emplace_back(call, at);
      if (call == Call::kToFunction) break;
    }
    std::ranges::sort(records);
    // A stale record can lead through a word of data and on to the true callers. That looks like a
    // JIT's frame, so such a walk is taken only if no other reaches the entry.
    Stack doubtful;
    const auto is_in_module = [&](std::uint64_t frame) { return modules_.Find(frame) != nullptr; };
    for (const auto& [call, at] : records) {
      Registers caller;
      StepByFramePointer({.frame_pointer = at}, caller);
      Stack longer = stack;
      longer.push_back(caller.program_counter);
      const bool is_whole = AddCallers(caller, longer) == End::kAtEntry;
      if (call == Call::kToFunction || (is_whole && std::ranges::all_of(longer, is_in_module))) {
        stack = std::move(longer);
        return;
      }
      if (is_whole && doubtful.empty()) doubtful = std::move(longer);
    }
    if (!doubtful.empty()) stack = std::move(doubtful);
  }

 private:
  enum class Call : std::uint8_t { kToFunction, kIndirect, kElsewhere, kNone };  // Likeliest first.

  std::optional<FrameRule> RuleAt(std::uint64_t address) const {
    const ModuleMap::Module* module = modules_.Find(address);
    if (module == nullptr || module->file == nullptr) return std::nullopt;
    return module->file->RuleAt(address - module->bias);
  }

  std::uint64_t StartOfFunction(std::uint64_t address) const {
    const ModuleMap::Module* module = modules_.Find(address);
    if (module == nullptr || module->file == nullptr) return 0;
    return module->file->FunctionAt(address - module->bias).start + module->bias;
  }

  std::optional<std::uint64_t> Word(std::uint64_t address) {
    std::uint64_t word = 0;
    if (address < base_) return std::nullopt;
    if (copy_.size() >= sizeof word && address - base_ <= copy_.size() - sizeof word) {
      std::memcpy(&word, &copy_[address - base_], sizeof word);
      return word;
    }
    used_live_memory_ = true;
    if (read_(address, {reinterpret_cast<char*>(&word), sizeof word}) != sizeof word)
      return std::nullopt;
    return word;
  }

  std::optional<std::uint64_t> PointerAt(std::uint64_t address) const {
    std::uint64_t pointer = 0;
    const bool is_read =
        read_(address, {reinterpret_cast<char*>(&pointer), sizeof pointer}) == sizeof pointer;
    return is_read ? std::optional(pointer) : std::nullopt;
  }

  // On x86-64 a call into another library goes to a stub in the PLT: `jmp *offset(%rip)`, which may
  // follow an `endbr64` and a `bnd` prefix.
  std::optional<std::uint64_t> TargetOfStub(std::uint64_t stub) const {
    char code[11];
    const std::size_t jump = std::string_view(code, read_(stub, code)).find("\xff\x25");
    std::int32_t offset = 0;
    if (jump > sizeof code - 2 - sizeof offset) return std::nullopt;
    std::memcpy(&offset, code + jump + 2, sizeof offset);
    return PointerAt(stub + jump + 2 + sizeof offset + offset);
  }

  Call CallBefore(std::uint64_t return_address, std::uint64_t function) const {
    unsigned char code[8];
    if (read_(return_address - sizeof code, {reinterpret_cast<char*>(code), sizeof code}) !=
        sizeof code)
      return Call::kElsewhere;
    std::int32_t last = 0;
    std::memcpy(&last, code + 4, sizeof last);
    const auto direct = [&](std::int64_t distance) {
      return return_address + distance == function ? Call::kToFunction : Call::kElsewhere;
    };
    if (kIsArm) {
      const auto instruction = static_cast<std::uint32_t>(last);
      if (instruction >> 26 == 0x25)  // bl
        return direct((static_cast<std::int32_t>(instruction << 6) >> 4) - 4);
      return (instruction & 0xfefff000) == 0xd63f0000 ? Call::kIndirect : Call::kNone;  // blr
    }
    if (code[3] == 0xe8)
      return TargetOfStub(return_address + last) == function ? Call::kToFunction : direct(last);
    if (code[2] == 0xff && code[3] == 0x15 && PointerAt(return_address + last) == function)
      return Call::kToFunction;  // call *offset(%rip), as -fno-plt makes it.
    for (std::size_t i = 1; i + 1 < sizeof code; ++i) {
      if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10) return Call::kIndirect;
    }
    return Call::kNone;
  }

  // These two return nothing if there is a caller.
  std::optional<End> StepByRule(const FrameRule& rule, const Registers& now, Registers& caller) {
    using enum FrameRule::Source::Base;
    if (rule.return_address.base == kUndefined) return End::kAtEntry;
    const auto value = [&](const FrameRule::Source& source,
                           std::optional<std::uint64_t> unchanged) {
      if (source.base == kUnchanged) return unchanged;
      const std::optional<std::uint64_t> base = source.base == kFrameAddress ? caller.stack_pointer
                                                : source.base == kStackPointer ? now.stack_pointer
                                                : source.base == kFramePointer ? now.frame_pointer
                                                                               : std::nullopt;
      if (!base) return base;
      return source.is_stored ? Word(*base + source.offset) : *base + source.offset;
    };
    caller.stack_pointer = value(rule.frame_address, std::nullopt);
    // On arm64 a frame record leaves the stack pointer unknown, but the rule says where it lies.
    if (!now.stack_pointer && now.frame_pointer && rule.frame_pointer.base == kFrameAddress)
      caller.stack_pointer = *now.frame_pointer - rule.frame_pointer.offset;
    if (!caller.stack_pointer)
      return rule.frame_address.base == kFramePointer ? End::kNeedsRegister : End::kCut;
    const std::optional<std::uint64_t> return_address = value(rule.return_address, now.link);
    if (!return_address)
      return rule.return_address.base == kUnchanged ? End::kNeedsRegister : End::kCut;
    caller.program_counter = *return_address & kAddressBits;
    caller.frame_pointer = value(rule.frame_pointer, now.frame_pointer);
    return std::nullopt;
  }

  std::optional<End> StepByFramePointer(const Registers& now, Registers& caller) {
    if (!now.frame_pointer) return End::kNeedsRegister;
    const std::uint64_t record = *now.frame_pointer;
    if (record % 8 != 0 || record - now.stack_pointer.value_or(record) > kLargestFrameBytes)
      return End::kCut;
    caller.frame_pointer = Word(record);
    caller.program_counter = Word(record + 8).value_or(0) & kAddressBits;
    if (!kIsArm) caller.stack_pointer = record + 16;
    return std::nullopt;
  }

  const std::uint64_t base_;
  const std::span<const char> copy_;
  const ModuleMap& modules_;
  const MemoryReader& read_;
  bool used_live_memory_ = false;
};

}  // namespace

Stack Unwind(const Registers& registers, std::span<const char> copy, const ModuleMap& modules,
             const MemoryReader& read) {
  StackWalk walk(registers.stack_pointer.value_or(0), copy, modules, read);
  Stack stack = {registers.program_counter};
  if (Registers last = registers; walk.AddCallers(last, stack) == StackWalk::End::kNeedsRegister)
    walk.GuessFrameRecord(last, stack);
  return stack;
}

}  // namespace dwell::internal
