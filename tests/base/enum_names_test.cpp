#include "base/enum_names.hpp"

#include <array>
#include <string>
#include <vector>

#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

enum class Colour { NotGiven, Red, Green };
constexpr auto enum_names(Colour) { return std::array{"", "red", "green"}; }

TEST_CASE("one list names an enumeration's values both ways") {
  CHECK(name_of(Colour::Green) == "green");
  CHECK(value_named<Colour>("red") == Colour::Red);
  CHECK_FALSE(value_named<Colour>("blue"));
  CHECK_FALSE(value_named<Colour>(""));
  CHECK(names_of<Colour>() == std::vector<std::string>{"red", "green"});
}

}  // namespace
}  // namespace mcsim
