// Logs for the page's tests.

#ifndef DWELL_TESTS_REVIEW_BROWSER_PAGE_LOGS_H_
#define DWELL_TESTS_REVIEW_BROWSER_PAGE_LOGS_H_

#include "tests/review/browser/browser.h"
#include "tests/review/harness.h"

namespace dwell::review {

class PageInBrowser : public InFolder {
 protected:
  void SetUp() override {
    if (!IsInstalled("chromium")) GTEST_SKIP() << "chromium is not on the PATH";
  }

  // Writes a.jsonl and then its page, whose name it returns.
  static std::string PageOf(const std::vector<json>& records, const std::string& flags = "");
};

// Ten minutes of three hosts, from 09:10 on 2026-01-05. Each has a summary of `enqueue` for each
// minute, with 1,000 events that cost 10 us on mq1, 200 us on mq2 and 40 us on mq10. Of that cost,
// 16% is in the bucket `copy`. The incidents are:
//
//   aa11:0:1  mq1   09:12:30  900 ms  blocked on a mutex in WaitForJournal; 50 events were late
//   bb22:0:2  mq2   09:14:07  400 ms  blocked in SyncSegment
//   bb22:0:3  mq2   09:16:00  300 ms  cpu in BurnChecksums and in Rehash, for a request
//   cc33:0:4  mq10  09:18:00  100 ms  preempted, in an event of the type `flush`
std::vector<json> FleetRecords();

// A minute of mq1's, with `changes` merged into it.
json SummaryOfMinute(int minute, double cost_us, const std::string& changes = "{}");

}  // namespace dwell::review

#endif  // DWELL_TESTS_REVIEW_BROWSER_PAGE_LOGS_H_
