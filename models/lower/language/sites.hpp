// Gives each draw its site. A site's name is its entry in the model and its ordinal there, so that a new input or
// output moves no other draw.
#pragma once

#include "models/distributions/distributions.hpp"
#include "models/lower/language/context.hpp"

namespace mcsim {

class Sites {
 public:
  explicit Sites(Lowering& lowering) : lowering_(lowering) {}

  /// Returns the draws of a distribution call. However often the call is lowered, it has the same sites.
  std::shared_ptr<Draws> of_call(const Expr& call, const Context& context);
  /// Returns draws that belong to no call, such as those of a Brownian increment.
  std::shared_ptr<Draws> named(std::string name, const Context& context);

  /// Sets the visit counters to zero. These go at the start of init and of step, once all else is lowered.
  void emit_path_start();
  void emit_step_start();

  /// Shows each element to whoever replays the path, under a name from draw_names.hpp.
  void trace(const std::string& name, const Tensor& values);

  ir::Value draw(const std::string& name, const Context& context, Draws::Use use, ir::Law law,
                 const std::vector<ir::Value>& arguments);
  /// Draws at an address that the caller gives as two Wholes. All who give the same address get the same value.
  ir::Value draw_at(const std::string& name, ir::Law law, ir::Value step, ir::Value visit,
                    ir::Site::Pairing pairing = ir::Site::Pairing::Visit, const std::vector<ir::Value>& arguments = {});

 private:
  struct Entry {
    int id = 0;
    bool every_step = false;
    std::optional<ir::Variable> visits;
  };

  Lowering& lowering_;
  std::map<std::string, std::map<std::vector<const Expr*>, int>> ordinals_;
  std::map<std::string, Entry> sites_;
};

}  // namespace mcsim
