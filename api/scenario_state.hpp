#pragma once

#include "mcsim/mcsim.hpp"
#include "models/syntax/model.hpp"

namespace mcsim::v1 {

struct Scenario::State {
  Model model;
};

}  // namespace mcsim::v1
