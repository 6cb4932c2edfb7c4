// libFuzzer checks that any bytes as a .npy file give whole rows of finite numbers, or an InputError.
#include <cstddef>
#include <cstdint>
#include <string>

#include "models/read/npy.hpp"
#include "tests/fuzz/data_readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  mcsim::try_reader(mcsim::read_npy, bytes, {}, {});
  mcsim::try_reader(mcsim::read_npy, bytes, {{"1"}, {"0"}}, {.skips_gaps = true, .gap_numbers = {-99.99}});
  mcsim::try_reader(mcsim::read_npy, bytes, {{"0"}}, {.gap_value = 0});
  return 0;
}
