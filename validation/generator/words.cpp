// Writes the generator's 64-bit words to standard output, in the orders in which models use them, for a test battery.
#include <array>
#include <charconv>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "models/ir/evaluator.hpp"
#include "rng/address.hpp"

namespace {

namespace rng = mcsim::rng;

/// Within a path the steps run fastest, then the sites, then the seeds.
struct Order {
  std::string_view name;
  rng::u32 steps, sites, seeds;
};

constexpr std::array<Order, 4> kOrders = {
    {{"paths", 1, 1, 1}, {"steps", 252, 1, 1}, {"sites", 1, 256, 1}, {"seeds", 1, 1, 256}}};

/// Until the reader has had enough.
void stream(const Order& order, rng::u64 first_seed) {
  std::vector<rng::Key> keys;
  for (rng::u32 seed = 0; seed < order.seeds; ++seed) {
    for (rng::u32 site = 0; site < order.sites; ++site) {
      keys.push_back(rng::expand_key(mcsim::ir::site_key(first_seed + seed, "inputs.x" + std::to_string(site))));
    }
  }
  const rng::Pairing pairing = order.steps > 1 ? rng::Pairing::Step : rng::Pairing::Path;
  std::vector<rng::u64> words;
  for (rng::u64 path = 0; path < rng::kMaxPaths; ++path) {
    for (const rng::Key& key : keys) {
      for (rng::u32 step = 0; step < order.steps; ++step) words.push_back(rng::word_at(key, {path, step, 0}, pairing));
    }
    if (words.size() < 8192) continue;
    if (std::fwrite(words.data(), sizeof(rng::u64), words.size(), stdout) < words.size()) return;
    words.clear();
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = count > 1 ? arguments[1] : "", text = count > 2 ? arguments[2] : "0";
  rng::u64 seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  for (const Order& order : kOrders) {
    if (order.name != name || count > 3 || error != std::errc() || end != text.end()) continue;
    stream(order, seed);
    return 0;
  }
  std::fputs("usage: mcsim_words paths|steps|sites|seeds [SEED] | dieharder -g 200 -a\n", stderr);
  return 2;
}
