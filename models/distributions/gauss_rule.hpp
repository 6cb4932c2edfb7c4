#pragma once

#include <utility>

namespace mcsim {

/// Calls visit(x, weight) for the nodes of the four-point Gauss-Legendre rule on equal panels of [0, 1].
template <class Visit>
void for_each_gauss_node(int panels, const Visit& visit) {
  constexpr std::pair<double, double> kNodes[] = {{0.06943184420297371, 0.17392742256872692},
                                                  {0.33000947820757187, 0.32607257743127305},
                                                  {0.6699905217924281, 0.32607257743127305},
                                                  {0.9305681557970262, 0.17392742256872692}};
  for (int panel = 0; panel < panels; ++panel) {
    for (const auto& [x, weight] : kNodes) visit((panel + x) / panels, weight / panels);
  }
}

}  // namespace mcsim
