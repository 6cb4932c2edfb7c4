// libFuzzer checks that any bytes as an expression, a block or a function give a tree or an InputError with a place.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "models/syntax/parse.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const mcsim::Snippet source = mcsim::whole_text(std::string(data, data + size), "fuzz");
  const auto attempt = [&](auto parse) {
    try {
      parse(source);
    } catch (const mcsim::InputError& error) {
      if (error.at().line < 1 || error.at().column < 1) std::abort();
    }
  };
  attempt(mcsim::parse_expression);
  attempt(mcsim::parse_statements);
  attempt(mcsim::parse_function_body);
  return 0;
}
