// These functions write a file so that a fault leaves either the old content or the new.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/sink.hpp"

namespace mcsim {

struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Finds out before a long run whether write_file() can work, and changes nothing. Throws InputError.
void check_writable(const std::string& path);

/// Writes to a temporary name, syncs and renames. A link is followed; a pipe or a device is written in place, and a
/// stream such as /dev/stdout is continued. Throws WriteError.
void write_file(const std::string& path, std::string_view text);
void write_file(const std::string& path, const TextSource& source);

/// Works as write_file() does, but takes the content in pieces. The old content stays until commit(). Each member
/// throws WriteError.
class StreamedFile {
 public:
  explicit StreamedFile(std::string path);
  StreamedFile(const StreamedFile&) = delete;
  ~StreamedFile();

  void append(std::string_view bytes);
  /// Replaces the first bytes, which a pipe or a stream does not allow. Only commit() may follow.
  void rewrite_start(std::string_view bytes);
  void commit();

 private:
  struct Target;
  std::string path_;
  std::unique_ptr<Target> target_;
};

/// Works as write_file() does, but throws InputError if the name is taken.
void write_new_file(const std::string& path, std::string_view text);

/// While it lives, nobody else gets a FileLock on the path, which need not exist. The system releases that of a process
/// that is killed. Where the file system has no locks, it does nothing.
class FileLock {
 public:
  /// Throws InputError if the lock is taken.
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string name_;
  int descriptor_ = -1;
};

/// Tells whether both paths exist and name one file.
bool is_same_file(const std::string& a, const std::string& b);
/// Tells whether writing to both paths would write one file, which need not exist yet.
bool is_same_target(const std::string& a, const std::string& b);

}  // namespace mcsim
