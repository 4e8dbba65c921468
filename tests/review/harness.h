// Makes logs and reads reports, in the test's folder.

#ifndef DWELL_TESTS_REVIEW_HARNESS_H_
#define DWELL_TESTS_REVIEW_HARNESS_H_

#include "tests/support/programs.h"

namespace dwell::review {

using namespace ::testing;
using namespace test;
using nlohmann::json;

json ReportOf(const std::string& arguments);

void WriteLog(const std::string& name, const std::vector<json>& records);

// The demo workload in virtual time, so that the log is always the same.
void Simulate(const std::string& log, const std::string& settings = "",
              const std::string& flags = "");

// A plain record, with `changes` merged into it.
json SlowRecord(int seq, double cost_us, const std::string& changes = "{}");

std::vector<std::string> LinesOf(const std::string& text);

}  // namespace dwell::review

#endif  // DWELL_TESTS_REVIEW_HARNESS_H_
