// Each target takes any bytes, and must neither crash, hang nor break a promise about its output.

#ifndef DWELL_TESTS_FUZZ_TARGETS_H_
#define DWELL_TESTS_FUZZ_TARGETS_H_

#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

namespace dwell::fuzz {

void LogLines(const std::string& text);
void Settings(const std::string& text);
void Requests(const std::string& text);
void ClientBytes(const std::string& bytes);
void Stacks(const std::string& bytes);
void Segments(const std::string& bytes);
void RecorderFiles(const std::string& bytes);
void Dumps(const std::string& bytes);
void Formulas(const std::string& text);
void EventNames(const std::string& text);
void PerfStat(const std::string& text);

// By the name of its folder in cases/.
inline const std::map<std::string, void (*)(const std::string&)> kTargets = {
    {"log", LogLines},
    {"settings", Settings},
    {"request", Requests},
    {"formula", Formulas},
    {"event-name", EventNames},
    {"perf-stat", PerfStat},
    {"segment", Segments},
    {"client", ClientBytes},
    {"stack", Stacks},
    {"recorder", RecorderFiles},
    {"dump", Dumps}};

inline void Require(bool holds, const char* promise, const std::string& output) {
  if (holds) return;
  std::cerr << "broken: " << promise << '\n' << output << '\n';
  std::abort();
}

inline void RequirePrintable(const std::string& output) {
  Require(output.find_first_of(std::string("\x1b\r\a\b\0", 5)) == std::string::npos,
          "input stays text on a terminal", output);
}

}  // namespace dwell::fuzz

#endif  // DWELL_TESTS_FUZZ_TARGETS_H_
