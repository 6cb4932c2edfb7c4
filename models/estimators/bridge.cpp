#include "models/estimators/bridge.hpp"

#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

namespace mcsim::estimators {

using ir::Value;

namespace {

/// walk[knot] = walk[left] + pull * (walk[right] - walk[left]) + sd * z.
enum BisectionField : std::uint8_t { kKnot, kLeft, kRight, kPull, kSd, kBisectionFields };

double terms_before(const Bridge::Layout& layout, int knot) {
  return std::floor(static_cast<double>(layout.terms) * knot / layout.knots);
}

/// The fields of each knot, coarsest first.
std::vector<double> bisections(const Bridge::Layout& layout) {
  std::vector<double> fields{1.0 * layout.knots, 0, 0, 0, std::sqrt(1.0 * layout.terms)};
  for (std::deque<std::pair<int, int>> gaps{{0, layout.knots}}; !gaps.empty(); gaps.pop_front()) {
    const auto [left, right] = gaps.front();
    if (right - left < 2) continue;
    const int knot = (left + right) / 2;
    const double before = terms_before(layout, knot) - terms_before(layout, left);
    const double after = terms_before(layout, right) - terms_before(layout, knot);
    const double pull = before / (before + after);
    fields.insert(fields.end(), {1.0 * knot, 1.0 * left, 1.0 * right, pull, std::sqrt(pull * after)});
    gaps.insert(gaps.end(), {{left, knot}, {knot, right}});
  }
  return fields;
}

/// Past the last knot there is no end to aim for, and an infinite length says just that.
std::vector<double> segment_lengths(const Bridge::Layout& layout) {
  std::vector<double> lengths(layout.knots + 1, std::numeric_limits<double>::infinity());
  for (int knot = 0; knot < layout.knots; ++knot)
    lengths[knot] = terms_before(layout, knot + 1) - terms_before(layout, knot);
  return lengths;
}

}  // namespace

Bridge::Bridge(ir::Builder& out, const Point& point, const Layout& layout)
    : out_(out),
      knots_(layout.knots),
      longest_segment_(std::ceil(static_cast<double>(layout.terms) / layout.knots)),
      walks_(out.array(layout.factors * (knots_ + 2))),
      lengths_(out.data(std::make_shared<const std::vector<double>>(segment_lengths(layout)))) {
  const ir::ArrayId table = out.data(std::make_shared<const std::vector<double>>(bisections(layout)));
  repeat(out, layout.factors, [&](Value factor) {
    for (const int knot : {0, knots_ + 1}) out.store(walks_, place(factor, knot), 0);
  });
  out.loop(knots_, [&](Value turn, ir::Label) {
    std::array<Value, kBisectionFields> field;
    for (int i = 0; i < kBisectionFields; ++i)
      field[i] = out.load(table, whole_add(whole_multiply(turn, +kBisectionFields), i));
    for (const int i : {kKnot, kLeft, kRight}) field[i] = safe_index(field[i], knots_ + 1);
    out.loop(layout.factors, [&](Value factor, ir::Label) {
      const Value dimension =
          whole_add(whole_add(whole_multiply(turn, layout.factors), factor), layout.first_dimension);
      const Value z = compute(ir::Op::NormPpf, {point.coordinate(dimension)});
      const Value left = out.load(walks_, place(factor, field[kLeft]));
      const Value mean = fma(field[kPull], out.load(walks_, place(factor, field[kRight])) - left, left);
      out.store(walks_, place(factor, field[kKnot]), fma(field[kSd], z, mean));
    });
  });
}

Value Bridge::place(Value factor, Value knot) const { return whole_add(whole_multiply(factor, knots_ + 2), knot); }

Bridge::Reader Bridge::start_reading(int first_factor, int factors) const {
  const Shape shape = Shape::vector(factors);
  Reader reader{first_factor, {out_, shape}, {out_, shape}, {out_, shape}};
  for (const Place* state : {&reader.knot, &reader.terms_left, &reader.sum_left}) state->write(Value(0));
  return reader;
}

Value Bridge::next(const Reader& reader, Value i, Value normal) const {
  out_.branch(equal(reader.terms_left.at(0.0, i), 0), [&] {
    const Value knot = safe_index(reader.knot.at(0.0, i), knots_ + 1);
    const Value start = place(whole_add(i, reader.first_factor), knot);
    const Value end = out_.load(walks_, whole_add(start, 1));
    reader.sum_left.set(0.0, i, end - out_.load(walks_, start));
    reader.terms_left.set(0.0, i, out_.load(lengths_, knot));
    reader.knot.set(0.0, i, knot + 1);
  });
  // Given that n standard normals add up to s, the first has the mean s / n and the variance 1 - 1 / n.
  const Value terms = reader.terms_left.at(0.0, i);
  const Value sum = reader.sum_left.at(0.0, i);
  // As a checked index, n lets the optimiser make tables of both. An infinite n becomes the index 0.
  const Value n = safe_index(compute(ir::Op::WholePart, {terms}), longest_segment_ + 1);
  const Value share = select(equal(n, 0), 0, 1 / n);
  const Value term = fma(sqrt(1 - share), normal, sum * share);
  reader.sum_left.set(0.0, i, sum - term);
  reader.terms_left.set(0.0, i, terms - 1);
  return term;
}

}  // namespace mcsim::estimators
