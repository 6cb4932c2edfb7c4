// The bodies of the messages. All ranks run one release, so unlike a stored file's their form may change.
#pragma once

#include "engine/cluster/placement.hpp"
#include "engine/schedule/ranks.hpp"
#include "engine/store/archive.hpp"

namespace mcsim::cluster {

struct Hello {
  RankLocation place;
  std::string task;  ///< equal on all ranks, if they were given the same work
};

struct Fault {
  std::string host, text;
  bool is_input = false;
};

struct JobOrder {
  Recipe recipe;
  std::uint64_t seed = 0;
  std::vector<double> tally_scales;
  bool skip_failures = false;
  Folds folds;
};

struct RangeOrder {
  std::uint64_t job = 0;
  PathRange range;
  std::uint64_t paths_to_follow = 0;  ///< on this rank, roughly
};

struct RangeReport {
  Totals totals;
  std::string backend, device;
};

void stored_fields(Archive& archive, Hello& x);
void stored_fields(Archive& archive, RankResources& x);
void stored_fields(Archive& archive, Fault& x);
void stored_fields(Archive& archive, JobOrder& x);
void stored_fields(Archive& archive, RangeOrder& x);
void stored_fields(Archive& archive, RangeReport& x);

template <class Body>
std::string pack(Body body) {
  Archive archive;
  archive.value(body);
  return archive.text();
}

template <class Body>
Body unpack(const std::string& text) {
  Body body{};
  Archive(text, "a message between ranks").value(body);
  return body;
}

}  // namespace mcsim::cluster
