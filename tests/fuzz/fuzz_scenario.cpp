// libFuzzer checks that any bytes as a scenario give a Model or an InputError.
// scripts/fuzz runs it in a scratch folder, and the reader is fenced into that folder.
#include <cstddef>
#include <cstdint>
#include <string>

#include "models/read/read_model.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    mcsim::read_model_fenced(std::string(data, data + size), "scenario.yaml");
  } catch (const mcsim::InputError&) {
    return 0;
  }
  return 0;
}
