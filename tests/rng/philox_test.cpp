#include "rng/philox.hpp"

#include <array>
#include <map>
#include <set>

#include "rng/address.hpp"
#include "tests/rng/goodness.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::rng {
namespace {

std::array<u32, 4> words_of(Counter c) { return {c.c0, c.c1, c.c2, c.c3}; }

std::array<u32, 4> philox_words(Counter c, u32 key0, u32 key1) {
  const Block block = philox(c, expand_key(u64{key1} << 32 | key0));
  return {static_cast<u32>(block.first), static_cast<u32>(block.first >> 32), static_cast<u32>(block.second),
          static_cast<u32>(block.second >> 32)};
}

/// Neighbours at the ends of each field, and across the words of the path.
std::vector<Address> corner_addresses() {
  std::vector<Address> addresses;
  for (const u64 path : {0ULL, 2ULL, 0xfffffffeULL, 1ULL << 32, 1ULL << 33, 1ULL << 47, kMaxPaths - 2}) {
    for (const u32 step : {0U, 2U, 1U << 16, 0xfffffffeU}) {
      for (const u32 visit : {0U, 2U, 1U << 16, 0xfffffffeU}) {
        for (u32 odd = 0; odd < 8; ++odd)
          addresses.push_back({path + (odd & 1), step + (odd >> 1 & 1), visit + (odd >> 2)});
      }
    }
  }
  return addresses;
}

// From tests/kat_vectors of Random123, by D. E. Shaw Research.
TEST_CASE("Philox gives Random123's known answers") {
  CHECK(philox_words({0, 0, 0, 0}, 0, 0) == words_of({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK(philox_words({~0U, ~0U, ~0U, ~0U}, ~0U, ~0U) == words_of({0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  CHECK(philox_words({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0xa4093822, 0x299f31d0) ==
        words_of({0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_CASE("only the two draws of a pair share a block, and no draws share a word") {
  const Pairing pairing = GENERATE(Pairing::Path, Pairing::Step, Pairing::Visit);
  const Key key = expand_key(1);
  const std::vector<Address> addresses = corner_addresses();
  std::map<std::array<u32, 4>, int> shared;
  std::set<std::array<u32, 4>> blocks;
  std::set<u64> words;
  for (const Address at : addresses) {
    ++shared[words_of(counter(pair_of(at, pairing), 0))];
    blocks.insert(words_of(counter(pair_of(at, pairing), 0)));
    for (const u32 attempt : {1U, 2U, 0x8000U, 0xffffU}) blocks.insert(words_of(counter(at, attempt)));
    Attempts attempts(key, at);
    for (const Block block : {attempts.next(), attempts.next()}) words.insert({block.first, block.second});
    words.insert(word_at(key, at, pairing));
  }
  CHECK(std::ranges::all_of(shared, [](const auto& entry) { return entry.second == 2; }));
  CHECK(blocks.size() == addresses.size() / 2 + 4 * addresses.size());
  CHECK(words.size() == 5 * addresses.size());
}

TEST_CASE("a uniform is strictly inside (0, 1), and mirrors exactly") {
  CHECK(uniform(u64{0}) == 0x1p-53);
  CHECK(uniform(~u64{0}) == 1 - 0x1p-53);
  CHECK(uniform(u64{0x123456789abcdef}) == 1 - uniform(~u64{0x123456789abcdef}));
}

TEST_CASE("uniforms are uniform along paths, steps and visits") {
  const Key key = expand_key(2);
  const Pairing pairing = GENERATE(Pairing::Path, Pairing::Step, Pairing::Visit);
  std::vector<double> sample;
  for (u32 i = 0; i < 1 << 17; ++i) {
    const Address at = {pairing == Pairing::Path ? i : 0, pairing == Pairing::Step ? i : 0,
                        pairing == Pairing::Visit ? i : 0};
    sample.push_back(uniform(word_at(key, at, pairing)));
  }
  CHECK(testing::dkw_ratio(sample, [](double x) { return x; }) < 1);
  CHECK(testing::dkw_ratio(sample, [](double x) { return x / 1.02; }) > 1);
}

}  // namespace
}  // namespace mcsim::rng
