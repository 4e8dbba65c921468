// Carries marks, changes of settings and requests for dumps from any thread to the reporter. Nobody
// ever waits.

#ifndef DWELL_TELEMETRY_SEGMENT_NOTES_H_
#define DWELL_TELEMETRY_SEGMENT_NOTES_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "dwell/event.h"
#include "telemetry/format/text.h"

namespace dwell::internal {

struct Note {
  enum class Kind : std::uint8_t {
    kMark,
    kChangeByHost,
    kChangeByOperator,
    kLastMark,  // No rate limit applies to it.
    kDumpRequest,
  };

  static Note Of(Kind kind, std::string_view text, Tick at) noexcept {
    text = format::CutAtCharacter(text, kMaxMarkBytes);
    Note note{at, kind, static_cast<std::uint8_t>(text.size()), {}};
    std::copy(text.begin(), text.end(), note.bytes);
    return note;
  }

  std::string_view text() const noexcept {
    return {bytes, std::min<std::size_t>(size, sizeof bytes)};
  }

  Tick at;
  Kind kind;
  std::uint8_t size;
  char bytes[kMaxMarkBytes];
};

class NoteQueue {
 public:
  static constexpr std::size_t kCapacity = 512;

  // False if it is full.
  bool Post(const Note& note) noexcept {
    std::uint64_t number = posted_.load();
    do {
      if (number >= taken_.load() + kCapacity) return false;
    } while (!posted_.compare_exchange_weak(number, number + 1));
    Entry& entry = entries_[number % kCapacity];
    entry.note = note;
    entry.holds.store(number + 1);
    return true;
  }

  // For one thread at a time.
  bool Take(Note& note) noexcept {
    const std::uint64_t number = taken_.load();
    const Entry& entry = entries_[number % kCapacity];
    if (entry.holds.load() != number + 1) return false;
    note = entry.note;
    taken_.store(number + 1);
    return true;
  }

  // The number of the note that Take gives next.
  std::uint64_t front() const noexcept { return taken_.load(); }
  // For any thread, once the log has that note.
  void SetLogged(std::uint64_t number) noexcept {
    entries_[number % kCapacity].logged.store(number + 1);
  }

  // For the queue of a process that has died. Calls visit(note, is_logged), oldest first.
  template <typename Visit>
  void ForEachLeft(const Visit& visit) const {
    const std::uint64_t end = posted_.load();
    for (std::uint64_t number = end - std::min<std::uint64_t>(end, kCapacity); number != end;
         ++number) {
      const Entry& entry = entries_[number % kCapacity];
      if (entry.holds.load() == number + 1) visit(entry.note, entry.logged.load() == number + 1);
    }
  }

 private:
  struct Entry {
    std::atomic<std::uint64_t> holds;   // One more than the number of the note that is whole in it.
    std::atomic<std::uint64_t> logged;  // The same, once the log has it.
    Note note;
  };

  std::atomic<std::uint64_t> posted_;
  std::atomic<std::uint64_t> taken_;
  Entry entries_[kCapacity];
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_SEGMENT_NOTES_H_
