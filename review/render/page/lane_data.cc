#include "review/render/page/lane_data.h"

#include "review/render/text_table.h"

namespace dwell::review {

void WriteLanes(const format::SlowRecord& event, PageWriter& page) {
  if (!event.begin_us) {
    page.Field("lanes", std::nullopt);
    return;
  }
  page.Object("lanes", [&] {
    page.Text("note", "No dump covers this incident, so this is only what its record has.");
    page.Field("from", -event.cost_us / 4).Field("to", event.cost_us * 1.25);
    page.Array("threads", [&] {
      page.Object([&] {
        page.Text("name", ThreadText(event.tid, event.thread_name));
        page.Field("isOwn", true);
        page.Array("bars", [&] {
          page.Array([&] {
            page.Value(0)
                .Value(event.cost_us)
                .Value(page.Name(event.event))
                .Value(1)
                .Value(event.cost_us)
                .Value(event.seq);
          });
        });
      });
    });
  });
}

}  // namespace dwell::review
