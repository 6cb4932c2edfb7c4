// Interpolation in the model's tables. Slopes and spline coefficients are worked out in setup.
#pragma once

#include "models/lower/language/context.hpp"
#include "models/syntax/model.hpp"

namespace mcsim {

/// With `beyond: fail`, the message has these words after the table's name.
inline constexpr const char* kPastTableEnds = "is read past its ends";

class Tables {
 public:
  explicit Tables(Lowering& lowering) : lowering_(lowering) {}

  Tensor look_up(int index, const Expr& call, const Context& context);

  /// Checks the table and emits its coefficients, unless that has been done.
  void prepare(int index);

 private:
  struct Axis {
    Tensor knots;
    ir::ArrayId sorted{};
    /// Emits the last knot at or before x, or else the first knot, and how far x lies past it within the table.
    std::pair<ir::Value, ir::Value> locate(ir::Builder& builder, ir::Value x) const;
    /// Emits the interval that reaches furthest towards x, and how far x lies past its first knot.
    std::pair<ir::Value, ir::Value> locate_beyond(ir::Builder& builder, ir::Value x) const;
    void require_inside(ir::Builder& builder, const Table& table, ir::Value x) const;
    /// Emits the knot after i, or i itself if it is the last.
    ir::Value next(ir::Value i) const;
  };
  struct Prepared {
    Axis x, y;
    /// A curve has the coefficients of its polynomial at each knot, lowest power first. A grid has only z.
    /// Under log_linear, a grid has log z, and a curve has y and the slope of log y.
    std::vector<Tensor> coefficients;
  };

  Axis lower_axis(const Table& table, const Numbers& knots, const char* key);
  Tensor lower_values(const Table& table, const Numbers& values, Shape shape, const char* key);
  std::vector<Tensor> curve_coefficients(const Table& table, const Axis& axis);
  ir::Value on_curve(const Table& table, const Prepared& curve, ir::Value x);
  ir::Value on_grid(const Table& table, const Prepared& grid, ir::Value x, ir::Value y);

  Lowering& lowering_;
  std::map<int, std::optional<Prepared>> prepared_;
};

}  // namespace mcsim
