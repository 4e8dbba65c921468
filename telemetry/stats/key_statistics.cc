#include "telemetry/stats/key_statistics.h"

#include <algorithm>
#include <utility>

namespace dwell::internal {
namespace {

constexpr std::string_view kOtherKeys = "(other)";

// Slots are freed, down to KeyTable::kUncontested, when more than this are in use.
constexpr std::uint32_t kCrowded = 224;
// A key keeps its figures for a while after it has lost its slot.
constexpr std::size_t kMostEntries = 2 * KeyTable::kSlots;
// At each call of FreeSlots, so that use counts for about a minute.
constexpr double kWeightKept = 0.98;

__uint128_t TicksIn(const SeriesTotals& totals) {
  const auto cost = totals.cells.find(kCostCell);
  return cost != totals.cells.end() ? cost->second.total_ticks : 0;
}

}  // namespace

std::uint64_t KeyStatistics::MissesIn(std::size_t type, std::size_t bin) const {
  std::uint64_t misses = 0;
  segment_.ForEachThread([&](std::size_t /*index*/, const ThreadSlot& slot) {
    if (const KeyVotes* votes = segment_.Find(slot.key_votes[type].Load()))
      misses += votes->bins[bin].misses.load();
  });
  return misses;
}

KeyStatistics::Misses KeyStatistics::AllMisses(std::size_t type) const {
  Misses misses = {};
  segment_.ForEachThread([&](std::size_t /*index*/, const ThreadSlot& slot) {
    const KeyVotes* votes = segment_.Find(slot.key_votes[type].Load());
    for (std::size_t bin = 0; votes != nullptr && bin < misses.size(); ++bin)
      misses[bin] += votes->bins[bin].misses.load();
  });
  return misses;
}

void KeyStatistics::DiscardAll() {
  for (std::size_t type = 0; type < kMaxKeyTypes; ++type) {
    KeyTable* table = TableOf(type);
    if (table == nullptr) continue;
    for (std::size_t slot = 1; slot < KeyTable::kSlots; ++slot) {
      table->generations[slot].fetch_add(1);
      table->hashes[slot].store(KeyTable::kFree);
    }
    table->used.store(0);
    table->is_contested.store(0);
    types_[type].before_run = types_[type].before_interval = AllMisses(type);
  }
}

KeyStatistics::Entry& KeyStatistics::EntryAt(std::size_t type, std::size_t slot) {
  Type& own = types_[type];
  if (own.is_known[slot]) return own.entries[own.names[slot]];
  const KeyTable* table = TableOf(type);
  const std::uint64_t hash = table != nullptr ? table->hashes[slot].load() : KeyTable::kFree;
  if (hash <= KeyTable::kChanging) return own.entries[std::string(kOtherKeys)];

  const KeyTable::Name& name = table->names[slot];
  own.names[slot].assign(name.text, std::min<std::size_t>(name.size, sizeof name.text));
  Entry& entry = own.entries[own.names[slot]];
  own.is_known[slot] = true;
  entry.slot = slot;
  entry.bin = KeyVotes::BinOf(hash);
  if (table->came_late[slot] != 0) {
    entry.missed = MissesIn(type, entry.bin) - own.before_run[entry.bin] + own.forgotten[entry.bin];
    entry.has_whole_interval = false;
  }
  return entry;
}

void KeyStatistics::Recharge(Entry& entry) {
  std::size_t bytes = 0;
  for (const auto& span : entry.totals) bytes += span[0].bytes() + span[1].bytes();
  budget_.Take(bytes);
  budget_.Give(std::exchange(entry.charged_bytes, bytes));
}

void KeyStatistics::Add(SeriesId id, const SeriesTotals& fresh) {
  const std::size_t type = id.resource() % kMaxKeyTypes;
  Entry* entry = &EntryAt(type, Index(id.type()));
  if (budget_.used() + 3 * fresh.bytes() > budget_.limit() / 8 * 5) {
    entry->missed += fresh.events();
    entry->has_whole_interval = false;
    types_[type].forgotten[entry->bin] += fresh.events();
    entry = &EntryAt(type, KeyTable::kOtherSlot);
  }
  const std::size_t side = id.kind() == SeriesKind::kKeyOfFlows ? 1 : 0;
  // All that can fail comes first, so that a second try adds nothing twice.
  for (auto& span : entry->totals) span[side].MakeRoomFor(fresh);
  for (auto& span : entry->totals) span[side].Add(fresh);
  entry->weight += static_cast<double>(fresh.events());
  Recharge(*entry);
}

std::string KeyStatistics::NameOf(KeyId id) {
  const KeyTable* table = TableOf(id.type());
  if (table == nullptr || id.slot() == KeyTable::kOtherSlot || !table->IsCurrent(id)) return "";
  EntryAt(id.type(), id.slot());
  return types_[id.type()].is_known[id.slot()] ? types_[id.type()].names[id.slot()] : "";
}

bool KeyStatistics::IsShortOfSlots() const {
  for (std::size_t type = 0; type < kMaxKeyTypes; ++type) {
    if (const KeyTable* table = TableOf(type); table != nullptr && table->used.load() > kCrowded)
      return true;
  }
  return false;
}

void KeyStatistics::CloseLightest(std::size_t type, KeyTable& table) {
  Type& own = types_[type];
  std::vector<std::pair<double, std::size_t>> by_weight;
  for (std::size_t slot = 1; slot < KeyTable::kSlots; ++slot) {
    if (table.hashes[slot].load() > KeyTable::kChanging)
      by_weight.emplace_back(EntryAt(type, slot).weight, slot);
  }
  std::ranges::sort(by_weight);
  by_weight.resize(by_weight.size() -
                   std::min<std::size_t>(by_weight.size(), KeyTable::kUncontested));
  own.closed_slots.reserve(by_weight.size());
  for (const auto& [weight, slot] : by_weight) {
    table.hashes[slot].store(KeyTable::kChanging);
    table.generations[slot].fetch_add(1);
    own.closed_slots.push_back(slot);
    Entry& entry = EntryAt(type, slot);
    entry.slot = KeyTable::kOtherSlot;
    entry.has_whole_interval = false;
  }
}

void KeyStatistics::ForgetLightest(Type& own) {
  const auto rank = [](const auto& each) {
    const auto& lifetime = each.second.totals[0];
    return std::pair(each.second.slot != KeyTable::kOtherSlot || each.first == kOtherKeys,
                     TicksIn(lifetime[0]) + TicksIn(lifetime[1]));
  };
  Entry& other = own.entries[std::string(kOtherKeys)];
  while (own.entries.size() > kMostEntries) {
    const auto node = own.entries.extract(std::ranges::min_element(own.entries, {}, rank));
    const Entry& entry = node.mapped();
    budget_.Give(entry.charged_bytes);
    own.forgotten[entry.bin] += std::max(entry.totals[0][0].events(), entry.totals[0][1].events());
    own.before_interval[entry.bin] -=
        std::max(entry.totals[2][0].events(), entry.totals[2][1].events());
    for (std::size_t span = 0; span < std::size(entry.totals); ++span) {
      for (const int side : {0, 1}) other.totals[span][side].Add(entry.totals[span][side]);
    }
  }
  Recharge(other);
}

void KeyStatistics::FreeSlots() {
  for (auto& [type, own] : types_) {
    KeyTable* table = TableOf(type);
    if (table == nullptr) continue;
    for (const std::size_t slot : std::exchange(own.closed_slots, {})) {
      own.is_known[slot] = false;
      table->generations[slot].fetch_add(1);
      table->used.fetch_sub(1);
      table->hashes[slot].store(KeyTable::kFree);
    }
    ForgetLightest(own);
    if (table->used.load() > kCrowded) CloseLightest(type, *table);
    for (auto& [name, entry] : own.entries) entry.weight *= kWeightKept;
  }
}

// `misses` are those within the span, or more.
void KeyStatistics::List(std::size_t type, bool of_flows, Span span, const Misses& misses,
                         std::vector<KeyStats>& list) {
  const auto totals_of = [&](const auto* each) -> const SeriesTotals& {
    return each->second.totals[static_cast<std::size_t>(span)][of_flows ? 1 : 0];
  };
  const auto add = [&](std::string_view name, const SeriesTotals& totals, std::uint64_t error) {
    list.push_back({.key = std::string(names_.Of(static_cast<KeyType>(type))),
                    .of_flows = of_flows,
                    .count = totals.events(),
                    .slow = totals.slow,
                    .error = error});
    list.back().name = name;
    list.back().time = totals.cells.at(kCostCell).ToDistribution(rate_);
  };
  const auto error_of = [&](const Entry& entry) {
    if (span == Span::kInterval) return entry.has_whole_interval ? 0 : misses[entry.bin];
    return entry.slot != KeyTable::kOtherSlot ? entry.missed : misses[entry.bin];
  };

  std::vector<const std::pair<const std::string, Entry>*> heaviest;
  for (const auto& each : types_[type].entries) {
    if (totals_of(&each).events() > 0) heaviest.push_back(&each);
  }
  std::ranges::stable_sort(heaviest, std::greater(),
                           [&](const auto* each) { return TicksIn(totals_of(each)); });
  SeriesTotals rest;
  std::uint64_t most_in_rest = std::ranges::max(misses);
  std::size_t rank = 0;
  for (const auto* each : heaviest) {
    const bool is_rest = each->first == kOtherKeys;
    if (!is_rest && rank++ < kMostListed) {
      add(each->first, totals_of(each), error_of(each->second));
      continue;
    }
    rest.Add(totals_of(each));
    if (!is_rest)
      most_in_rest = std::max(most_in_rest, totals_of(each).events() + error_of(each->second));
  }
  if (rest.events() > 0) add(kOtherKeys, rest, std::min(most_in_rest, rest.events()));
}

std::vector<KeyStats> KeyStatistics::Read(Span span) {
  std::vector<KeyStats> list;
  for (const auto& [type, own] : types_) {
    Misses misses = AllMisses(type);
    for (std::size_t bin = 0; bin < misses.size(); ++bin)
      misses[bin] -= span == Span::kInterval ? own.before_interval[bin]
                                             : own.before_run[bin] - own.forgotten[bin];
    for (const bool of_flows : {false, true}) List(type, of_flows, span, misses, list);
  }
  return list;
}

void KeyStatistics::StartAgain(Span span) {
  for (auto& [type, own] : types_) {
    if (span == Span::kInterval) own.before_interval = AllMisses(type);
    for (auto& [name, entry] : own.entries) {
      for (SeriesTotals& totals : entry.totals[static_cast<std::size_t>(span)]) totals = {};
      if (span == Span::kInterval) entry.has_whole_interval = entry.slot != KeyTable::kOtherSlot;
      Recharge(entry);
    }
  }
}

}  // namespace dwell::internal
