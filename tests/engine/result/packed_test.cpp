#include "engine/result/packed.hpp"

#include <limits>
#include <stdexcept>

#include "engine/result/findings.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {
namespace {

SweptPoint unpacked_point(std::string_view bytes) {
  SweptPoint point;
  unpack_point(bytes, point);
  return point;
}

SweptPoint odd_point() {
  const Estimate odd{3, -0.0, kMissing, {kMissing, 1}, std::numeric_limits<double>::infinity(), 5e-324, 1e308};
  Result run{.status = Status::TimeLimit, .paths = 3, .warnings = {std::string(255, 'w'), std::string(600, ';')}};
  run.parameters = {{"m", {2, 1}, {1, 2}}, {"data", {1001}, std::vector<double>(1001, 0.5)}};
  run.outputs = {{"k;[\"", {0.5}, {odd}, {{.sensitivities = {{"m[0]", "pathwise", odd}}, .gain = kMissing}}}};
  run.tallies = {{{"map", {{0, 1, 1}, {0, 3, 2}}}, {1, 2, 3}, {4, 5, kMissing}}};
  return finished_point(7, {}, run);
}

TEST_CASE("a packed point comes back whole") {
  const SweptPoint point = odd_point();
  CHECK(to_json(unpacked_point(packed(point))) == to_json(point));
  CHECK(to_json(unpacked_point(packed(failed_point(1, {{"a", {}, {2}}}, "why")))) ==
        R"({"point":1,"error":"why","status":"failed","parameters":{"a":2.0},"outputs":{}})");
}

TEST_CASE("a packed point that is cut short is refused") {
  const std::string bytes = packed(odd_point());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(unpacked_point(std::string_view(bytes).substr(0, size)), std::runtime_error);
  }
}

TEST_CASE("a point keeps only the hash of long data, and the digest of its run") {
  const Result run{.parameters = {{"data", {1001}, std::vector<double>(1001, 0.5)}}};
  CHECK(finished_point(0, {}, run).result.parameters[0].values.capacity() == 0);
  CHECK(digest(finished_point(0, {}, run).result) == digest(run));
  CHECK(digest(finished_point(0, run.parameters, run).result) == digest(run));
}

}  // namespace
}  // namespace mcsim
