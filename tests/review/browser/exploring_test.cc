// Someone on call looks into a page: by its address, its chart, its search and its keys.

#include "tests/review/browser/page_logs.h"

namespace dwell::review {
namespace {

constexpr char kOpenIncident[] = ".incident[open]";

// How long each listed incident took, which tells them apart.
Words Listed(Browser& browser) { return browser.Texts(".incident > summary > b"); }

TEST_F(PageInBrowser, TheAddressHoldsTheView) {
  Browser browser(PageOf(FleetRecords()));
  browser.Search("mq2");
  browser.Click(".incident > summary", "300.0 ms");
  const std::string address = browser.Eval("location.hash");
  EXPECT_THAT(address, HasSubstr("bb22:0:3"));

  browser.Reload();
  EXPECT_THAT(browser.Text(kOpenIncident), HasSubstr("bb22:0:3"));
  ASSERT_THAT(Listed(browser), ElementsAre("400.0 ms", "300.0 ms"));
  browser.Back();
  EXPECT_THAT(browser.Texts(kOpenIncident), IsEmpty());
  EXPECT_THAT(Listed(browser), SizeIs(2));
  browser.Back();
  EXPECT_THAT(Listed(browser), SizeIs(4));

  browser.Open("page.html" + address);
  EXPECT_THAT(browser.Text(kOpenIncident), HasSubstr("bb22:0:3"));
  EXPECT_EQ(browser.Eval("every('input')[0].value"), "mq2");

  browser.Open("page.html#incident=gone&host=nowhere&from=never&chart=pie&incidents=-1&frame=x");
  EXPECT_THAT(browser.Text("#incidents"), HasSubstr("does not hold the incident gone"));
}

TEST_F(PageInBrowser, AClickOnTheChartOpensTheIncidentBehindIt) {
  std::vector<json> records = FleetRecords();
  // Lesser incidents, whose dots lie on that of the worst.
  for (int seq = 10; seq < 20; ++seq)
    records.push_back(SlowRecord(seq, 890'000, R"({"time": "2026-01-05T09:12:30.100000Z"})"));
  records.push_back(SlowRecord(20, 950'000, R"({"time": "2026-01-05T09:12:30.200000Z"})"));
  Browser browser(PageOf(records));

  browser.Middle("#heat svg");
  const json dot = browser.Eval(R"(every('#heat circle').map(each => each.getBoundingClientRect())
      .map(box => [box.x + box.width / 2, box.y + box.height / 2]).sort((a, b) => a[1] - b[1])[0])");
  browser.ClickAt({dot[0], dot[1]});
  EXPECT_THAT(browser.Text(kOpenIncident), HasSubstr("aa11:0:20"));

  browser.Click("#heat button", "Delay");
  const json spike = browser.Eval("pointInSpike()");
  browser.ClickAt({spike["x"], spike["y"]});
  EXPECT_THAT(browser.Text(kOpenIncident),
              AllOf(HasSubstr("aa11:0:1 "), HasSubstr("50 events late")));
}

TEST_F(PageInBrowser, ADragOrASearchSelectsAStretchForEverySection) {
  Browser browser(PageOf(FleetRecords()));
  // From about 09:15:15 to 09:16:45.
  const Browser::Point middle = browser.Middle("#heat svg");
  browser.Drag({middle.x + 50, middle.y}, {middle.x + 220, middle.y});
  EXPECT_THAT(Listed(browser), ElementsAre("300.0 ms"));
  EXPECT_THAT(browser.Text("#tiles"), HasSubstr("6,000 events in all"));
  EXPECT_THAT(browser.Text("#latency"),
              AllOf(HasSubstr("enqueue 6,000"), HasSubstr("09:15:00 to 09:17:00")));
  EXPECT_THAT(browser.Text("#code"), AllOf(HasSubstr("Rehash"), Not(HasSubstr("SyncSegment"))));
  EXPECT_THAT(browser.Texts("#heat circle"), SizeIs(1));

  for (const char* time : {"09:14", "9:14:07", "2026-01-05 09:14:07.120", "2026-01-05T09:14:07Z"}) {
    browser.Search(time);
    EXPECT_THAT(Listed(browser), ElementsAre("400.0 ms")) << time;
  }
  browser.Search("09:12 to 09:16 blocked");
  EXPECT_THAT(Listed(browser), ElementsAre("900.0 ms", "400.0 ms"));
  browser.Click("#toolbar button", "09:12:00 to 09:17:00");
  EXPECT_EQ(browser.Eval("every('input')[0].value"), "blocked");
}

TEST_F(PageInBrowser, ASearchTakesEachWordByItself) {
  Browser browser(PageOf(FleetRecords()));
  const std::pair<const char*, Words> searches[] = {
      {"mq2 blocked", {"400.0 ms"}},  {"preempted", {"100.0 ms"}},
      {"rehash", {"300.0 ms"}},       {"CompactLog", {"900.0 ms"}},
      {"mq1", {"900.0 ms"}},          {"mq1 mq10", {"900.0 ms", "100.0 ms"}},
      {"cpu", {"300.0 ms"}},          {"\"no CPU\"", {"100.0 ms"}},
      {"topic=orders", {"900.0 ms"}}, {"serve fdatasync", {"400.0 ms"}},
      {"10.0.0.7", {"300.0 ms"}},     {"journal.cc:7 (", {}}};
  for (const auto& [words, found] : searches) {
    browser.Search(words);
    EXPECT_EQ(Listed(browser), found) << words;
  }
}

TEST_F(PageInBrowser, HostsAreComparedAndSelected) {
  Browser browser(PageOf(FleetRecords()));
  const std::vector<Words> hosts = browser.Rows("#hosts");
  ASSERT_THAT(hosts, SizeIs(3));
  EXPECT_THAT(hosts[0], IsSupersetOf({"mq1", "10,000", "51", "10.0 us", "900.0 ms blocked"}));
  EXPECT_THAT(hosts, Contains(IsSupersetOf({"mq2", "200 us", "400.0 ms blocked"})));

  browser.Click("#hosts button", "mq10");
  EXPECT_THAT(Listed(browser), ElementsAre("100.0 ms"));
  EXPECT_THAT(browser.Rows("#latency"), ElementsAre(IsSupersetOf({"10,000", "40.0 us"})));
  EXPECT_EQ(browser.Rows("#hosts"), hosts);
  EXPECT_EQ(browser.Eval("every('select[name=host]')[0].value"), "mq10");
}

TEST_F(PageInBrowser, TheFlameGraphTellsCpuFromWaiting) {
  Browser browser(PageOf(FleetRecords()));
  const std::vector<Words> lines = browser.Rows("#code");
  EXPECT_THAT(lines.at(0), IsSupersetOf({"journal.cc:7", "blocked"}));
  EXPECT_THAT(lines, Contains(IsSupersetOf({"100.0 ms", "waiting for a CPU"})));

  browser.Click("#code .tabs button", "On a CPU");
  EXPECT_THAT(browser.Rows("#code").at(0), IsSupersetOf({"200.0 ms", "67%", "BurnChecksums"}));
  EXPECT_THAT(browser.Texts(".flame button"),
              ElementsAre("all", "enqueue", "(other)", "Serve", "BurnChecksums", "Rehash"));
  browser.Click(".flame button", "Rehash");
  EXPECT_THAT(browser.Texts(".flame button"), Not(Contains("BurnChecksums")));
}

TEST_F(PageInBrowser, ANarrowScreenAndALongNameLeaveItReadable) {
  std::vector<json> records = FleetRecords();
  records[0]["buckets"][std::string(120, 'w')] = {
      {"total_us", 1}, {"function", "broker::Journal::Append"}, {"file", "log.cc"}, {"line", 3}};
  Browser browser(PageOf(records));
  browser.Click(".incident > summary");
  for (const int width : {1280, 390}) {
    browser.Resize(width);
    // Text that wraps has room for ten letters or more.
    EXPECT_THAT(browser.Eval(R"(every('.breakdown :is(td, dd, li, .label)').filter(cell =>
        cell.offsetWidth < 70 && cell.offsetHeight > 60 && textOf(cell).length > 12).map(textOf))"),
                IsEmpty())
        << width;
    EXPECT_THAT(browser.Eval(R"(every('svg, .breakdown table').filter(node =>
        node.getBoundingClientRect().right > innerWidth).map(node => node.tagName))"),
                IsEmpty())
        << width;
    EXPECT_THAT(browser.Eval("faults()"), IsEmpty()) << width;
  }
}

TEST_F(PageInBrowser, AHangComesFirstAndAFilterIsNamed) {
  std::vector<json> records = FleetRecords();
  records.push_back(SlowRecord(5, 0, R"({"kind": "stuck", "age_us": 200000, "why": "not ended",
      "time": "2026-01-05T09:19:00.000000Z", "wait": {"state": "sleeping", "syscall": "futex"},
      "locks": [{"lock": "mutex", "holder": {"tid": 9, "name": "timer"}}], "deadlock": true})"));
  Browser browser(PageOf(records, "--event enqueue"));
  EXPECT_THAT(browser.Text("#filtered"), HasSubstr("--event enqueue"));
  EXPECT_THAT(browser.Text("#tiles"), StartsWith("1 never ended"));
  EXPECT_THAT(Listed(browser), ElementsAre("200.0 ms", "900.0 ms", "400.0 ms", "300.0 ms"));

  browser.Click("#findings a", "aa11:0:5");
  EXPECT_THAT(browser.Text(kOpenIncident),
              AllOf(HasSubstr("still stuck"), HasSubstr("system call futex"),
                    HasSubstr("in a deadlock mutex, held by \"timer\"")));
}

TEST_F(PageInBrowser, SharesAreThoseOfTheTextAndCommandsRun) {
  std::filesystem::create_directory("it's $here");
  WriteLog("it's $here/a.jsonl", FleetRecords());
  EXPECT_THAT(Out("dwell report it*/a.jsonl --event enqueue --html page.html"),
              HasSubstr("(other) 84%, copy 16%"));
  Browser browser("page.html");
  EXPECT_THAT(browser.Text("#latency"), HasSubstr("(other) 84%, copy 16%"));

  browser.Click(".incident > summary");
  const std::string elsewhere = "mkdir -p elsewhere && cd elsewhere && ";
  EXPECT_THAT(Out(elsewhere + browser.Text(".breakdown code")), HasSubstr("aa11:0:1: blocked"));

  browser.Search("mq2 09:14");
  EXPECT_THAT(browser.Text("#latency"), HasSubstr("(other) 84%, copy 16%"));
  EXPECT_THAT(Out(elsewhere + browser.Text("#left-out code")),
              AllOf(HasSubstr("bb22:0:2"), Not(HasSubstr("bb22:0:3")),
                    HasSubstr("--host mq2 --event enqueue")));
}

TEST_F(PageInBrowser, AnyTwoOfSixteenCurvesAreDrawnAndLabelled) {
  std::vector<json> records;
  for (int type = 10; type < 26; ++type) {
    records.push_back(SummaryOfMinute(10, type));
    records.back()["event"] = "type" + std::to_string(type);
  }
  Browser browser(PageOf(records));
  browser.Click("#latency td", "type10");
  browser.Click("#latency td", "type11");
  EXPECT_THAT(browser.Texts("#latency polyline title"), ElementsAre("type10", "type11"));
  browser.Reload();
  EXPECT_THAT(browser.Texts("#latency .legend > span"), ElementsAre("type10", "type11"));
  EXPECT_EQ(browser.Eval("new Set(every('polyline').map(c => getComputedStyle(c).stroke)).size"),
            2);
}

TEST_F(PageInBrowser, TheKeyboardReachesDotsAndRowsAndKeepsItsPlace) {
  std::vector<json> records = FleetRecords();
  for (int seq = 10; seq < 30; ++seq) records.push_back(SlowRecord(seq, 60'000 - seq * 1000));
  Browser browser(PageOf(records));
  const auto tab_to = [&browser](const std::string& test) {
    for (int presses = 0; presses < 40; ++presses) {
      browser.Press("Tab");
      if (browser.Eval("document.activeElement." + test) == true) return true;
    }
    return false;
  };
  ASSERT_TRUE(tab_to("matches('circle')"));
  browser.Press("ArrowRight");
  browser.Press("Enter");
  EXPECT_THAT(browser.Text(kOpenIncident), HasSubstr("bb22:0:2"));

  browser.Press("Enter");
  EXPECT_THAT(browser.Texts(kOpenIncident), IsEmpty());
  browser.Press("ArrowDown");
  EXPECT_THAT(browser.Text(":focus"), StartsWith("300.0 ms"));

  ASSERT_TRUE(tab_to("textContent === 'Show more'"));
  browser.Press("Enter");
  EXPECT_THAT(browser.Text(":focus"), StartsWith(Listed(browser).at(10)));

  ASSERT_TRUE(tab_to("matches('#code .tabs button:nth-child(2)')"));
  browser.Press("Enter");
  EXPECT_EQ(browser.Text(":focus[aria-pressed=true]"), "On a CPU");
}

}  // namespace
}  // namespace dwell::review
