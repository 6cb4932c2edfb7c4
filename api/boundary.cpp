#include "api/boundary.hpp"

#include <array>
#include <charconv>
#include <new>

#include "engine/run/run.hpp"
#include "mcsim/mcsim.hpp"

namespace mcsim::v1 {
namespace {

/// path_error() starts its text with "file:line:column: path N failed", or as much of the position as is known.
Error located(const mcsim::PathError& error) {
  const std::string_view text = error.what();
  const std::size_t end = text.find(": path " + std::to_string(error.path) + " failed");
  std::string_view file = text.substr(0, end == std::string_view::npos ? 0 : end);
  std::array<int, 2> numbers{};
  for (std::size_t colon = file.rfind(':'); colon != std::string_view::npos && numbers[1] == 0;
       colon = file.rfind(':')) {
    int number = 0;
    const char* const last = file.data() + file.size();
    if (std::from_chars(file.data() + colon + 1, last, number).ptr != last || number <= 0) break;
    numbers = {number, numbers[0]};
    file = file.substr(0, colon);
  }
  return Error(error.what(), std::string(file), numbers[0], numbers[1]);
}

}  // namespace

void rethrow_as_public() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const mcsim::InputError& error) {
    const Position& at = error.at();
    throw InputError(error.what(), at.file ? at.file->path : "", at.line, at.column);
  } catch (const mcsim::PathError& error) {
    throw PathError(located(error), error.path);
  } catch (const std::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace mcsim::v1
