// The fuzzers' seeds, and every input that has found a fault.

#include <random>

#include "tests/fuzz/targets.h"
#include "tests/support/logs.h"

namespace dwell::fuzz {
namespace {

TEST(FuzzCases, RandomDamageToASegmentBreaksNoPromise) {
  std::mt19937 random(1);
  for (std::size_t size = 0; size < 600; size += 3) {
    std::string damage(size, '\0');
    for (char& byte : damage) byte = static_cast<char>(random());
    EXPECT_NO_THROW(Segments(damage));
    EXPECT_NO_THROW(RecorderFiles(damage));
  }
}

TEST(FuzzCases, BreakNoPromise) {
  for (const auto& [name, target] : kTargets) {
    int cases = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(DWELL_SOURCE_DIR "/tests/fuzz/cases/" + name)) {
      std::cout << file.path() << std::endl;
      target(test::ReadText(file.path()));
      ++cases;
    }
    EXPECT_GT(cases, 0) << name;
  }
}

}  // namespace
}  // namespace dwell::fuzz
