// The bodies of the messages. All ranks run one release, so their form may change, unlike a stored file's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/cluster/placement.hpp"
#include "engine/schedule/worker_pool.hpp"
#include "engine/store/archive.hpp"

namespace mcsim::cluster {

/// An error in reading a message gives this in place of a file's name.
inline constexpr const char* kMessageName = "a message between ranks";

struct Hello {
  RankLocation location;
  std::string task;  ///< It is equal on all ranks, if they were given the same work.
};

struct Fault {
  std::string host, text;
  bool is_input = false;
};

struct RangeOrder {
  std::uint64_t job = 0;
  PathRange range;
  double seconds_left = 0;
};

struct RangeReport {
  Totals totals;
  Usage usage;
};

struct PartsOrder {
  std::vector<std::uint64_t> numbers;
  double seconds_left = 0;
};

struct PartsReport {
  std::string finished;
  Usage usage;
};

void stored_fields(Archive& archive, Hello& x);
void stored_fields(Archive& archive, RankResources& x);
void stored_fields(Archive& archive, Fault& x);
void stored_fields(Archive& archive, RangeOrder& x);
void stored_fields(Archive& archive, RangeReport& x);
void stored_fields(Archive& archive, PartsOrder& x);
void stored_fields(Archive& archive, PartsReport& x);

/// Writes or reads each value in turn, with no keys.
template <class... Values>
void values(Archive& archive, Values&... all) {
  (archive.value(all), ...);
}

/// Writes or reads numbers as their bytes, since they may come by the million.
void as_bytes(Archive& archive, std::vector<double>& numbers);

template <class Body>
std::string pack(Body body) {
  Archive archive;
  archive.value(body);
  return archive.text();
}

template <class Body>
Body unpack(const std::string& text) {
  Body body{};
  Archive(text, kMessageName).value(body);
  return body;
}

}  // namespace mcsim::cluster
