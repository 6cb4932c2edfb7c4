#include <iostream>
#include <mcsim/mcsim.hpp>

int main() {
  try {
    mcsim::Scenario scenario = mcsim::Scenario::from_text("use: gbm");
    scenario.set("steps", 1).set("K", "1.1 * S0");

    mcsim::Options options;
    options.paths = 100'000;
    options.seed = 42;
    const mcsim::Result result = scenario.run(options);

    const mcsim::Estimate call = result.estimate("call");
    std::cout << "call " << call.mean << " +- " << call.standard_error << '\n';
    for (const std::string& warning : result.warnings()) std::cerr << warning << '\n';
  } catch (const mcsim::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
