#include "review/render/page/page_writer.h"

#include <set>

#include "review/render/text_table.h"

namespace dwell::review {
namespace {

constexpr std::size_t kLongestPageText = 4096;
constexpr std::size_t kBytesOfCall = 12;

std::string PageText(std::string_view text) {
  const std::string_view start = format::CutAtCharacter(text, kLongestPageText);
  return format::Printable(start) + (start.size() < text.size() ? "..." : "");
}

template <typename Map>
auto InOrderOfIndex(const Map& indexes) {
  std::vector<const typename Map::key_type*> keys(indexes.size());
  for (const auto& [key, index] : indexes) keys[index] = &key;
  return keys;
}

}  // namespace

PageWriter::PageWriter(const Report& report, std::string& out) : JsonWriter(out), out_(out) {
  if (report.overview.first_time_us <= report.overview.last_time_us)
    origin_us_ = report.overview.first_time_us;
  std::set<std::int64_t> resources;
  for (const auto& [key, figures] : report.latencies.series) resources.insert(std::get<0>(key));
  for (const Incident& incident : report.incidents) {
    if (!incident.head->is_flow()) resources.insert(incident.head->resource);
  }
  has_resources_ = resources.size() > 1;
}

void PageWriter::Text(std::string_view key, std::string_view text) { Field(key, PageText(text)); }

void PageWriter::Texts(std::string_view key, const std::vector<std::string>& texts) {
  Array(key, [&] {
    for (const std::string& text : texts) Value(PageText(text));
  });
}

void PageWriter::NamesAndValues(std::string_view key, const Facts& facts) {
  Array(key, [&] {
    for (const auto& fact : facts) {
      if (!fact.second.empty())
        Array([&] { Value(PageText(fact.first)).Value(PageText(fact.second)); });
    }
  });
}

void PageWriter::Resource(std::int64_t resource, std::string_view name) {
  Text("resource", has_resources_ ? ResourceText(resource, name) : "");
}

std::size_t PageWriter::Name(std::string_view text) {
  const auto [entry, added] = names_.try_emplace(PageText(text), names_.size());
  if (added) shared_bytes_ += entry->first.size();
  return entry->second;
}

std::int64_t PageWriter::Stack(const std::vector<std::string>& outermost_first) {
  std::int64_t call = -1;
  for (const std::string& frame : outermost_first) {
    const auto [entry, added] = calls_.try_emplace({call, Name(frame)}, calls_.size());
    if (added) shared_bytes_ += kBytesOfCall;
    call = static_cast<std::int64_t>(entry->second);
  }
  return call;
}

void PageWriter::LeaveOut(std::size_t count, std::string_view what) {
  if (count > 0) left_out_.At(what) += count;
}

void PageWriter::WriteShared() {
  Array("names", [&] {
    for (const std::string* name : InOrderOfIndex(names_)) Value(*name);
  });
  Array("calls", [&] {
    for (const auto* call : InOrderOfIndex(calls_))
      Array([&] { Value(call->first).Value(call->second); });
  });
  List("leftOut", left_out_,
       [&](const auto& entry) { Field("count", entry.second).Field("what", entry.first); });
}

}  // namespace dwell::review
