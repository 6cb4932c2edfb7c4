#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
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
  OpenFile(const fs::path& path, int flags) : descriptor_(::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666)) {
    require_success(descriptor_ >= 0);
  }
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

/// Follows symbolic links to their end, even if no file is there yet.
fs::path link_target(fs::path path) {
  for (int depth = 0; depth < 40 && fs::is_symlink(path); ++depth) path = path.parent_path() / fs::read_symlink(path);
  return path;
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
  std::optional<TemporaryName> temporary;  // A pipe or a device is written in place, and has none.
  std::optional<OpenFile> file;
};

StreamedFile::StreamedFile(std::string path) : path_(std::move(path)), target_(std::make_unique<Target>()) {
  writing_to(path_, [&] {
    const fs::file_status status = fs::status(path_);
    if (fs::is_other(status)) {
      target_->file.emplace(path_, 0);
      return;
    }
    target_->path = link_target(path_);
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
  writing_to(path_, [&] { target_->file->rewind(); });
  append(bytes);
}

void StreamedFile::commit() {
  writing_to(path_, [&] {
    target_->file->close();
    if (target_->temporary) fs::rename(target_->temporary->path, target_->path);
  });
}

void check_writable(const std::string& path) {
  try {
    const fs::file_status status = fs::status(path);
    if (fs::is_directory(status)) throw std::system_error(std::make_error_code(std::errc::is_a_directory));
    if (fs::exists(status)) require_success(::access(path.c_str(), W_OK) == 0);
    if (fs::is_other(status)) return;
    const TemporaryName temporary(link_target(path));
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

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

bool is_same_target(const std::string& a, const std::string& b) {
  return fs::weakly_canonical(fs::absolute(link_target(a))) == fs::weakly_canonical(fs::absolute(link_target(b)));
}

}  // namespace mcsim
