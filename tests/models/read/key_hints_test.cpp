#include <string>
#include <utility>
#include <vector>

#include "models/read/read_model.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {

TEST_CASE("a guessed key is answered with the form that works") {
  for (const auto& [text, hint] : std::vector<std::pair<std::string, std::string>>{
           {"events:\n  refill: {when: x < 0, do: x = 0}", "have no names"},
           {"events:\n  - {name: refill, when: x < 0, do: x = 0}", "have no names"},
           {"events:\n  - {after: 3, do: x = 0}", "when: t >= due"},
           {"events:\n  - {wehn: x < 0, do: x = 0}", "did you mean 'when'"},
           {"correlation:\n  a, b: 0.6", "[a, b, rho]"},
           {"correlation:\n  a: {b: 0.6}", "[a, b, rho]"},
           {"correlation:\n  - {of: [a, b], rho: 0.6}", "[a, b, rho]"},
           {"outputs:\n  x: {value: 1, every: 1}", "at: linspace"},
           {"outputs:\n  x: {value: 1, percentiles: [5]}", "quantiles: [0.05"},
           {"outputs:\n  x: {value: 1, where: 1}", "'given'"},
           {"outputs:\n  x: {value: 1, histogram: {max: 5}}", "range: [low, high]"},
           {"tallies:\n  x: {min: 0, max: 5, bins: 5}", "range: [low, high]"},
           {"time: {days: 90}", "no unit"},
           {"run: {days: 90}", "choose from"}}) {
    std::string message;
    try {
      read_model_text(text);
    } catch (const InputError& error) {
      message = error.what();
    }
    CAPTURE(text, message);
    CHECK(message.find(hint) != std::string::npos);
  }
}

}  // namespace mcsim::test
