// libFuzzer checks that any bytes as a CSV file give whole rows of finite numbers, or an InputError.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "models/read/csv.hpp"
#include "tests/fuzz/data_readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using mcsim::DataFormat;
  static const std::vector<DataFormat> kFormats = {
      {},
      {.skips_gaps = true, .gap_words = {U"-"}, .gap_numbers = {-99}},
      {.since = 20000, .values = {{U"pay", 1}}, .gap_value = 0},
      {.decimal = ',', .thousands = '.', .header = 2},
      {.separator = ' ', .day_first = false, .since = 0},
      {.thousands = ' ', .header = DataFormat::kNoHeader},
  };
  // The length picks the format, so that every sample file is a valid input.
  const DataFormat& format = kFormats[size % kFormats.size()];
  const std::string bytes(data, data + size);
  for (const std::vector<mcsim::Named>& columns : {std::vector<mcsim::Named>{}, {{"x"}}, {{"x"}, {"y"}}, {{"1"}}}) {
    mcsim::try_reader(mcsim::read_csv, bytes, columns, format);
  }
  return 0;
}
