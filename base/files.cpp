#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include "base/diagnostic.hpp"

namespace mcsim {
namespace {

namespace fs = std::filesystem;

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

std::string cannot_write(const std::string& path, const std::system_error& error) {
  return fmt::format("cannot write '{}': {}", path, error.code().message());
}

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) { require_success(descriptor_ >= 0); }
  OpenFile(const fs::path& path, int flags) : OpenFile(::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666)) {}
  OpenFile(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  void write(std::string_view text) const {
    while (!text.empty()) {
      const ssize_t written = ::write(descriptor_, text.data(), text.size());
      require_success(written >= 0);
      text.remove_prefix(written);
    }
  }

  void rewind() const { require_success(::lseek(descriptor_, 0, SEEK_SET) == 0); }

  void close() {
    require_success(::fsync(descriptor_) == 0 || errno == EINVAL);  // A pipe cannot be synced.
    require_success(::close(std::exchange(descriptor_, -1)) == 0);
  }

 private:
  int descriptor_;
};

/// Holds a free name beside the target, and removes that file again unless it was renamed. The name is random, since
/// the tasks of a job array may share a folder and a process id.
struct TemporaryName {
  explicit TemporaryName(const fs::path& target) {
    std::random_device random;
    path = target.parent_path() / fmt::format(".mcsim-{:08x}{:08x}.tmp", random(), random());
  }
  TemporaryName(const TemporaryName&) = delete;
  ~TemporaryName() { ::unlink(path.c_str()); }
  fs::path path;
};

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// Tells whether the path is an entry of /proc/PID/fd, where /dev/stdout and /dev/fd/N lead. It stands for a stream
/// that a process has open, so the file behind it is not ours to replace.
bool is_stream(const fs::path& path) {
  std::error_code missing;
  const fs::path folder = fs::canonical(folder_of(path), missing);
  return folder.filename() == "fd" && folder.string().starts_with("/proc/");
}

/// Follows symbolic links to a stream or to their end, even if no file is there yet.
fs::path link_target(fs::path path) {
  for (int depth = 0; depth < 40 && fs::is_symlink(path) && !is_stream(path); ++depth) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// One of our own streams is shared and not opened anew, so that what is printed later follows what is written here.
int open_stream(const fs::path& path) {
  require_success(fs::is_symlink(path));
  if (!is_same_file(folder_of(path), "/proc/self/fd")) return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const int own = std::atoi(path.filename().c_str());
  if ((::fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY) throw std::system_error(EBADF, std::generic_category());
  return ::fcntl(own, F_DUPFD_CLOEXEC, 0);
}

/// A new name outlasts a power cut only once its folder is synced. Some folders cannot be read or synced.
void sync_folder_of(const fs::path& path) {
  const int folder = ::open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) OpenFile(folder).close();
}

template <class Action>
void writing_to(const std::string& path, const Action& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    throw WriteError(cannot_write(path, error));
  }
}

}  // namespace

struct StreamedFile::Target {
  fs::path path;
  std::optional<TemporaryName> temporary;  // A stream, a pipe or a device is written in place, and has none.
  std::optional<OpenFile> file;
};

StreamedFile::StreamedFile(std::string path) : path_(std::move(path)), target_(std::make_unique<Target>()) {
  writing_to(path_, [&] {
    target_->path = link_target(path_);
    const fs::file_status status = fs::status(path_);
    if (is_stream(target_->path)) {
      target_->file.emplace(open_stream(target_->path));
      return;
    }
    if (fs::is_other(status)) {
      target_->file.emplace(path_, 0);
      return;
    }
    const fs::path& temporary = target_->temporary.emplace(target_->path).path;
    target_->file.emplace(temporary, O_CREAT | O_EXCL);
    std::error_code unsupported;  // Some file systems have no permissions.
    if (fs::exists(status)) fs::permissions(temporary, status.permissions(), unsupported);
  });
}

StreamedFile::~StreamedFile() = default;

void StreamedFile::append(std::string_view bytes) {
  writing_to(path_, [&] { target_->file->write(bytes); });
}

void StreamedFile::rewrite_start(std::string_view bytes) {
  writing_to(path_, [&] {
    if (is_stream(target_->path)) throw std::system_error(std::make_error_code(std::errc::invalid_seek));
    target_->file->rewind();
  });
  append(bytes);
}

void StreamedFile::commit() {
  writing_to(path_, [&] {
    target_->file->close();
    if (!target_->temporary) return;
    fs::rename(target_->temporary->path, target_->path);
    sync_folder_of(target_->path);
  });
}

void check_writable(const std::string& path) {
  try {
    const fs::file_status status = fs::status(path);
    if (fs::is_directory(status)) throw std::system_error(std::make_error_code(std::errc::is_a_directory));
    const fs::path target = link_target(path);
    if (is_stream(target)) {
      const OpenFile trial(open_stream(target));
      return;
    }
    if (fs::exists(status)) require_success(::access(path.c_str(), W_OK) == 0);
    if (fs::is_other(status)) return;
    const TemporaryName temporary(target);
    const OpenFile trial(temporary.path, O_CREAT | O_EXCL);
  } catch (const std::system_error& error) {
    throw InputError({}, cannot_write(path, error),
                     error.code() == std::errc::no_such_file_or_directory ? "make its folder first" : "");
  }
}

void write_file(const std::string& path, std::string_view text) {
  StreamedFile file(path);
  file.append(text);
  file.commit();
}

void write_file(const std::string& path, const TextSource& source) {
  StreamedFile file(path);
  source([&](std::string_view piece) { file.append(piece); });
  file.commit();
}

void write_new_file(const std::string& path, std::string_view text) {
  try {
    const OpenFile claim(path, O_CREAT | O_EXCL);
  } catch (const std::system_error& error) {
    throw InputError({}, cannot_write(path, error));
  }
  try {
    write_file(path, text);
  } catch (const WriteError&) {
    ::unlink(path.c_str());
    throw;
  }
}

// The file itself cannot carry the lock, since each write puts another in its place.
FileLock::FileLock(const std::string& path) {
  const fs::path target = link_target(path);
  if (is_stream(target) || fs::is_other(fs::status(path))) return;
  name_ = target.parent_path() / ("." + target.filename().string() + ".lock");
  while ((descriptor_ = ::open(name_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) >= 0) {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ::close(descriptor_);
      throw InputError({}, fmt::format("'{}' is in use by another run", path),
                       "wait for that run to end, or give this one a file of its own");
    }
    // The last holder may have removed the name since it was opened.
    struct stat held = {}, named = {};
    if (::fstat(descriptor_, &held) != 0 || (::stat(name_.c_str(), &named) == 0 && named.st_ino == held.st_ino)) return;
    ::close(descriptor_);
  }
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  ::unlink(name_.c_str());
  ::close(descriptor_);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

bool is_same_target(const std::string& a, const std::string& b) {
  return fs::weakly_canonical(fs::absolute(link_target(a))) == fs::weakly_canonical(fs::absolute(link_target(b)));
}

}  // namespace mcsim
