#include "engine/store/stored_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "base/files.hpp"
#include "base/hash.hpp"

namespace mcsim {
namespace {

constexpr std::string_view kStoredMagic = "mcsim ";
constexpr std::string_view kChecksumKey = "\nchecksum ";
constexpr std::size_t kChecksumLineSize = kChecksumKey.size() + 33;
constexpr std::string_view kDamageHint = "put a good copy in its place, or delete it and run its paths again";

constexpr std::uint64_t kPieceBytes = 1U << 16U;

/// Gives fewer bytes only at the file's end.
std::string next_piece(std::ifstream& in, const std::string& path, std::uint64_t most = kPieceBytes) {
  std::string piece(std::min(most, kPieceBytes), '\0');
  in.read(piece.data(), std::ssize(piece));
  if (!in && !in.eof()) refuse_stored(path, "cannot read the file: " + std::generic_category().message(errno));
  piece.resize(in.gcount());
  return piece;
}

/// Reads the lines "key value" at the start of a file.
struct StoredHeader {
  const std::string& path;
  std::string_view rest;

  [[noreturn]] void refuse(std::string_view how) const {
    refuse_stored(path, fmt::format("the file is {}", how), kDamageHint);
  }

  std::string_view text(std::string_view key) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) refuse("truncated: it ends within its header");
    if (!rest.starts_with(key) || end <= key.size()) refuse(fmt::format("damaged: its header has no '{}'", key));
    const std::string_view value = rest.substr(key.size() + 1, end - key.size() - 1);
    rest.remove_prefix(end + 1);
    return value;
  }

  std::uint64_t number(std::string_view key) {
    const std::string_view digits = text(key);
    std::uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
      refuse(fmt::format("damaged: its '{}' is no number", key));
    }
    return value;
  }
};

std::string share_of_run(const StoredFile& file) {
  return file.shards == 0 ? "the whole run" : fmt::format("shard {}/{}", file.shard, file.shards);
}

void require_kind(const StoredFile& file, const std::string& kind, std::string_view hint) {
  if (file.kind == kind) return;
  const char* method = file.kind.ends_with(" " + kind) ? " of a plain run" : "";
  refuse_stored(file.path, fmt::format("this is a {}, not a {}{}", file.kind, kind, method), hint);
}

/// `other` is how the messages call the run of `expected`.
void require_same_run(const StoredFile& file, const StoredFile& expected, const std::string& other,
                      std::string_view hint) {
  if (file.model != expected.model) {
    refuse_stored(file.path,
                  fmt::format("this {} is of another model than {}: the scenario, its data, a --set value or "
                              "--step-bias differs",
                              file.kind, other),
                  hint);
  }
  if (file.seed != expected.seed) {
    refuse_stored(file.path,
                  fmt::format("this {} has seed {}, and {} has seed {}", file.kind, file.seed, other, expected.seed),
                  hint);
  }
}

/// The shards must be in order, with none repeated.
void require_every_shard(const std::vector<StoredFile>& files) {
  const std::uint64_t shards = files[0].shards;
  const std::uint64_t missing = shards - files.size();
  if (missing == 0) return;
  constexpr std::uint64_t kMostListed = 20;
  std::string list;
  for (std::uint64_t shard = 1, listed = 0; listed < std::min(missing, kMostListed); ++shard) {
    if (std::ranges::binary_search(files, shard, {}, &StoredFile::shard)) continue;
    list += fmt::format("{}{}/{}", listed++ == 0 ? "" : ", ", shard, shards);
  }
  if (missing > kMostListed) list += fmt::format(" and {} more", missing - kMostListed);
  throw InputError({}, missing == 1 ? "shard " + list + " is missing" : "shards " + list + " are missing",
                   "name the file of every shard; one that did not finish has written none");
}

}  // namespace

void refuse_stored(const std::string& path, std::string_view message, std::string_view hint) {
  throw InputError({std::make_shared<const SourceFile>(SourceFile{path, ""})}, message, hint);
}

void refuse_mixed_streams(const StoredFile& shard) {
  refuse_stored(shard.path, "this shard and the first were written by releases whose numbers may differ",
                "run all shards with one release of mcsim");
}

void write_stored(const std::string& path, const StoredFile& file) {
  const TextSource payload = file.long_payload ? file.long_payload : [&](const TextSink& sink) { sink(file.payload); };
  std::size_t bytes = 0;
  payload([&](std::string_view piece) { bytes += piece.size(); });
  write_file(path, [&](const TextSink& to_file) {
    const std::string checksum = hash_text([&](const TextSink& to_hash) {
      const TextSink to_both = [&](std::string_view piece) {
        to_hash(piece);
        to_file(piece);
      };
      to_both(fmt::format(
          "mcsim {}\nformat {}\nstream {}\nseed {}\npaths {}\nmodel {}\nshard {}\nshards {}\nbytes {}\n", file.kind,
          file.format, file.stream, file.seed, file.paths, file.model, file.shard, file.shards, bytes));
      payload(to_both);
    });
    to_file(fmt::format("{}{}\n", kChecksumKey, checksum));
  });
}

StoredFile read_stored(const std::string& path) {
  // A file that is not ours may be huge or endless, so it is judged by its first piece.
  std::ifstream in(path, std::ios::binary);
  const std::string bytes = next_piece(in, path);
  StoredHeader header{path, bytes};
  if (kStoredMagic.starts_with(bytes)) header.refuse(bytes.empty() ? "empty" : "truncated");
  if (!bytes.starts_with(kStoredMagic)) {
    refuse_stored(path, "this is not a checkpoint or a shard of mcsim",
                  bytes.starts_with('{') ? "a shard is the -o file of a run with --shard; a result file is none" : "");
  }
  StoredFile file{.kind = std::string(header.text("mcsim")), .path = path};
  if (file.kind.ends_with('\r')) header.refuse("damaged: its line ends were changed, as by a copy in text mode");
  const std::uint64_t format = header.number("format");
  if (format > kStoredFormat) {
    refuse_stored(path,
                  fmt::format("the file has format {}, and mcsim {} reads up to {}", format, version(), kStoredFormat),
                  "open it with the newer mcsim that wrote it");
  }
  file.format = static_cast<int>(format);
  const std::uint64_t stream = header.number("stream");
  file.seed = header.number("seed");
  file.paths = header.number("paths");
  file.model = header.text("model");
  file.shard = header.number("shard");
  file.shards = header.number("shards");
  const std::uint64_t size = header.number("bytes");
  std::error_code is_no_file;
  const bool stays_in_file =
      file.kind.starts_with("sweep") && size > kPieceBytes && std::filesystem::is_regular_file(path, is_no_file);
  file.header = bytes.substr(0, bytes.size() - header.rest.size());
  file.unread_bytes = stays_in_file ? size : 0;
  std::uint64_t left = size;
  std::string end;
  const std::string checksum = hash_text([&](const TextSink& sink) {
    sink(file.header);
    for (std::string piece(header.rest); !piece.empty() && end.size() <= kChecksumLineSize;
         piece = next_piece(in, path)) {
      const std::string_view own = std::string_view(piece).substr(0, left);
      sink(own);
      if (!stays_in_file) file.payload += own;
      left -= own.size();
      end.append(piece, own.size());
    }
  });
  if (end.size() < kChecksumLineSize) {
    header.refuse(fmt::format("truncated: {} bytes are missing", left + kChecksumLineSize - end.size()));
  }
  if (end != fmt::format("{}{}\n", kChecksumKey, checksum)) header.refuse("damaged: its checksum does not match");
  if (stream < 1 || stream > kStream) {
    refuse_stored(path,
                  fmt::format("the file has the random numbers of stream {}, and mcsim {} has stream {}", stream,
                              version(), kStream),
                  "open it with the mcsim that wrote it");
  }
  file.stream = static_cast<int>(stream);
  return file;
}

Archive reader_of(const StoredFile& file) {
  if (file.unread_bytes == 0) return {file.payload, file.path};
  const auto in = std::make_shared<std::ifstream>(file.path, std::ios::binary);
  if (next_piece(*in, file.path, file.header.size()) != file.header) {
    refuse_stored(file.path, "the file changed while it was being read");
  }
  const auto read_more = [in, &file, left = file.unread_bytes](std::string& text) mutable {
    const std::string piece = next_piece(*in, file.path, left);
    left -= piece.size();
    text += piece;
    return !piece.empty();
  };
  return {read_more, file.path};
}

std::optional<StoredFile> read_checkpoint(const std::string& path, const StoredFile& expected) {
  check_writable(path);
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) refuse_stored(path, "a checkpoint must be a regular file, so that it can be read back");
  constexpr std::string_view kHint = "repeat the command that wrote it, or give --checkpoint another file";
  StoredFile file = read_stored(path);
  require_kind(file, expected.kind, kHint);
  require_same_run(file, expected, "this run", kHint);
  if (file.shard != expected.shard || file.shards != expected.shards) {
    refuse_stored(path, fmt::format("this checkpoint is of {}, not of {}", share_of_run(file), share_of_run(expected)),
                  "each shard needs a checkpoint of its own");
  }
  return file;
}

std::vector<StoredFile> read_shards(const std::vector<std::string>& paths, const std::string& kind) {
  constexpr std::string_view kHint = "the commands of a run's shards may differ only in I, the hardware and the files";
  std::vector<StoredFile> files;
  for (const std::string& path : paths) {
    const StoredFile& file = files.emplace_back(read_stored(path));
    const StoredFile& first = files[0];
    require_kind(file, kind, "merge reads the -o files of runs with --shard");
    require_same_run(file, first, "'" + first.path + "'", kHint);
    if (file.paths != first.paths || file.shards != first.shards) {
      refuse_stored(path,
                    fmt::format("this is one of {} shards of {} paths, and '{}' is one of {} shards of {} paths",
                                file.shards, file.paths, first.path, first.shards, first.paths),
                    kHint);
    }
    if (file.shard < 1 || file.shard > file.shards) refuse_stored(path, "the file is damaged: there is no such shard");
  }
  std::ranges::sort(files, {}, &StoredFile::shard);
  if (const auto twin = std::ranges::adjacent_find(files, {}, &StoredFile::shard); twin != files.end()) {
    throw InputError({},
                     fmt::format("{} is repeated: in '{}' and in '{}'", share_of_run(*twin), twin->path, twin[1].path));
  }
  require_every_shard(files);
  return files;
}

}  // namespace mcsim
