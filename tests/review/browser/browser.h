// A page in headless Chromium, used as a person would: with real clicks, drags and keys.
//
// Each call returns once the page has handled it, so no test sleeps. An error in the page, or a
// request to the network, fails the test.

#ifndef DWELL_TESTS_REVIEW_BROWSER_BROWSER_H_
#define DWELL_TESTS_REVIEW_BROWSER_BROWSER_H_

#include <string>
#include <vector>

#include "tests/support/programs.h"

namespace dwell::test {

class Browser {
 public:
  struct Point {
    double x = 0;
    double y = 0;
  };

  explicit Browser(const std::string& page);
  Browser(const Browser&) = delete;
  ~Browser();

  // Loads a file of the test's folder afresh. Its name may be followed by "#" and a state.
  void Open(const std::string& page);
  void Reload();
  void Back();
  void Resize(int width);

  // The expression may use the functions of inspect.js.
  Json Eval(const std::string& expression);
  // Of each element that the CSS selector finds, or of the first.
  Words Texts(const std::string& selector);
  std::string Text(const std::string& selector);
  // The cells of the tables within an element.
  std::vector<Words> Rows(const std::string& selector);

  // The middle of the first element that has `text` in it, once that is scrolled into view.
  Point Middle(const std::string& selector, const std::string& text = "");
  void Click(const std::string& selector, const std::string& text = "");
  void ClickAt(Point point) { Drag(point, point); }
  void Drag(Point from, Point to);
  // "Tab", "Enter", "ArrowLeft", "ArrowRight" or "ArrowDown".
  void Press(const std::string& key);
  // Replaces what is in the search box.
  void Search(const std::string& text);

 private:
  Json Call(const std::string& method, const Json& parameters = Json::object());

  std::string session_;
  int loads_ = 0;
};

}  // namespace dwell::test

#endif  // DWELL_TESTS_REVIEW_BROWSER_BROWSER_H_
