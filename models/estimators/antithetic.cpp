#include "models/estimators/antithetic.hpp"

#include "models/ir/copy.hpp"

namespace mcsim::estimators {

using ir::Value;

namespace {

class Mirror : public ir::Copy {
 public:
  Mirror(ir::Builder& out, const ir::Program& source) : Copy(out, source, ", on the antithetic partner") {}

 private:
  Value rewrite(const ir::Statement& s, const Values& x) override {
    const Value result = Copy::rewrite(s, x);
    if (s.kind != Kind::Draw) return result;
    if (ir::takes_one_word(s.law)) return mirror_image(s.law, result);
    out.program().sites[site_of(s)].name = source.sites[s.target].name + "/partner";
    return result;
  }
};

}  // namespace

Value mirror_image(ir::Law law, Value draw) {
  if (law == ir::Law::Normal) return -draw;
  if (law == ir::Law::Uniform) return 1 - draw;
  // The draw is -log(u). As everywhere, 1 - u is kept off 0 and 1.
  return -log(min(max(-compute(ir::Op::Expm1, {-draw}), 0x1p-53), 1 - 0x1p-53));
}

ir::Program antithetic_partner(const ir::Program& program) { return ir::rewritten<Mirror>(program); }

}  // namespace mcsim::estimators
