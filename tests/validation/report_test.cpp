#include "tests/validation/support.hpp"

namespace mcsim::validation {

TEST_CASE("users' text stays text in the reports") {
  const std::string name = "<b>\"σ\" & \x1b\xff]]>";
  const std::vector<ScenarioReport> reports = {{"a.yaml", name, {{"expect", name, Verdict::Failed, 1, 2, 0.1, name}}},
                                               {.file = "b.yaml", .error = name + "\n^"}};
  const std::string xml = to_junit(reports);
  const std::string escaped = "&#60;b&#62;&#34;σ&#34; &#38; \uFFFD\uFFFD]]&#62;";
  CHECK(xml.find("<testsuite name=\"" + escaped + "\" tests=\"1\" failures=\"1\" errors=\"0\"") != std::string::npos);
  CHECK(xml.find("<error message=\"" + escaped + "&#10;^\"/>") != std::string::npos);
  CHECK(xml.find("<b>") == std::string::npos);
  for (const std::string& text : {xml, to_json(reports, 0.001), to_table(reports[0])}) {
    CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
  }
  CHECK(to_summary(reports, 0.001) ==
        "2 files, 1 with an error: 0 checks passed, 1 failed, 0 too weak to mean anything, 0 skipped (alpha 0.001)\n");
}

}  // namespace mcsim::validation
