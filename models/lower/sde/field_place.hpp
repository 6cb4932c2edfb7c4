#pragma once

#include "models/ir/tangents.hpp"
#include "models/lower/sde/system.hpp"

namespace mcsim {

/// Holds a Field that can be assigned to.
class FieldPlace {
 public:
  FieldPlace(ir::Builder& builder, const Field& start) : builder_(builder) {
    for (const Tensor& value : start) places_.emplace_back(builder, value.shape());
    write(start);
  }

  Field read() const {
    Field field;
    for (const Place& place : places_) field.push_back(place.read());
    return field;
  }

  void write(const Field& field) const {
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i].write(field[i]);
  }

  /// Adds scale * a.
  void add_scaled(const Field& a, ir::Value scale) const {
    for (std::size_t i = 0; i < places_.size(); ++i) {
      places_[i].write(
          elementwise(builder_, {a[i], places_[i].read()}, [scale](const auto& x) { return fma(x[0], scale, x[1]); }));
    }
  }

  void pair_with(const FieldPlace& tangent, ir::Tangents& tangents) const {
    for (std::size_t i = 0; i < places_.size(); ++i) places_[i].pair_with(tangent.places_[i], tangents);
  }

 private:
  ir::Builder& builder_;
  std::vector<Place> places_;
};

}  // namespace mcsim
