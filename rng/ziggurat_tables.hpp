// Builds the ziggurats, on the host. Only IEEE operations and our own exp and log take part, so every machine gets
// the same tables; a test holds their checksum.
#pragma once

#include <memory>
#include <vector>

#include "rng/ziggurat.hpp"

namespace mcsim::rng::inline MCSIM_ISA {

/// The widest layer of this area that stands on `bottom` and stays under the density, as the high word of its width;
/// 0 if there is none. Newton's method on x * (f(x) - bottom) = area, from a start right of that curve's peak.
inline u32 widest_layer(bool is_normal, double bottom, double area, double x) {
  for (double change = x; abs(change) > 1e-9 * x; x -= change) {
    const double density = ziggurat_density(is_normal, x);
    const double slope = density - bottom - x * (is_normal ? x : 1) * density;
    if (!(slope < 0 && x > 0)) return 0;
    change = (x * (density - bottom) - area) / slope;
  }
  auto edge = static_cast<u32>(bits(x) >> 32);
  const auto fits = [&](double width) { return bottom + area / width <= ziggurat_density(is_normal, width); };
  while (!fits(real(static_cast<u64>(edge) << 32))) --edge;
  return edge;
}

/// Walker's alias table over the areas of the boxes.
inline void fill_alias_table(Ziggurat& table) {
  double total = 0;
  for (const auto& box : table.box) total += box.width * box.height;
  std::vector<double> share;
  std::vector<u32> small;
  std::vector<u32> large;
  for (u32 i = 0; i < kZigguratSlots; ++i) {
    share.push_back(table.box[i].width * table.box[i].height * kZigguratSlots / total);
    (share[i] < 1 ? small : large).push_back(i);
    table.box[i].alias = i;
  }
  while (!small.empty() && !large.empty()) {
    const u32 taker = small.back();
    const u32 giver = large.back();
    small.pop_back();
    table.box[taker].keep = static_cast<u32>(share[taker] * 0x1p32);
    table.box[taker].alias = giver;
    share[giver] = share[giver] + share[taker] - 1;
    if (share[giver] < 1) {
      large.pop_back();
      small.push_back(giver);
    }
  }
}

/// Fills a zeroed table.
inline void build_ziggurat(Ziggurat& table, bool is_normal) {
  constexpr double kSqrtHalfPi = 1.2533141373155003;
  const double area = (is_normal ? kSqrtHalfPi : 1) / kZigguratSlots;
  double bottom = 0;
  double width = is_normal ? 4 : 10;  // near the first layer's
  for (u32 i = 0;; ++i) {
    table.edge[i] = widest_layer(is_normal, bottom, area, width);
    width = real(static_cast<u64>(table.edge[i]) << 32);
    const double top = table.edge[i] == 0 ? 1 : bottom + area / width;
    if (i == 0) {
      table.box[0] = {width, is_normal ? 1 / width : 1, 0, ziggurat_density(is_normal, width)};
    } else {
      const double right = is_normal ? sqrt(-2 * log(bottom)) : -log(bottom);
      table.box[i] = {width, right - width, bottom, top - bottom};
    }
    bottom = top;
    if (table.edge[i] == 0) {
      table.layers = i;
      break;
    }
  }
  fill_alias_table(table);
}

inline const Ziggurats& ziggurats() {
  static const std::unique_ptr<const Ziggurats> tables = [] {
    auto built = std::make_unique<Ziggurats>();
    build_ziggurat(built->normal, true);
    build_ziggurat(built->exponential, false);
    return built;
  }();
  return *tables;
}

}  // namespace mcsim::rng::inline MCSIM_ISA
