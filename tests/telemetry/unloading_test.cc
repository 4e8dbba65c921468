// Code that the host unloads while dwell may still refer to it.

#include <dlfcn.h>

#include <latch>

#include "tests/support/run_fixture.h"

namespace dwell::test {
namespace {

class Unloading : public FakeRun {
 protected:
  template <typename Function>
  static Function* FunctionIn(void* plugin, const char* name) {
    return reinterpret_cast<Function*>(dlsym(plugin, name));
  }

  void SpendAtTheSiteIn(void* plugin) {
    internal::Site site{};
    FunctionIn<void(internal::Site*)>(plugin, "FindSite")(&site);
    const Cost cost(kAlloc, site);
    host.Spin(30ms);
  }
};

TEST_F(Unloading, ASiteThatGoesInsideASlowEventCostsOnlyItsSourceLine) {
  void* plugin = dlopen(DWELL_PLUGIN_WITH_A_SITE, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  Begin();
  {
    const Event event(profile, kRequest);
    SpendAtTheSiteIn(plugin);
    dlclose(plugin);
  }
  ASSERT_EQ(dlopen(DWELL_PLUGIN_WITH_A_SITE, RTLD_NOW | RTLD_NOLOAD), nullptr);
  Json bucket = OnlySlow()["buckets"]["alloc"];
  EXPECT_EQ(bucket["total_us"], 30'000) << bucket;
  EXPECT_THAT(bucket.dump(), testing::Not(HasSubstr("FindSite")));
}

TEST_F(Unloading, ASiteThatGoesBeforeItsRecordIsWrittenKeepsItsSourceLine) {
  void* plugin = dlopen(DWELL_PLUGIN_WITH_A_SITE, RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << dlerror();
  Begin();
  {
    const Event event(profile, kRequest);
    SpendAtTheSiteIn(plugin);
  }
  dlclose(plugin);
  Json bucket = OnlySlow()["buckets"]["alloc"];
  if (Said("process_vm_readv")) GTEST_SKIP() << "this host refuses process_vm_readv";
  EXPECT_EQ(bucket["function"], "FindSite");
}

TEST_F(Unloading, AThreadMayEndAndTheHostForkAfterDwellItselfHasGone) {
  for (const bool stops_first : {true, false}) {
    InChild([stops_first] {
      void* plugin = dlopen(DWELL_PLUGIN_WITH_DWELL, RTLD_NOW);
      ASSERT_NE(plugin, nullptr) << dlerror();
      ASSERT_TRUE(FunctionIn<bool()>(plugin, "StartInPlugin")());
      std::latch recorded(1);
      std::latch unloaded(1);
      std::thread worker([&] {
        EXPECT_TRUE(FunctionIn<bool()>(plugin, "RecordInPlugin")());
        recorded.count_down();
        unloaded.wait();
      });
      recorded.wait();
      if (stops_first) FunctionIn<void()>(plugin, "StopInPlugin")();
      dlclose(plugin);
      unloaded.count_down();
      worker.join();
      InChild([] {});
      std::exit(HasFailure() ? 1 : 0);
    });
  }
}

}  // namespace
}  // namespace dwell::test
