#include "models/syntax/parse.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

Expr expression(const std::string& text) { return parse_expression(whole_text(text, "e")); }

void check_trees(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& [text, tree] : cases) CHECK(show(expression(text)) == tree);
}

}  // namespace

TEST_CASE("operators bind as in Python") {
  check_trees({
      {"a + b*c - d", "(- (+ a (* b c)) d)"},
      {"a / b // c % d @ e", "(@ (% (// (/ a b) c) d) e)"},
      {"-2^2", "(neg (** 2 2))"},
      {"2^3**2", "(** 2 (** 3 2))"},
      {"2**-x*3", "(* (** 2 (neg x)) 3)"},
      {"-a*+b", "(* (neg a) b)"},
      {"0 <= z + 1 < d", "(<=,< 0 (+ z 1) d)"},
      {"(a < b) < c", "(< (< a b) c)"},
      {"not a == b and c or d and not e", "(or (and (not (== a b)) c) (and d (not e)))"},
      {"a < b and c < d", "(and (< a b) (< c d))"},
      {"a if c else b if d else e or f", "(if c a (if d b (or e f)))"},
      {"7 % -4 + 7%4 + k % 2", "(+ (+ (% 7 (neg 4)) (% 7 4)) (% k 2))"},
  });
}

TEST_CASE("calls, lists, indices and comprehensions") {
  check_trees({
      {"normal()", "(normal)"},
      {"beta(1, 2, max=3,)", "(beta 1 2 max=3)"},
      {"[[1, 2], [3, 4,],]", "(list (list 1 2) (list 3 4))"},
      {"M[i, j] + M[i][j]", "(+ (index M i j) (index M i j))"},
      {"-sort(v)[0]^2", "(neg (** (index (sort v) 0) 2))"},
      {"[f(i) for i in range(3)]", "(for i (f i) (range 3))"},
      {"sum(a if b else c for x in v if x > 0)", "(sum (for x (if b a c) v (> x 0)))"},
      {"2*[a, b]", "(* 2 (list a b))"},
      {"max(a,  # first\n b)\n + 1", "(+ (max a b) 1)"},
  });
}

TEST_CASE("spellings of numbers and names") {
  check_trees({
      {"[1e3, 1_000, 1E-3, .5, 5., 0, 0.05, 1e−2, 5e-324]", "(list 1000 1000 0.001 0.5 5 0 0.05 0.01 5e-324)"},
      {"[True, true, False, false]", "(list 1 1 0 0)"},
      {"größe\u00A0−\u2009λ_1*σ₁", "(- größe (* λ_1 σ₁))"},
      {"\u00B5", "\u03BC"},
      {"lambda + no + stop + e1", "(+ (+ (+ lambda no) stop) e1)"},
      {"-.inf", "(neg inf)"},
      {"2030 - 12 - 31", "(- (- 2030 12) 31)"},
      {"100/12/30", "(/ (/ 100 12) 30)"},
  });
}

TEST_CASE("a node stands at its operator, or else at its first token") {
  const Expr e = expression("(σ) * f(x)[1] if\n  a < b < c else 0");
  CHECK(place(e.at) == "1:1");
  CHECK(place(e.args[0].at) == "2:5");
  CHECK(place(e.args[1].at) == "1:5");
  CHECK(place(e.args[1].args[1].at) == "1:7");
}

TEST_CASE("habits from elsewhere are refused with a hint") {
  check_faults(expression, {
                               {"5%", "1:1", "5/100"},
                               {"1 + 5% - x", "1:5", "5/100"},
                               {"(2.5 %)*x", "1:2", "2.5/100"},
                               {"5% x", "1:1", "5/100"},
                               {"2030-12-31", "1:1", "date"},
                               {"max(t, 2030-1-5)", "1:8", "'2030-1-5' looks like a date"},
                               {"31/12/2030", "1:1", "date"},
                               {"31.12.2030", "1:1", "date"},
                               {"σ²", "1:2", "x^2"},
                               {"[0]*5", "1:4", "zeros(n)"},
                               {"n*[1]", "1:2", "zeros(n)"},
                               {"a && b", "1:3", "'and'"},
                               {"a || b", "1:3", "'or'"},
                               {"!a", "1:1", "not x"},
                               {"1 if a = 2 else 0", "1:8", "'=='"},
                               {"a =< 2", "1:3", "'<='"},
                               {"a <> 2", "1:4", "'!='"},
                               {"a AND b", "1:3", "lower case"},
                               {"=a+1", "1:1", "leave out"},
                               {"2x", "1:1", "2*x"},
                               {"2(x + 1)", "1:2", "'*'"},
                               {"5 kg", "1:3", "unit"},
                               {"$100", "1:1", "currency"},
                               {"1,000", "1:3", "comma"},
                               {"1,5", "1:2", "comma"},
                               {"1 500", "1:3", "no spaces"},
                               {"1'500", "1:1", "1_000_000"},
                               {"1.2.3", "1:1", "not a number"},
                               {"010", "1:1", "leading zero"},
                               {"1e999", "1:1", "range"},
                               {"np.exp(x)", "1:3", "exp(x)"},
                               {"a ? b : c", "1:3", "if condition else"},
                               {"a if b", "1:7", "'else'"},
                               {"“x”", "1:1", "word processor"},
                               {"'x'", "1:1", "no text"},
                               {"2 × 3", "1:3", "'*'"},
                               {"a – b", "1:3", "dash"},
                               {"a ≤ b", "1:3", "'<='"},
                               {"v[1:3:2]", "1:6", "no step"},
                               {"v[::2]", "1:4", "no step"},
                               {"M[1][2][3]", "1:9", "third index"},
                               {"(1, 2)", "1:3", "[a, b]"},
                               {"x in [1, 2]", "1:3", "'=='"},
                               {"[i for i in a for j in b]", "1:15", "one 'for'"},
                               {"f(a=1, 2)", "1:8", "no name"},
                               {"f(a=1, a=2)", "1:8", "twice"},
                               {"f(a, (b)", "1:2", "never closed"},
                               {"f(a]", "1:4", "does not match"},
                               {"a)", "1:2", "closes nothing"},
                               {"a +", "1:4", "expected a value"},
                               {"", "1:1", "expected a value"},
                               {"x\xFF", "1:2", "UTF-8"},
                           });
}

TEST_CASE("nesting and chains have limits") {
  CHECK(show(expression(repeated("(", 256) + "x" + repeated(")", 256))) == "x");
  CHECK(expression(repeated("f(", 256) + "x" + repeated(")", 256)).name == "f");
  CHECK(expression("a" + repeated("+a", kMaxExpressionDepth - 1)).ops.size() == 1);
  CHECK(expression("[" + repeated("1,", 20000) + "]").args.size() == 20000);
  check_faults(expression,
               {
                   {repeated("(", 257) + "x" + repeated(")", 257), "1:257", "the limit is 256"},
                   {repeated("-", 9999) + "x", "1:257", "the limit is 256"},
                   {repeated("not ", 9999) + "x", "1:1025", "the limit is 256"},
                   {repeated("x^", 9999) + "x", "1:515", "the limit is 256"},
                   {repeated("a if b else ", 999) + "x", "1:3078", "the limit is 256"},
                   {"a" + repeated("+a", 9999), "1:6000", "the limit is 3000"},
                   {"(a" + repeated("*a", 2000) + ")" + repeated("+a", 2000), "1:6002", "the limit is 3000"},
               });
}

}  // namespace mcsim::test
