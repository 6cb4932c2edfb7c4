// Prices a call at three strikes with the library's Heston model, or with the scenario that is named.
#include <cstdio>
#include <mcsim/mcsim.hpp>

int main(int argc, char** argv) {
  try {
    mcsim::Scenario scenario =
        argc > 1 ? mcsim::Scenario::from_file(argv[1]) : mcsim::Scenario::from_text("use: heston");
    mcsim::Options options;
    options.paths = 10'000;
    options.seed = 1;
    for (const double strike : {90.0, 100.0, 110.0}) {
      const mcsim::Result result = scenario.set("K", strike).run(options);
      const mcsim::Estimate call = result.estimate("call");
      std::printf("K = %3g  call = %6.3f +- %.3f  digest %s\n", strike, call.mean, call.standard_error,
                  result.digest().c_str());
    }
  } catch (const mcsim::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
