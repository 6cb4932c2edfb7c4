#include "base/hash.hpp"

#include <fmt/core.h>

#include <cstdint>

#include "base/int128.hpp"

namespace mcsim {

std::string hash_text(std::string_view bytes) {
  return hash_text([&](const TextSink& sink) { sink(bytes); });
}

std::string hash_text(const TextSource& source) {
  UInt128 state = UInt128{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
  source([&](std::string_view bytes) {
    UInt128 next = state;  // A byte could alias the captured one, which would keep it out of registers.
    for (const char byte : bytes) next = (next ^ static_cast<unsigned char>(byte)) * ((UInt128{1} << 88) + 0x13b);
    state = next;
  });
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(state >> 64), static_cast<std::uint64_t>(state));
}

}  // namespace mcsim
