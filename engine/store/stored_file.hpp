// The envelope of a checkpoint or a shard. docs/checkpoints.md gives the format, which every later release must open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/sink.hpp"
#include "engine/result/result.hpp"
#include "engine/store/archive.hpp"

namespace mcsim {

/// The newest format, of the envelope and of every payload. All older ones are read too.
inline constexpr int kStoredFormat = 2;

struct StoredFile {
  std::string kind;  ///< It is "checkpoint" or "shard", after the name of any method but the plain run.
  std::uint64_t seed = 0;
  std::uint64_t paths = 0;              ///< The whole run was asked for so many.
  std::string model;                    ///< It is the model_hash() of stored_model.hpp.
  std::uint64_t shard = 0, shards = 0;  ///< They are I and N of --shard, or 0 for a whole run.
  std::string payload;                  ///< It may hold any bytes. An Archive writes and reads them.
  int format = kStoredFormat;
  int stream = kStream;
  std::string path;         ///< The file was read from here. It is not stored.
  TextSource long_payload;  ///< A writer may give this in place of a payload that it cannot hold.
  /// The reader leaves a sweep's long payload in its file. This is then the header that it follows, and its size.
  std::string header;
  std::uint64_t unread_bytes = 0;

  bool is_shard() const { return kind.ends_with("shard"); }
};

/// A fault leaves the old content. Throws WriteError.
void write_stored(const std::string& path, const StoredFile& file);

// The readers throw InputError, naming the file and the cause.

/// Refuses a foreign, truncated or damaged file, a newer format and an unknown stream.
StoredFile read_stored(const std::string& path);

/// Gives an archive that reads the payload, wherever it is. The file must outlive it.
Archive reader_of(const StoredFile& file);

/// Gives nothing if there is no such file yet. Also refuses a place that cannot be written, and a kind, seed, model or
/// shard other than the expected one. The paths are for the caller to judge.
std::optional<StoredFile> read_checkpoint(const std::string& path, const StoredFile& expected);

/// Gives the shards in order. Also refuses another kind, shards of different runs, and a repeated or missing one.
std::vector<StoredFile> read_shards(const std::vector<std::string>& paths, const std::string& kind);

/// Throws the InputError which says that this shard and the first differ in their streams.
[[noreturn]] void refuse_mixed_streams(const StoredFile& shard);

/// Throws the InputError "PATH: message".
[[noreturn]] void refuse_stored(const std::string& path, std::string_view message, std::string_view hint = {});

}  // namespace mcsim
