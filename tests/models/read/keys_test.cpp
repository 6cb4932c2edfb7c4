#include "models/read/keys.hpp"

#include <optional>
#include <set>
#include <string>

#include "models/read/mentions.hpp"
#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

struct NoDefault {
  explicit NoDefault(int /*value*/) {}
};
struct Sample : Named {
  std::optional<Expr> first, second;
};
struct Awkward {
  int first;
  NoDefault second;
};

TEST_CASE("a table is complete only if it lists each member once") {
  constexpr auto kFirst = row::key("first", &Sample::first, "");
  constexpr auto kSecond = row::part("second", &Sample::second);
  constexpr auto kNoMember = row::by_hand("file", nullptr, "");
  CHECK(row::list_each_member_once<Sample>(kFirst, kSecond, kNoMember));
  CHECK_FALSE(row::list_each_member_once<Sample>(kFirst));
  CHECK_FALSE(row::list_each_member_once<Sample>(kFirst, kNoMember));
  CHECK_FALSE(row::list_each_member_once<Sample>(kFirst, kFirst));
  CHECK_FALSE(row::list_each_member_once<Awkward>(row::part("first", &Awkward::first)));
}

TEST_CASE("the walk over a model reaches the expressions that are not stored") {
  const Model model = read_model_text(
      "outputs: {x: {value: a, expect: {quantiles: {b: c}}, precision: {rel: d}}}\n"
      "run: {paths: e, seed: f, threads: g}\n"
      "sweep: {grid: {h: [i]}}\n");
  CHECK(mentioned_names(model) == std::set<std::string>{"a", "b", "c", "d", "e", "f", "g", "h", "i"});
}

}  // namespace
}  // namespace mcsim
