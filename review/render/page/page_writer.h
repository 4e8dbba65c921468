// Writes the page's JSON: users' text made printable, each name and each call written once, and a
// list of what had no room.

#ifndef DWELL_REVIEW_RENDER_PAGE_PAGE_WRITER_H_
#define DWELL_REVIEW_RENDER_PAGE_PAGE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "review/analyse/report.h"
#include "telemetry/format/json_writer.h"

namespace dwell::review {

class PageWriter : public format::JsonWriter {
 public:
  using Facts = std::vector<std::pair<std::string, std::string>>;

  PageWriter(const Report& report, std::string& out);

  // Escapes stay visible, as they do in a terminal.
  void Text(std::string_view key, std::string_view text);
  void Texts(std::string_view key, const std::vector<std::string>& texts);
  // Leaves out those with no value.
  void NamesAndValues(std::string_view key, const Facts& facts);
  // Empty if the report has only one.
  void Resource(std::int64_t resource, std::string_view name);

  // An array with an object for each item.
  template <typename Items, typename Fill>
  void List(std::string_view key, const Items& items, const Fill& fill) {
    Array(key, [&] {
      for (const auto& item : items) Object([&] { fill(item); });
    });
  }

  // The same for the first `most`, with a note of any others.
  template <typename Items, typename Fill>
  void ListFirst(std::string_view key, const Items& items, std::size_t most, std::string_view noun,
                 const Fill& fill) {
    if (items.size() > most) LeaveOut(items.size() - most, noun);
    Array(key, [&] {
      for (auto item = items.begin(); item != items.end() && most-- > 0; ++item)
        Object([&] { fill(*item); });
    });
  }

  // The page's times count from the first in the report, which keeps them short.
  std::int64_t origin_us() const { return origin_us_; }
  std::int64_t Time(std::int64_t time_us) const { return time_us - origin_us_; }

  // An index into the page's `names`.
  std::size_t Name(std::string_view text);
  // An index into the page's `calls`, for the last of `frames`. Each call names its caller, so
  // stacks share their outer frames. -1 stands for no frame.
  std::int64_t Stack(const std::vector<std::string>& outermost_first);

  // Counts things that have no room, such as "keys, which are in (other)".
  void LeaveOut(std::size_t count, std::string_view what);

  // About how many bytes the page's data has so far.
  std::size_t size() const { return out_.size() + shared_bytes_; }

  // Writes `names`, `calls` and `leftOut`, so it comes last.
  void WriteShared();

 private:
  const std::string& out_;
  std::int64_t origin_us_ = 0;
  bool has_resources_ = false;
  std::size_t shared_bytes_ = 0;
  ByName<std::size_t> names_;
  std::map<std::pair<std::int64_t, std::size_t>, std::size_t> calls_;  // By caller and name.
  ByName<std::size_t> left_out_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_RENDER_PAGE_PAGE_WRITER_H_
