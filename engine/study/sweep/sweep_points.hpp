// The points of a sweep: which values each one gives to the parameters.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/result/sweep_result.hpp"
#include "models/lower/lower.hpp"

namespace mcsim {

inline constexpr std::uint64_t kMaxSweepPoints = 1'000'000;

class SweepPoints {
 public:
  /// Of a model that has a sweep. `seed` overrides the model's, and lays out a design. Throws InputError.
  SweepPoints(const Model& model, std::optional<std::uint64_t> seed);

  std::uint64_t size() const { return size_; }
  std::uint64_t seed() const { return seed_; }
  const Model& base() const { return base_; }
  /// Of the swept parameters.
  const std::vector<std::string>& names() const { return names_; }
  std::vector<ParameterValue> values_at(std::uint64_t point) const;
  /// Gives all the parameters, as --set would leave them for this point.
  std::vector<Parameter> parameters_at(std::uint64_t point) const;
  /// Gives the base model with those parameters. It has no sweep.
  Model model_at(std::uint64_t point) const;
  /// The base model, or else the first point's: the base values may be mere placeholders. If neither compiles, the
  /// fault is the model's and not a point's, and this throws InputError.
  Model sound_model() const;
  /// Spares the points Milstein's test of the noise. The sound model must have the same paths as each of them.
  void skip_noise_test() { base_.has_passed_noise_test = true; }

 private:
  /// Point i takes value (i / stride) % count.
  struct Axis {
    std::uint64_t count = 0, stride = 1;
    std::function<double(std::uint64_t)> number;  ///< It gives the values if each is a number.
    std::vector<ParameterValue> others;           ///< It holds them otherwise.
  };
  void add_name(const Named& name);
  void lay_out_grid(const Sweep& sweep);
  void lay_out_list(const Sweep& sweep);
  void lay_out_design(const Sweep& sweep);

  Model base_;
  std::uint64_t seed_ = 0, size_ = 0;
  std::vector<std::string> names_;
  std::vector<Axis> axes_;  // Each name has one.
  std::vector<std::vector<Definition>> listed_;
};

/// Whether the sweep varied this parameter. A sweep with nothing left to vary is removed.
bool leave_out_of_sweep(Model& model, const std::string& name);

}  // namespace mcsim
