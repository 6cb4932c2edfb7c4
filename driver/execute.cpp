#include "driver/execute.hpp"

#include <atomic>
#include <optional>
#include <utility>

#include "base/files.hpp"
#include "driver/request_checks.hpp"
#include "engine/cluster/follower.hpp"
#include "engine/cluster/leader.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/run/loop.hpp"
#include "engine/study/stream_1.hpp"
#include "validation/reference.hpp"

namespace mcsim {
namespace {

/// Rank 0 alone keeps the checkpoint and the samples, and decides when an interrupt ends the run.
void follow_rank_zero(Request& request) {
  std::atomic<bool> dismissed = false;
  request.options.interrupt = &dismissed;
  request.options.checkpoint.reset();
  cluster::follow(*request.channel, *make_procedure(request.command, request.model, request.options), dismissed);
}

void write_shard(Procedure& procedure, const Execution& execution, const std::string& path) {
  StoredFile file = procedure.identity();
  file.kind.replace(file.kind.rfind("checkpoint"), std::string::npos, "shard");
  file.stream = execution.stream;
  procedure.save(file, execution);
  write_stored(path, file);
}

}  // namespace

Response execute(Request request) {
  RunOptions& options = request.options;
  if (request.command == "importance") request.model.sweep.reset();
  if (backend_of(request.model, options) == kReferenceBackend) options.simulator = validation::run_reference;
  check_request(request);
  const bool has_fewer_paths = allow_for_checkpoint_of_stream_1(request.model, options);
  if (request.channel != nullptr && request.channel->rank() > 0) {
    follow_rank_zero(request);
    return {};
  }
  check_stored_files(request);
  std::optional<FileLock> lock;
  if (options.checkpoint) lock.emplace(*options.checkpoint);
  if (const std::optional<std::string> notice = cpu::notice_of_slow_processor()) options.on_notice(*notice);

  std::optional<cluster::Leader> leader;
  if (request.channel != nullptr) options.ranks = &leader.emplace(*request.channel);
  const std::unique_ptr<Procedure> procedure = make_procedure(request.command, request.model, options);
  LoopEnd end = run_procedure(*procedure);
  const bool wrote_shard = options.shard && end.is_done;
  if (wrote_shard) write_shard(*procedure, end.execution, request.shard_file);
  const std::uint64_t done = procedure->progress(0).done;
  const bool was_not_extended = has_fewer_paths || (request.model.is_of_stream_1 && !end.is_done);
  return {finish_timed(*procedure, std::move(end.execution)), done, wrote_shard, std::move(end.checkpoint_error),
          was_not_extended};
}

}  // namespace mcsim
