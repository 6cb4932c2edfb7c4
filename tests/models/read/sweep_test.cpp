#include "models/read/mentions.hpp"
#include "tests/models/read/scenario_folder.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

/// The sweep is on line 3.
std::string with_sweep(const std::string& sweep) {
  return "parameters: {K: 1, s: 2, v: s^2, idle: 3, twice: 2*idle}\noutputs: {x: K + v}\nsweep: " + sweep;
}

}  // namespace

TEST_CASE("listed points may have the labels that a file of points may have") {
  const Model model = read_model_text(with_sweep("{points: [{name: Low case, K: 9, Note: 5% off}, {id: 7}]}"));
  const std::vector<std::vector<Definition>> points = model.sweep.value_or(Sweep{}).points;
  REQUIRE(points.size() == 2);
  REQUIRE(points[0].size() == 1);
  CHECK(points[0][0].name == "K");
  CHECK(points[1].empty());

  const Model own = read_model_text("parameters: {id: 1}\noutputs: {x: id}\nsweep: {points: [{id: 7}]}");
  CHECK(own.sweep.value_or(Sweep{}).points.at(0).size() == 1);
}

TEST_CASE("a sweep with no form is shown one") {
  check_faults([](const std::string& sweep) { return read_model_text(with_sweep(sweep)); },
               {{"{K: [1, 2]}", "3:9", "{grid: {K: [...]}}"},
                {"{K: 'linspace(0, 1, 3)'}", "3:9", "{grid: {K: [...]}}"},
                {"{strike: [1, 2]}", "3:9", "{grid: {strike: [...]}}"},
                {"{point: [{K: 1}]}", "3:9", "did you mean 'points'?"},
                {"cases.csv", "3:8", "{points: cases.csv}"},
                {"[{K: 1}]", "3:8", "{points: [{K: 90}"}});
}

TEST_CASE("a swept parameter that nothing uses draws a warning") {
  for (const auto& [sweep, unused] :
       std::vector<std::pair<std::string, std::string>>{{"{grid: {K: [1, 2], s: [1, 2]}}", ""},
                                                        {"{grid: {K: [1, 2], twice: [1, 2]}}", "twice"},
                                                        {"{grid: {idle: [1, 2]}}", "idle"},
                                                        {"{grid: {s: [1, 2], v: [1, 2]}}", "s"},
                                                        {"{design: sobol, size: 4, ranges: {idle: [0, 1]}}", "idle"},
                                                        {"{points: [{idle: 1}, {idle: 2}]}", "idle"},
                                                        {"{points: [{idle: 1, K: idle}]}", ""}}) {
    CAPTURE(sweep);
    const std::vector<std::string> warnings = sweep_warnings(read_model_text(with_sweep(sweep)));
    REQUIRE(warnings.size() == (unused.empty() ? 0 : 1));
    if (!unused.empty()) CHECK(warnings[0].find("'" + unused + "', which nothing uses") != std::string::npos);
  }
}

TEST_CASE("a file of points is read as it was saved, or refused with the cause") {
  const ScenarioFolder folder;
  const auto columns_of = [&](const std::string& text) {
    folder.write("p.csv", text);
    return folder(with_sweep("{points: p.csv}")).sweep.value_or(Sweep{}).columns;
  };
  for (const char* text : {"K\n1.5\n2", "sep=;\r\nCase;k;Remarks\r\nlow;1,5;ok\r\nhigh;2;", "id|K\n1|1.5\n2|2"}) {
    CAPTURE(text);
    const std::vector<Parameter> columns = columns_of(text);
    REQUIRE(columns.size() == 1);
    CHECK(values_of(columns[0].value) == std::vector{1.5, 2.0});
  }
  check_faults(columns_of, {{"case,low,high\nK,90,110\ns,0.1,0.2", "2:1", "transpose"},
                            {"parameter;value\nK;90,5\ns;0,1", "2:1", "transpose"},
                            {"90,0.1\n110,0.2", "1:1", "header row"},
                            {"K s\n90 0.1 2", "1:1", "is one cell"},
                            {"K,s (%)\n90,10", "1:1", "name alone"},
                            {"idel\n1", "1:1", "did you mean 'idle'?"},
                            {"K,\xB5\n1,2", "1:1", "UTF-8"},
                            {std::string("\xFF\xFEK\0\n\0", 6), "1:1", "UTF-8"},
                            {"", "0:1", "empty"}});
}

}  // namespace mcsim::test
