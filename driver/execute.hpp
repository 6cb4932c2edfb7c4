// The one entry through which the command line, the C++ library and Python run a study.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/result/findings.hpp"
#include "engine/run/path_error.hpp"
#include "engine/run/run_options.hpp"
#include "engine/study/methods.hpp"

namespace mcsim {

namespace cluster {
class Channel;
}

struct Request {
  /// It may also be "fit", or "importance", which asks for Sobol indices at the base parameters of a sweep.
  std::string command = "run";
  Model model;
  RunOptions options;                   ///< execute() sets its `ranks` and its `simulator`.
  std::string shard_file;               ///< A shard is written here once it is whole, for merge_shards() to read.
  cluster::Channel* channel = nullptr;  ///< Under MPI every rank makes the request, and rank 0 gets the response.
};

struct Response {
  /// A shard has no estimates, since a part of the paths gives none, except for the points of a sweep.
  Findings findings;
  std::uint64_t done = 0;         ///< So many paths, or points of a sweep, were run or taken from the checkpoint.
  bool wrote_shard = false;       ///< An interrupted shard writes no file.
  std::string checkpoint_error;   ///< It says why the last attempt to write the checkpoint failed, if it did.
  bool was_not_extended = false;  ///< A checkpoint of 0.1 holds fewer paths than were asked for, and can take no more.
};

/// Throws InputError, PathError, BackendError, and WriteError for a shard's file.
Response execute(Request request);

}  // namespace mcsim
