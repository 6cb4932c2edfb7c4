#include "base/diagnostic.hpp"

#include "base/text.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {

TEST_CASE("a message shows the place, the line, a caret and the hint") {
  const auto file = std::make_shared<const SourceFile>(SourceFile{"a.yaml", "first\r\nσ: x²\r\nlast"});
  CHECK(describe({file, 2, 5}, "bad", "mend it") == "a.yaml:2:5: bad\n    σ: x²\n        ^\n  hint: mend it");
  CHECK(describe({file, 0, 0}, "bad") == "a.yaml: bad");
  CHECK(describe({file, 9, 1}, "bad") == "a.yaml:9:1: bad");
  CHECK(describe({}, "bad") == "bad");
}

TEST_CASE("the caret stays under its character in a long line") {
  const std::string line = std::string(5000, 'a') + "#" + std::string(5000, 'b');
  const std::string text = describe({std::make_shared<const SourceFile>(SourceFile{"f", line}), 1, 5001}, "bad");
  CHECK(text.size() < 300);
  CHECK(text.find('#') - text.find('\n') == text.find('^') - text.rfind('\n'));
}

TEST_CASE("users' bytes become valid text") {
  CHECK(valid_utf8("Dur\xE9"
                   "e σ 😀") == "Dur\uFFFDe σ 😀");
  CHECK(valid_utf8("\xC0\x80") == "\uFFFD\uFFFD");
  CHECK(valid_utf8("\xED\xA0\x80") == "\uFFFD\uFFFD\uFFFD");
  CHECK(excerpt("a\x1B[0mσσσ", 7) == "a [0mσσ...");
}

TEST_CASE("did_you_mean offers only a near name") {
  const std::vector<std::string> names = {"sigma", "kappa", "S0", "K", "r"};
  CHECK(did_you_mean("sgima", names) == "did you mean 'sigma'?");
  CHECK(did_you_mean("kapa", names) == "did you mean 'kappa'?");
  CHECK(did_you_mean("k", names) == "did you mean 'K'?");
  CHECK(did_you_mean("S_0", names) == "did you mean 'S0'?");
  CHECK(did_you_mean("x", names).empty());
  CHECK(did_you_mean("volatility", names).empty());
}

}  // namespace mcsim::test
