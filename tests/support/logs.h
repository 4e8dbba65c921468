// Reads what dwell wrote: to a sink, or to files in a folder of the test's own.

#ifndef DWELL_TESTS_SUPPORT_LOGS_H_
#define DWELL_TESTS_SUPPORT_LOGS_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace dwell::test {

using Json = nlohmann::json;

// Those of one kind, or all. A line that is not JSON fails the test, unless `torn` counts it.
inline std::vector<Json> RecordsIn(const std::string& text, std::string_view kind = "",
                                   int* torn = nullptr) {
  std::vector<Json> records;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object()) {
      if (torn == nullptr) ADD_FAILURE() << "not a record: " << line;
      if (torn != nullptr) ++*torn;
    } else if (kind.empty() || record["kind"] == kind) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

inline std::uint64_t SumOf(const std::vector<Json>& records, const char* key) {
  std::uint64_t sum = 0;
  for (const Json& record : records) sum += record.at(key).get<std::uint64_t>();
  return sum;
}

inline std::string ReadText(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline std::vector<Json> RecordsOf(const std::string& path, std::string_view kind = "") {
  return RecordsIn(ReadText(path), kind);
}

inline std::string WriteText(const std::string& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

class TempFolder {
 public:
  TempFolder() : TempFolder("/tmp") {}  // Short enough to hold a socket.
  explicit TempFolder(const std::string& parent) : path_(parent + "/dwell-test-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  std::string Write(const std::string& name, const std::string& text) const {
    return WriteText(*this / name, text);
  }

  // Of every file but the dumps, in no order.
  std::string AllText() const {
    std::string text;
    for (const auto& file : std::filesystem::directory_iterator(path_)) {
      if (file.path().extension() != ".dump") text += ReadText(file.path());
    }
    return text;
  }

 private:
  std::string path_;
};

}  // namespace dwell::test

#endif  // DWELL_TESTS_SUPPORT_LOGS_H_
