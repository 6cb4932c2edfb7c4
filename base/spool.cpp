#include "base/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace mcsim {

Spool::~Spool() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::optional<std::uint64_t> Spool::put(std::string_view bytes) {
  std::call_once(opened_, [&] {
    std::error_code error;
    std::string name = std::filesystem::temp_directory_path(error) / "mcsim-XXXXXX";
    descriptor_ = error ? -1 : ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ >= 0) ::unlink(name.c_str());
  });
  const std::uint64_t place = end_.fetch_add(bytes.size());
  const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(place));
  return written == std::ssize(bytes) ? std::optional(place) : std::nullopt;
}

std::string Spool::get(std::uint64_t place, std::size_t size) const {
  std::string bytes(size, '\0');
  if (::pread(descriptor_, bytes.data(), size, static_cast<off_t>(place)) != std::ssize(bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot read a temporary file back");
  }
  return bytes;
}

}  // namespace mcsim
