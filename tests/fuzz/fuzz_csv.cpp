// libFuzzer checks that any bytes as a CSV file give whole rows of finite numbers, or an InputError.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "models/read/csv.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<mcsim::Named> columns;
  for (const char* name : {"x", "y"}) {
    columns.push_back({name, {}});
    std::istringstream in(std::string(data, data + size));
    try {
      const std::vector<double> values = mcsim::read_csv(in, "fuzz.csv", columns);
      const bool finite = std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); });
      if (values.empty() || values.size() % columns.size() != 0 || !finite) std::abort();
    } catch (const mcsim::InputError&) {
      continue;
    }
  }
  return 0;
}
