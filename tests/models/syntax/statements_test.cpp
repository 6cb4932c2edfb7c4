#include "models/syntax/parse.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

std::string statements(const std::string& text) { return show(parse_statements(whole_text(text, "s"))); }
std::string function_body(const std::string& text) { return show(parse_function_body(whole_text(text, "f"))); }

}  // namespace

TEST_CASE("simple statements") {
  CHECK(statements("x = 1; v[i] += 2;") == "set x 1; update+ (index v i) 2");
  CHECK(statements("M[i][j] = 0") == "set (index M i j) 0");
  CHECK(statements("x -= 1; x *= 2; x /= 3; x //= 4; x %= 5; x **= 6; x ^= 7; x −= 8") ==
        "update- x 1; update* x 2; update/ x 3; update// x 4; update% x 5; update** x 6; update** x 7; update- x 8");
  CHECK(statements("tally(dose, z, w); stop") == "tally dose z w; stop");
  CHECK(statements("stop = pass + tally") == "set stop (+ pass tally)");
  CHECK(statements("pass  # nothing\n\n").empty());
}

TEST_CASE("blocks follow the indentation") {
  CHECK(statements("if a: x = 1; y = 2\nelif b: pass\nelse: stop\nz = 3") ==
        "if a {set x 1; set y 2} else {if b else {stop}}; set z 3");
  CHECK(statements("if a:\n  if b:\n      x = 1\n# note\n\nelse:\n\tx = 2") == "if a {if b {set x 1}} else {set x 2}");
  CHECK(statements("  for i in range(3):\n    while i: break\n    continue\n  x = i") ==
        "for i (range 3) {while i {break}; continue}; set x i");
  CHECK(statements("if a:\n  x = (1 +\n2) + \\\n3\n  y = 4") == "if a {set x (+ (+ 1 2) 3); set y 4}");
}

TEST_CASE("a function is one expression, or statements with a return") {
  CHECK(function_body("a +\n  b") == "return (+ a b)");
  CHECK(function_body("if a: return 1\nreturn 2") == "if a {return 1}; return 2");
  check_faults(function_body, {{"x = 1\nx", "1:1", "no 'return'"}, {"return", "1:7", "expected a value"}});
}

TEST_CASE("wrong statements") {
  check_faults(statements, {
                               {"if x = 1: stop", "1:6", "'=='"},
                               {"if x > 1\n  stop", "1:9", "expected ':'"},
                               {"if x > 1 then stop", "1:10", "if condition:"},
                               {"if x:\nstop", "2:1", "indented block"},
                               {"x = 1\n  y = 2", "2:3", "opens no block"},
                               {"if x:\n    a = 1\n  b = 2", "3:3", "indentation"},
                               {"if x:\n\ta = 1\n        b = 2", "3:9", "indentation"},
                               {"x = 1\nelse: stop", "2:1", "no 'if'"},
                               {"if a: stop\nelse if b: stop", "2:6", "elif"},
                               {"x = 1; if x: stop", "1:8", "own line"},
                               {"if x: break", "1:7", "outside any loop"},
                               {"x == 1", "1:1", "assign with '='"},
                               {"x++", "1:4", "x += 1"},
                               {"x = y = 0", "1:7", "once in a statement"},
                               {"a, b = b, a", "1:2", "one name"},
                               {"f(x) = 1", "1:1", "only a name"},
                               {"stop()", "1:1", "'stop' alone"},
                               {"x = 1 +\n2", "1:8", "( )"},
                               {"for i = 1 to 3: stop", "1:7", "range(n)"},
                               {"def f(x): return x", "1:5", "'functions'"},
                               {"tally(dose)", "1:1", "tally(name, position, weight)"},
                               {"if a: stop\n" + repeated("elif a: stop\n", 999), "257:1", "the limit is 256"},
                           });
}

}  // namespace mcsim::test
