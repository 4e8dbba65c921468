#include "tests/review/browser/browser.h"

#include <map>
#include <stdexcept>

#include "tests/review/browser/chromium.h"

namespace dwell::test {
namespace {

constexpr int kWindowHeight = 900;

std::string Literal(const std::string& text) { return Json(text).dump(); }

}  // namespace

Browser::Browser(const std::string& page) {
  const Json tab = Call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
  session_ = Call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}})["sessionId"];
  for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable"}) Call(method);
  Call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  Call("Page.addScriptToEvaluateOnNewDocument",
       {{"source", ReadText(DWELL_SOURCE_DIR "/tests/review/browser/inspect.js")}});
  Resize(1280);
  Open(page);
}

Browser::~Browser() {
  EXPECT_NO_THROW({
    EXPECT_THAT(Eval("faults()"), testing::IsEmpty());
    Call("Page.close");
  });
}

Json Browser::Call(const std::string& method, const Json& parameters) {
  return Chromium::Shared().Call(session_, method, parameters);
}

// A query that differs each time makes it a new document, even if only the state differs.
void Browser::Open(const std::string& page) {
  std::string address = "file://" + std::filesystem::current_path().string() + "/" + page;
  address.insert(std::min(address.find('#'), address.size()), "?" + std::to_string(++loads_));
  Chromium::Shared().Load(session_, "Page.navigate", {{"url", address}});
}

void Browser::Reload() { Chromium::Shared().Load(session_, "Page.reload", Json::object()); }

void Browser::Back() { Eval("goBack()"); }

void Browser::Resize(int width) {
  Call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", kWindowHeight}, {"deviceScaleFactor", 1}, {"mobile", false}});
  Eval("new Promise(requestAnimationFrame)");
}

Json Browser::Eval(const std::string& expression) {
  Json answer = Call("Runtime.evaluate",
                     {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (answer.contains("exceptionDetails"))
    throw std::runtime_error(expression + ": " + answer["result"].value("description", ""));
  return answer["result"]["value"];
}

Words Browser::Texts(const std::string& selector) {
  return Eval("every(" + Literal(selector) + ").map(textOf)");
}

std::string Browser::Text(const std::string& selector) {
  const Words texts = Texts(selector);
  return texts.empty() ? "" : texts[0];
}

std::vector<Words> Browser::Rows(const std::string& selector) {
  return Eval("every(" + Literal(selector + " tbody tr") +
              ").map(row => [...row.cells].map(textOf))");
}

Browser::Point Browser::Middle(const std::string& selector, const std::string& text) {
  const Json point = Eval("middleOf(" + Literal(selector) + ", " + Literal(text) + ")");
  return {point["x"], point["y"]};
}

void Browser::Click(const std::string& selector, const std::string& text) {
  ClickAt(Middle(selector, text));
}

void Browser::Drag(Point from, Point to) {
  const auto mouse = [this](const char* type, Point point) {
    Call("Input.dispatchMouseEvent",
         {{"type", type}, {"x", point.x}, {"y", point.y}, {"button", "left"}, {"clickCount", 1}});
  };
  mouse("mousePressed", from);
  if (to.x != from.x) mouse("mouseMoved", to);
  mouse("mouseReleased", to);
}

void Browser::Press(const std::string& key) {
  const std::map<std::string, int> codes = {
      {"Tab", 9}, {"Enter", 13}, {"ArrowLeft", 37}, {"ArrowRight", 39}, {"ArrowDown", 40}};
  for (const char* type : {"keyDown", "keyUp"}) {
    Call("Input.dispatchKeyEvent", {{"type", type},
                                    {"key", key},
                                    {"windowsVirtualKeyCode", codes.at(key)},
                                    {"text", key == "Enter" ? "\r" : ""}});
  }
}

void Browser::Search(const std::string& text) {
  Eval("every('input[type=search]').forEach(box => { box.focus(); box.select(); })");
  Call("Input.insertText", {{"text", text}});
}

}  // namespace dwell::test
