#include "models/read/values.hpp"
#include "models/read/yaml_tree.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

/// "key=tree" for each entry, with mappings in braces.
std::string show_yaml(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::Map) return show(to_expression(node));
  std::string text;
  for (const YamlEntry& entry : node.entries) {
    text += (text.empty() ? "" : " ") + entry.key->text + "=" + show_yaml(*entry.value);
  }
  return "{" + text + "}";
}

std::string yaml(const std::string& text) { return show_yaml(*parse_yaml(text, "y.yaml")); }

std::string yaml_step(const std::string& text) {
  return show(to_statements(*parse_yaml(text, "y.yaml")->entries.at(0).value, "'step'"));
}

std::string utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

}  // namespace

TEST_CASE("calls that YAML cuts at their commas are rejoined") {
  CHECK(yaml("{x: normal(0, 1), y: 2}") == "{x=(normal 0 1) y=2}");
  CHECK(yaml("{f(s, k): max(min(s,1), k, -2), g(): 1}") == "{f(s, k)=(max (min s 1) k (neg 2)) g()=1}");
  CHECK(yaml("[max(a, b), 2]") == "(list (max a b) 2)");
  CHECK(yaml("[max(i, 2) for i in range(1, 4)]") == "(for i (max i 2) (range 1 4))");
  CHECK(yaml("[sum(i for i in v)]") == "(list (sum (for i i v)))");
  CHECK(yaml("{x: f(a, a, a)}") == "{x=(f a a a)}");
}

TEST_CASE("scalars reach the lexer as they were typed") {
  CHECK(yaml("{no: no, y: on, a: 1e6, b: '0.25'}") == "{no=no y=on a=1000000 b=0.25}");
  CHECK(yaml("[100,200,300]") == "(list 100 200 300)");
  CHECK(yaml("[1,2, 3, 4]") == "(list 1 2 3 4)");
  CHECK(yaml("a:\n\u00A0\u00A0b:\u00A0−1") == "{a={b=(neg 1)}}");
  CHECK(yaml("\uFEFFa: 1\r\nb: 2\rc: 3\r\n") == "{a=1 b=2 c=3}");
  CHECK(yaml("---\na: 1\n...\n---\n# nothing more\n") == "{a=1}");
  CHECK(yaml("a: >\n  1  # one\n  + 2") == "{a=(+ 1 2)}");
}

TEST_CASE("UTF-16 is read like UTF-8") {
  const bool big_endian = GENERATE(false, true);
  CHECK(yaml(utf16(u"a: {τ: f(1, 2)}\r\nb: \"τ\"\r\n", big_endian)) == "{a={τ=(f 1 2)} b=τ}");
  check_faults(yaml, {{utf16(u"a: 1\r\nb: 1 + 5%\r\n", big_endian), "2:8", "5/100"},
                      {utf16(u"a: |\r\n  1 +\r\n  5%\r\n", big_endian), "3:0", "5/100"},
                      {utf16(u"a: 1\r\nb: ! c\r\n", big_endian), "2:4", "not x"},
                      {utf16(u"a: \"1\r\nb: 2\r\n", big_endian), "2:5", "never closed"}});
}

TEST_CASE("aliases and merges") {
  CHECK(yaml("a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}") == "{a={p=1 q=2} b={q=3 p=1}}");
  CHECK(yaml("a: &x {p: 1}\nb: &y {p: 2, q: 2}\nc: {<<: [*x, *y]}") == "{a={p=1} b={p=2 q=2} c={p=1 q=2}}");
}

TEST_CASE("positions are exact in every style of scalar") {
  check_faults(yaml, {
                         {"σσ: τ + $", "1:9", "$"},
                         {"{σ: τ, b: f(τ,   1,\n    $)}", "2:5", "$"},
                         {"a: 1 +\n\n     2 * $", "3:10", "$"},
                         {"a: &name  1 + $", "1:15", "$"},
                         {"a: '1 +\n  2 + $'", "2:7", "$"},
                         {"a: \"\\u03c3 +\\t\\x31 + \\\n   $\"", "2:4", "$"},
                         {"a: |-  # note\n\n    1 +\n      2 + $\n", "4:11", "$"},
                         {"a: >\n  1 +\n  2 +\n\n  3 + $\n", "5:7", "$"},
                         {"\uFEFFa: |\r\n  1 +\r\n  $\r\n", "3:3", "$"},
                         {"a: [ i + 1 for i in v if ]", "1:25", "expected a value"},
                         {"a:\n  - 1\n  - 2 +", "3:8", "expected a value"},
                     });
}

TEST_CASE("what YAML would misread is refused") {
  check_faults(yaml, {
                         {"{paths: 10,000}", "1:12", "'10,000'"},
                         {"{p: 0,25, q: 0,25}", "1:7", "'0,25'"},
                         {"[1,000, 2,500]", "1:4", "'1,000'"},
                         {"[1,500, 2,500]", "1:4", "'1,500'"},
                         {"[0,25, 0,5]", "1:4", "'0,25'"},
                         {" a: 1\nb: 2", "2:1", "second YAML document"},
                         {"a: 1\n---\nb: 2", "2:1", "second YAML document"},
                         {"a: 1\n---\n---\nb: 2", "2:1", "second YAML document"},
                         {"Pump study\n\na: 1", "1:1", "'#' before a title"},
                         {"// Pump study\n# by month\na: 1", "1:1", "'#' before a title"},
                         {"p:\n  a = 1\n  b: 2", "2:3", "not 'name: value'"},
                         {"p:\n  a：1\n  b: 2", "2:3", "plain colon"},
                         {"outputs: {d\xE9"
                          "bit: 1}",
                          "1:11", "UTF-8"},
                         {"{\\rtf1\\ansi a: 1}", "0:0", "plain text"},
                         {"a: [1,5; 2,5]", "1:8", "a comma separates"},
                         {"{a: 1},", "1:7", "stray comma"},
                         {"a: 1\nb: \"it's\nc: 2\n", "2:4", "quote is never closed"},
                         {"a: ! failed", "1:4", "not x"},
                         {"a: !failed", "1:4", "not x"},
                         {"a: !!set {b: 1}", "1:4", "tag"},
                         {"a: 1\nb: 2\na: 3", "3:1", "lines 1 and 3"},
                         {"a: &x [*x]", "1:8", "inside the value"},
                         {"a: {<<: 1}", "1:9", "merges mappings"},
                         {"strike:\n\n# note\nspot: 1", "1:1", "'strike' has no value"},
                         {"{a:1}", "1:2", "space after the colon"},
                         {"{a: f(1, b: 2}", "1:5", "never closed"},
                         {"{a: f(1, [2, 3], 4)}", "1:10", "quotes"},
                         {"a: {value: v[0]}", "1:13", "quotes"},
                         {"a: [1, 2] / 3", "1:11", "quotes"},
                         {"a: 1\nstep: if c: stop", "2:11", "step: |"},
                         {"a:\n\tb: 1", "2:3", "tab"},
                         {"a: b ? 1 : 2", "1:10", "if condition else"},
                         {"a:\n    b: 1\n  c: 2", "3:3", "indent"},
                         {"# nothing\n", "0:0", "empty"},
                     });
}

TEST_CASE("statements need their lines") {
  CHECK(yaml_step("step:\n  - x += 1\n  - y += 1") == "update+ x 1; update+ y 1");
  CHECK(yaml_step("step: x = 1 +\n  2") == "set x (+ 1 2)");
  check_faults(yaml_step, {{"step:\n  x += 1\n  y += 1", "3:3", "step: |"},
                           {"step: >\n  x += 1  # first\n  y += 1", "3:3", "step: |"},
                           {"step:\n  if x: stop", "2:3", "step: |"}});
}

TEST_CASE("YAML has limits") {
  CHECK(yaml(repeated("[", 64) + repeated("]", 64)).size() > 64);
  std::string bomb = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n";
  for (int i = 1; i < 9; ++i) bomb += fmt::format("a{0}: &a{0} [{1}]\n", i, repeated(fmt::format("*a{},", i - 1), 10));
  const std::string deep = repeated("[", 40) + "*a" + repeated("]", 40);
  check_faults(yaml, {
                         {repeated("[", 65) + repeated("]", 65), "1:65", "the limit is 64"},
                         {"a: &a " + repeated("[", 40) + repeated("]", 40) + "\nb: " + deep, "2:44", "the limit is 64"},
                         {repeated("[1,", 100000), "1:29998", "the limit is 64"},
                         {bomb, "6:38", "the limit is 1000000"},
                         {"a: &a " + std::string(50000, 'x') + "\nb: [" + repeated("*a,", 99) + "]", "2:251",
                          "the limit is 4 MB"},
                         {std::string(kMaxYamlBytes + 1, '#'), "0:0", "the limit is 4 MB"},
                     });
}

}  // namespace mcsim::test
