#include "cli/store_options.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "cli/console.hpp"
#include "models/read/duration.hpp"

namespace mcsim::cli {
namespace {

void read_shard_option(const std::string& text, StoreOptions& options) {
  const std::size_t slash = text.find('/');
  if (slash != std::string::npos) {
    options.shard = parse_whole(std::string(trimmed(text.substr(0, slash)))).value_or(0);
    options.shards = parse_whole(std::string(trimmed(text.substr(slash + 1)))).value_or(0);
  }
  if (options.shard < 1 || options.shard > options.shards) {
    throw InputError({}, fmt::format("--shard is '{}'; it must be I/N with I from 1 to N", excerpt(text)),
                     "the three shards of a run are 1/3, 2/3 and 3/3");
  }
}

}  // namespace

StoreOptions store_options(const Arguments& arguments) {
  StoreOptions options{.checkpoint = arguments.value("checkpoint"),
                       .on_notice = [](const std::string& text) { print_message("mcsim: " + text); }};
  if (const auto shard = arguments.value("shard")) read_shard_option(*shard, options);
  if (const auto every = arguments.value("checkpoint-every")) {
    if (!options.checkpoint) throw InputError({}, "--checkpoint-every needs --checkpoint FILE");
    const std::optional<double> seconds = parse_seconds(trimmed(*every));
    if (!seconds) {
      throw InputError({}, fmt::format("--checkpoint-every is a positive length of time, not '{}'", excerpt(*every)),
                       "write it as in 500ms, 30s, 2min or 1h");
    }
    options.checkpoint_seconds = *seconds;
  }
  if (!options.checkpoint) return options;
  if (options.checkpoint->empty()) throw InputError({}, "--checkpoint needs the name of a file");
  check_writable(*options.checkpoint);
  for (const std::string& output : arguments.values("output")) {
    if (!output.empty() && is_same_target(output, *options.checkpoint)) {
      throw InputError({}, fmt::format("--checkpoint and -o both name '{}'", output));
    }
  }
  return options;
}

}  // namespace mcsim::cli
