#include "engine/cluster/messages.hpp"

#include <algorithm>

#include "engine/store/run_state.hpp"

namespace mcsim::cluster {

void as_bytes(Archive& archive, std::vector<double>& numbers) {
  std::string bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
  archive.value(bytes);
  numbers.resize(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(numbers.data()));
}

void stored_fields(Archive& archive, Hello& x) { values(archive, x.location.host, x.location.cpus, x.task); }

void stored_fields(Archive& archive, RankResources& x) {
  values(archive, x.node.index, x.node.count, x.cores.index, x.cores.count);
}

void stored_fields(Archive& archive, Fault& x) { values(archive, x.host, x.text, x.is_input); }

void stored_fields(Archive& archive, RangeOrder& x) {
  values(archive, x.job, x.range.first, x.range.count, x.seconds_left);
}

void stored_fields(Archive& archive, RangeReport& x) {
  values(archive, x.totals, x.usage.backend, x.usage.device, x.usage.paths);
  // The stored form of totals leaves out the rest, which a checkpoint never holds.
  Samples& samples = x.totals.samples;
  std::size_t columns = samples.columns.size();
  values(archive, columns, samples.failed);
  samples.columns.resize(columns);
  for (std::vector<double>& column : samples.columns) as_bytes(archive, column);
}

void stored_fields(Archive& archive, PartsOrder& x) { values(archive, x.numbers, x.seconds_left); }

void stored_fields(Archive& archive, PartsReport& x) {
  values(archive, x.finished, x.usage.backend, x.usage.device, x.usage.paths);
}

}  // namespace mcsim::cluster
