// Emits the value of a regression on the path.
#pragma once

#include <memory>
#include <vector>

#include "models/ir/builder.hpp"
#include "models/lower/learning/learnt.hpp"

namespace mcsim {

/// The program reads the numbers where they lie, in `owner`. So training can change them between passes.
ir::ArrayId learnt_array(ir::Builder& builder, const std::shared_ptr<const Learnt>& owner,
                         const std::vector<double>& numbers);

/// `occasion` is a Whole that counts the site's earlier occasions.
ir::Value fitted_value(ir::Builder& builder, const std::shared_ptr<const Learnt>& owner, const Regression& regression,
                       ir::Value occasion, const std::vector<ir::Value>& features);

}  // namespace mcsim
