#include "base/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace mcsim {
namespace {

/// Gives -1 if it cannot, and then each write fails.
int open_nameless_file() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "mcsim-XXXXXX";
  const int descriptor = error ? -1 : ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) ::unlink(name.c_str());
  return descriptor;
}

}  // namespace

Spool::~Spool() {
  if (descriptor_ && *descriptor_ >= 0) ::close(*descriptor_);
}

std::uint64_t Spool::put(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t place = tail_place_ + tail_.size();
  tail_ += bytes;
  if (tail_.size() >= kPieceBytes) write_tail();
  return place;
}

void Spool::write_tail() {
  if (!descriptor_) descriptor_ = open_nameless_file();
  const ssize_t written = ::pwrite(*descriptor_, tail_.data(), tail_.size(), static_cast<off_t>(tail_place_));
  tail_place_ += tail_.size();
  if (written != std::ssize(tail_)) unwritten_.emplace(tail_place_, tail_);
  tail_.clear();
}

std::string Spool::get(std::uint64_t place, std::size_t size) const {
  std::unique_lock lock(mutex_);
  if (place >= tail_place_) return tail_.substr(place - tail_place_, size);
  if (const auto piece = unwritten_.upper_bound(place); piece != unwritten_.end()) {
    const std::uint64_t start = piece->first - piece->second.size();
    if (place >= start) return piece->second.substr(place - start, size);
  }
  const int descriptor = descriptor_.value_or(-1);
  lock.unlock();
  std::string bytes(size, '\0');
  if (::pread(descriptor, bytes.data(), size, static_cast<off_t>(place)) != std::ssize(bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot read a temporary file back");
  }
  return bytes;
}

}  // namespace mcsim
