// The envelope of a checkpoint or a shard. docs/checkpoints.md gives the format, which every later release must open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/result/result.hpp"

namespace mcsim {

/// The newest format, of the envelope and of every payload. All older ones are read too.
inline constexpr int kStoredFormat = 2;

struct StoredFile {
  std::string kind;  ///< It is "checkpoint" or "shard", after the name of any method but the plain run.
  std::uint64_t seed = 0;
  std::uint64_t paths = 0;              ///< that the whole run was asked for
  std::string model;                    ///< model_hash() of stored_model.hpp
  std::uint64_t shard = 0, shards = 0;  ///< I and N of --shard; 0 and 0 for a whole run
  std::string payload;                  ///< any bytes; archive.hpp writes and reads records
  int format = kStoredFormat;
  std::string path;  ///< that it was read from; not stored

  bool is_shard() const { return kind.ends_with("shard"); }
};

/// A fault leaves the old content. Throws WriteError.
void write_stored(const std::string& path, const StoredFile& file);

// The readers throw InputError, naming the file and the cause.

/// Refuses a foreign, truncated or damaged file, a newer format and another stream.
StoredFile read_stored(const std::string& path);

/// Nothing if there is no such file yet. Also refuses a place that cannot be written, and a kind, seed, model or shard
/// other than the expected one. The paths are for the caller to judge.
std::optional<StoredFile> read_checkpoint(const std::string& path, const StoredFile& expected);

/// In the order of their numbers. Also refuses another kind, shards of different runs, and a repeated or missing one.
std::vector<StoredFile> read_shards(const std::vector<std::string>& paths, const std::string& kind);

/// Throws the InputError "PATH: message".
[[noreturn]] void refuse_stored(const std::string& path, std::string_view message, std::string_view hint = {});

}  // namespace mcsim
