#include "api/boundary.hpp"

#include <new>

#include "engine/run/path_error.hpp"
#include "mcsim/mcsim.hpp"

namespace mcsim::v1 {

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
    const Position& at = error.at;
    throw PathError(Error(error.what(), at.file ? at.file->path : "", at.line, at.column), error.path);
  } catch (const std::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace mcsim::v1
