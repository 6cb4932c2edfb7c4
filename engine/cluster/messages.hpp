// The bodies of the letters. All ranks run one release, so unlike a stored file's their form may change.
#pragma once

#include "engine/cluster/placement.hpp"
#include "engine/run/ranks.hpp"
#include "engine/run/words.hpp"

namespace mcsim::cluster {

struct Hello {
  Place place;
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

void stored_fields(Words& words, Hello& x);
void stored_fields(Words& words, Seat& x);
void stored_fields(Words& words, Fault& x);
void stored_fields(Words& words, JobOrder& x);
void stored_fields(Words& words, RangeOrder& x);
void stored_fields(Words& words, RangeReport& x);

template <class Body>
std::string pack(Body body) {
  Words words;
  words.value(body);
  return words.text();
}

template <class Body>
Body unpack(const std::string& text) {
  Body body{};
  Words(text, "a message between ranks").value(body);
  return body;
}

}  // namespace mcsim::cluster
