// How the unwinder finds its way on the stack of a sleeping thread, whose frame pointer is unknown.

#include "telemetry/gather/unwinder.h"

#include <gtest/gtest.h>
#include <sys/auxv.h>

#include <cstring>
#include <vector>

#include "telemetry/gather/code_file.h"

namespace dwell::test {
namespace {

// A made-up library without unwind tables, called from this program's real entry point.
class Unwinder : public ::testing::Test {
 protected:
  static constexpr std::uint64_t kStack = 0x7000'0000'0000;
  static constexpr std::uint64_t kAsleep = 0x1010;
  static constexpr std::uint64_t kEarlierCaller = 0x1100;
  static constexpr std::uint64_t kCaller = 0x1200;
  static constexpr std::uint64_t kInNoModule = 0x9000;

  void SetUp() override {
    if (program_.file->RuleAt(entry - 1 - program_.bias) == std::nullopt)
      GTEST_SKIP() << "the entry point's unwind table can't be read";
  }

  internal::Stack Unwind(const std::vector<std::uint64_t>& words) const {
    const internal::ModuleMap modules({{.code_begin = 0x1000, .code_end = 0x2000}, program_});
    // Each return address follows an indirect call, on x86-64 (ff d0) and on arm64 (blr x0).
    const auto read_code = [](std::uint64_t /*address*/, std::span<char> into) -> std::size_t {
      if (into.size() != 8) return 0;
      std::memcpy(into.data(), "\x00\xff\xd0\x00\x00\x00\x3f\xd6", 8);
      return 8;
    };
    return internal::Unwind({kAsleep, kStack},
                            {reinterpret_cast<const char*>(words.data()), 8 * words.size()},
                            modules, read_code);
  }

  const std::uint64_t entry = getauxval(AT_ENTRY) + 16;

 private:
  internal::MemoryBudget budget_{1 << 30};
  const internal::ModuleMap::Module program_ =
      *internal::ModuleMap::OfThisProcess(internal::ModuleMap({}), budget_).Find(entry);
};

TEST_F(Unwinder, PassesOverAStaleRecordThatLeadsThroughData) {
  EXPECT_EQ(Unwind({kStack + 16, kEarlierCaller, kStack + 48, kInNoModule,  // Left by an old call.
                    kStack + 48, kCaller, 0, entry}),
            (internal::Stack{kAsleep, kCaller, entry}));
}

}  // namespace
}  // namespace dwell::test
