#include "engine/store/packed_bins.hpp"

#include <bit>
#include <cstdint>

namespace mcsim {
namespace {

void put_count(std::string& bytes, std::uint64_t count) {
  for (; count >= 128; count >>= 7U) bytes += static_cast<char>(count | 128U);
  bytes += static_cast<char>(count);
}

/// Neighbouring values share their high bits, so the difference of their words is short.
void put_change(std::string& bytes, double from, double to) {
  const std::uint64_t change = std::bit_cast<std::uint64_t>(to) - std::bit_cast<std::uint64_t>(from);
  put_count(bytes, change >> 63U == 0 ? change << 1U : ~(change << 1U));
}

struct BinReader {
  std::string_view rest;
  bool is_sound = true;

  std::uint64_t count() {
    std::uint64_t count = 0;
    for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest.front());
      rest.remove_prefix(1);
      count |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128) return count;
    }
    is_sound = false;
    return 0;
  }

  double changed(double from) {
    const std::uint64_t folded = count();
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(from) +
                                 (folded % 2 == 0 ? folded >> 1U : ~(folded >> 1U)));
  }
};

}  // namespace

std::string packed_bins(const std::vector<SketchBin>& bins) {
  std::string bytes;
  SketchBin last;
  for (const SketchBin& bin : bins) {
    put_count(bytes, bin.index - last.index);
    put_count(bytes, bin.count);
    put_count(bytes, bin.offsets);
    put_change(bytes, last.max, bin.min);
    put_change(bytes, bin.min, bin.max);
    last = bin;
  }
  return bytes;
}

bool unpack_bins(std::string_view bytes, std::vector<SketchBin>& bins) {
  BinReader in{bytes};
  for (SketchBin bin; in.is_sound && !in.rest.empty(); bins.push_back(bin)) {
    bin.index = static_cast<int>(bin.index + in.count());
    bin.count = in.count();
    bin.offsets = in.count();
    bin.min = in.changed(bin.max);
    bin.max = in.changed(bin.min);
  }
  return in.is_sound;
}

}  // namespace mcsim
