// Finds a key's slot, or earns it one. segment/keys.h has the method.

#include "telemetry/format/text.h"
#include "telemetry/record/extras.h"
#include "telemetry/record/name_registry.h"
#include "telemetry/record/quick_bins.h"

namespace dwell::internal {
namespace {

// The first slot of each of the key's two groups.
DWELL_INLINE std::array<std::size_t, 2> GroupsOf(std::uint64_t hash) {
  constexpr std::size_t kMask = KeyTable::kSlots - KeyTable::kWays;
  return {hash >> 2 & kMask, hash >> 12 & kMask};
}

DWELL_INLINE KeyId IdIn(const KeyTable& table, std::size_t type, std::size_t slot) {
  return KeyId::Of(type, slot, table.generations[slot].load(std::memory_order_relaxed));
}

// Whether the key leads its bin by enough.
bool Vote(KeyVotes::Bin& bin, std::uint64_t hash) {
  const auto name = static_cast<std::uint16_t>(hash >> 48);
  if (bin.lead == 0) bin.leader = name;
  if (bin.leader != name) {
    --bin.lead;
  } else if (bin.lead < KeyVotes::kToWin) {
    ++bin.lead;
  }
  return bin.leader == name && bin.lead == KeyVotes::kToWin;
}

// The emptier group goes first, which keeps the groups even. Returns kOtherSlot if both are full.
std::size_t TakeSlot(KeyTable& table, std::uint64_t hash, std::string_view name) {
  const auto free_in = [&table](std::size_t group) {
    return std::count(table.hashes + std::max<std::size_t>(group, 1),
                      table.hashes + group + KeyTable::kWays, KeyTable::kFree);
  };
  const auto [first, second] = GroupsOf(hash);
  const std::size_t group = free_in(first) >= free_in(second) ? first : second;
  for (std::size_t slot = std::max<std::size_t>(group, 1); slot < group + KeyTable::kWays; ++slot) {
    std::uint64_t seen = table.hashes[slot].load();
    if (seen == hash) return slot;
    if (seen != KeyTable::kFree ||
        !table.hashes[slot].compare_exchange_strong(seen, KeyTable::kChanging))
      continue;
    name = format::CutAtCharacter(name, kMaxNameBytes);
    table.names[slot].size =
        static_cast<std::uint8_t>(name.copy(table.names[slot].text, name.size()));
    table.came_late[slot] = table.is_contested.load();
    table.hashes[slot].store(hash);
    table.used.fetch_add(1);
    return slot;
  }
  return KeyTable::kOtherSlot;
}

[[gnu::noinline]] KeyId AdmitKey(std::size_t type, std::uint64_t hash, std::string_view name) {
  const Segment segment = *this_thread.segment;
  SharedOffset<KeyTable>& shared = segment.header().keys[type];
  if (!shared.Load()) shared.PublishFirst(segment.Allocate<KeyTable>(Use::kStatistics));
  KeyTable* table = segment.Find(shared.Load());
  if (table == nullptr) return KeyId::Of(type, KeyTable::kOtherSlot, 0);

  if (table->is_contested.load() == 0) {
    const std::size_t slot = table->used.load() < KeyTable::kUncontested
                                 ? TakeSlot(*table, hash, name)
                                 : KeyTable::kOtherSlot;
    if (slot != KeyTable::kOtherSlot) return IdIn(*table, type, slot);
    table->is_contested.store(1);
  }
  SharedOffset<KeyVotes>& own = this_thread.slot->key_votes[type];
  if (!own.Peek()) own.Publish(segment.Allocate<KeyVotes>(Use::kThread));
  std::size_t slot = KeyTable::kOtherSlot;
  if (KeyVotes* votes = segment.Find(own.Peek())) {
    KeyVotes::Bin& bin = votes->bins[KeyVotes::BinOf(hash)];
    if (Vote(bin, hash)) slot = TakeSlot(*table, hash, name);
    slot != KeyTable::kOtherSlot ? void(bin.lead = 0) : Increment(bin.misses);
  }
  return IdIn(*table, type, slot);
}

DWELL_INLINE KeyId LookUpKey(std::size_t type, std::string_view name) {
  const std::uint64_t hash = KeyTable::HashOf(name);
  // With no table, this reads the segment's zeros.
  const KeyTable& table =
      At(this_thread.segment_base, this_thread.segment->header().keys[type].Load());
  static_assert(sizeof table.hashes <= Segment::kZeroBytes);
  for (const std::size_t group : GroupsOf(hash)) {
    for (std::size_t slot = group; slot < group + KeyTable::kWays; ++slot) {
      if (table.hashes[slot].load(std::memory_order_relaxed) == hash)
        return IdIn(table, type, slot);
    }
  }
  return AdmitKey(type, hash, name);
}

}  // namespace

KeyId FindKey(KeyType type, std::string_view name) noexcept {
  return LookUpKey(Index(type) % kMaxKeyTypes, name);
}

void AddToKey(SeriesKind kind, KeyId key, Tick ticks, bool is_slow) noexcept {
  const Offset<KeyTable> table = this_thread.segment->header().keys[key.type()].Load();
  const bool is_current = table && At(this_thread.segment_base, table).IsCurrent(key);
  const SeriesName name{kind, key.type(), is_current ? key.slot() : KeyTable::kOtherSlot};
  const CellValue value{kCostCell, ticks};
  if (DWELL_LIKELY(is_slow ? AddToSeries(name, {value}, true) : AddQuickly(name, value))) return;
  CountLoss(format::HealthCounter::kUnrecorded);
}

void SetKey(Ticket ticket, KeyType key_type, std::string_view name) noexcept {
  if (!IsOpen(ticket)) return;
  WhileBusy([&](OpenEvent * /*open*/) __attribute__((always_inline)) {
    auto& event = static_cast<OpenEvent&>(*ticket.frame);
    EventExtras& more = event.more;
    const std::size_t type = Index(key_type) % kMaxKeyTypes;
    const KeyId key = LookUpKey(type, name);
    const KeyId first{more.flow_key.load(std::memory_order_relaxed)};
    if (!first || first.type() == type) more.flow_key.store(key.bits, std::memory_order_relaxed);
    if (DWELL_UNLIKELY(first) && first.type() == type && first.bits != key.bits)
      event.extras |= kHasMixedKeys;
    more.keys[type] = key;
    event.extras |= 1U << type;
    // Only the table knows the names of the others, and a record needs this one's too.
    if (DWELL_UNLIKELY(key.slot() == KeyTable::kOtherSlot))
      StoreTag(event, RegisteredNames().keys[type], name);
  });
}

}  // namespace dwell::internal
