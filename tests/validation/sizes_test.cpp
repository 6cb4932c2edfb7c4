// The reference simulator follows long models too, with work that grows as they do.
#include <fmt/format.h>

#include <string>

#include "tests/validation/support.hpp"
#include "validation/reference/path.hpp"

namespace mcsim::validation {
namespace {

/// Repeats the pattern for i from 1 to n, where {0} stands for i and {1} for i - 1.
std::string numbered_lines(int n, const std::string& pattern) {
  std::string text;
  for (int i = 1; i <= n; ++i) text += fmt::format(fmt::runtime(pattern), i, i - 1);
  return text;
}

/// Gives the one output of a path, which must take less work than this.
double reference_value(const std::string& yaml, std::uint64_t most_work) {
  const auto script = reference::make_script(read_model_text(yaml));
  const reference::ColumnMap map{{{0}}, 1};
  reference::PathRunner runner(*script, map);
  const double value = runner.run().at(0);
  CHECK(runner.interpreter().work < most_work);
  return value;
}

}  // namespace

TEST_CASE("the reference evaluates a let once for each state") {
  const std::string lets = "state: {x: 1}\nlet:\n  y0: x\n" + numbered_lines(24, "  y{0}: y{1} + y{1}\n");
  CHECK(reference_value(lets + "step: x = y24; x = y24\ntime: {steps: 1}\noutputs: {y: y24}", 1000) == 0x1p72);
  const std::string noise = "state: {x: 0}\nlet:\n  y0: dt + 0*dW\n" + numbered_lines(16, "  y{0}: y{1} + y{1}\n");
  CHECK(reference_value(noise + "sde: {dx: y16}\ntime: {end: 1, steps: 1}\nrun: {refine: false}\noutputs: {x: x}",
                        1000) == 0x1p16);
}

TEST_CASE("the reference follows long chains of entries, and many events at one instant") {
  for (const std::string section : {"parameters", "inputs", "state", "let"}) {
    CHECK(reference_value(section + ":\n" + numbered_lines(500, "  p{1}: p{0} + 1\n") + "  p500: 1\noutputs: {y: p0}",
                          10'000) == 501);
  }
  const std::string events = numbered_lines(1001, "  - {{when: x > 0, do: k += 1}}\n");
  CHECK(reference_value("state: {x: 0, k: 0}\nstep: x += 1\ntime: {steps: 1}\nevents:\n" + events + "outputs: {k: k}",
                        100'000) == 1001);
}

}  // namespace mcsim::validation
