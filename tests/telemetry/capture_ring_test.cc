#include "telemetry/segment/capture_ring.h"

#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace dwell::internal {
namespace {

class Ring : public testing::Test {
 protected:
  bool Push(const std::string& capture) {
    char* room = ring.Reserve(memory, capture.size());
    if (room == nullptr) return false;
    capture.copy(room, capture.size());
    ring.Commit(room, capture.size());
    return true;
  }

  // Empty if none waits.
  std::string Pop() {
    const std::span<const char> front = ring.Front(memory);
    std::string capture(front.begin(), front.end());
    if (!front.empty()) ring.Pop(front);
    return capture;
  }

  CaptureRing ring{};
  std::vector<char> memory = std::vector<char>(256);
};

TEST_F(Ring, WithoutMemoryItTakesAndGivesNothing) {
  EXPECT_EQ(ring.Reserve({}, 8), nullptr);
  EXPECT_TRUE(ring.Front({}).empty());
}

TEST_F(Ring, ItFillsToItsLastByteAndKeepsOrder) {
  for (const char fill : {'a', 'b', 'c', 'd'}) EXPECT_TRUE(Push(std::string(56, fill)));
  EXPECT_FALSE(Push(std::string(8, 'e')));
  for (const char fill : {'a', 'b', 'c', 'd'}) EXPECT_EQ(Pop(), std::string(56, fill));
  EXPECT_TRUE(ring.empty());
}

TEST_F(Ring, ACaptureUsesOnlyWhatItCommits) {
  ring.Commit(ring.Reserve(memory, 200), 8);
  EXPECT_TRUE(Push(std::string(232, 'a')));
}

TEST_F(Ring, ACaptureThatWouldCrossTheEndWaitsForRoomAtTheStart) {
  ASSERT_TRUE(Push(std::string(96, 'a')) && Push(std::string(96, 'b')));
  EXPECT_FALSE(Push(std::string(64, 'c')));
  EXPECT_EQ(Pop(), std::string(96, 'a'));
  EXPECT_TRUE(Push(std::string(64, 'c')));
  EXPECT_EQ(Pop(), std::string(96, 'b'));
  EXPECT_EQ(Pop(), std::string(64, 'c'));
}

// Otherwise it would be refused for ever, since nothing moves an empty ring on.
TEST_F(Ring, TheSmallestTakesTheLargestCaptureAtAnyPlace) {
  memory.resize(CaptureRing::kSmallestBytes);
  for (std::uint64_t place = 0; place < memory.size(); place += 8) {
    ring.read = ring.written = place;
    ASSERT_NE(ring.Reserve(memory, kMaxCaptureBytes), nullptr) << place;
  }
}

TEST_F(Ring, DamageLeadsNowhereOutsideItsMemoryAndComesToAnEnd) {
  std::mt19937_64 random(1);
  const auto any_number = [&] { return random() % 2 == 0 ? random() : random() % 300; };
  const auto is_inside = [&](const char* at, std::size_t size) {
    return at >= memory.data() && at + size <= memory.data() + memory.size();
  };
  for (int round = 0; round < 2000; ++round) {
    for (std::size_t at = 0; at < memory.size(); at += 8) {
      const std::uint64_t word = any_number();
      std::memcpy(&memory[at], &word, sizeof word);
    }
    ring.read = any_number();
    ring.written = ring.read + any_number();
    const char* room = ring.Reserve(memory, 64);
    ASSERT_TRUE(room == nullptr || is_inside(room, 64));
    int captures = 0;
    for (std::span<const char> front; !(front = ring.Front(memory)).empty(); ring.Pop(front)) {
      ASSERT_TRUE(is_inside(front.data(), front.size()));
      ASSERT_LT(++captures, 64);
    }
    ASSERT_TRUE(Push("recovers"));
    ASSERT_EQ(Pop(), "recovers");
  }
}

TEST_F(Ring, CapturesCrossBetweenThreadsWhole) {
  constexpr int kCaptures = 3000;
  memory.resize(CaptureRing::kSmallestBytes);
  const auto capture = [](int i) { return std::string(8 + i % 13 * 8, static_cast<char>(i)); };
  const std::jthread producer([&] {
    for (int i = 0; i < kCaptures; ++i) {
      while (!Push(capture(i))) std::this_thread::yield();
    }
  });
  int whole = 0;
  for (int i = 0; i < kCaptures; ++i) {
    std::string taken;
    while ((taken = Pop()).empty()) std::this_thread::yield();
    whole += taken == capture(i) ? 1 : 0;
  }
  EXPECT_EQ(whole, kCaptures);
}

class Mailbox : public testing::Test {
 protected:
  void Fill() {
    for (Tick cost = 10; cost <= Mailboxes::kCount * 10; cost += 10) {
      const Mailboxes::Claimed claimed = boxes->Claim(cost);
      ASSERT_TRUE(claimed.capture != nullptr && !claimed.displaced);
      claimed.capture[0] = static_cast<char>(cost / 10);
      boxes->Publish(claimed, cost);
    }
  }

  int OpenAll(bool take) {
    int full = 0;
    for (std::size_t box = 0; box < Mailboxes::kCount; ++box) {
      boxes->Open(box, [&](std::span<const char> /*bytes*/) {
        ++full;
        return take;
      });
    }
    return full;
  }

  const std::unique_ptr<Mailboxes> boxes = std::make_unique<Mailboxes>();
};

TEST_F(Mailbox, OnlyACostlierCaptureDisplacesTheCheapest) {
  Fill();
  EXPECT_EQ(boxes->Claim(10).capture, nullptr);
  const Mailboxes::Claimed claimed = boxes->Claim(15);
  ASSERT_TRUE(claimed.displaced);
  EXPECT_EQ(claimed.capture[0], 1);
}

TEST_F(Mailbox, ItIsReadOnlyOncePublishedAndStaysUntilTaken) {
  const Mailboxes::Claimed claimed = boxes->Claim(UINT64_MAX);
  EXPECT_EQ(OpenAll(true), 0);
  boxes->Publish(claimed, UINT64_MAX);
  EXPECT_EQ(OpenAll(false), 1);
  EXPECT_EQ(OpenAll(true), 1);
  EXPECT_EQ(OpenAll(true), 0);
}

}  // namespace
}  // namespace dwell::internal
