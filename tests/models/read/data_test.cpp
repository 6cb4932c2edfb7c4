// Data files with the keys that say how they are written, read through a scenario.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "tests/models/read/scenario_folder.hpp"
#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

struct DataFile {
  std::string text, keys;
  std::vector<double> values;
  std::vector<int> shape;  ///< It is empty for a vector.
};

Numbers numbers_from(const std::string& text, const std::string& keys) {
  const ScenarioFolder read;
  const std::string name = text.starts_with("\x93") ? "d.npy" : "d.csv";
  read.write(name, text);
  return read(fmt::format("parameters: {{p: {{file: {}, {}}}}}\noutputs: {{x: 1}}", name, keys)).parameters[0].value;
}

void check_files(const std::vector<DataFile>& files) {
  for (const DataFile& file : files) {
    CAPTURE(file.text, file.keys);
    try {
      const Numbers numbers = numbers_from(file.text, file.keys);
      CHECK(values_of(numbers) == file.values);
      CHECK(numbers.data.value().shape ==
            (file.shape.empty() ? std::vector{static_cast<int>(file.values.size())} : file.shape));
    } catch (const InputError& error) {
      FAIL_CHECK(error.what());
    }
  }
}

/// Each input is a file's text, then '@' and the keys.
void check_refusals(const std::vector<Fault>& faults) {
  check_faults(
      [](const std::string& input) {
        numbers_from(input.substr(0, input.rfind('@')), input.substr(input.rfind('@') + 1));
      },
      faults);
}

template <class Element>
std::string npy_file(const std::string& type, const std::string& shape, const std::vector<Element>& elements,
                     bool by_columns = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                         by_columns ? "True" : "False", shape);
  std::string bytes = std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header;
  for (const Element& element : elements) {
    std::string own(reinterpret_cast<const char*>(&element), sizeof element);
    if ((type[0] == '>') != (std::endian::native == std::endian::big)) std::ranges::reverse(own);
    bytes += own;
  }
  return bytes;
}

}  // namespace

TEST_CASE("a file alone gives all its numbers") {
  const std::vector<double> all = {1, 0.25, 0.5, 2};
  for (const char* text : {
           "1,0.25\n0.5,2\n",
           "a,b\n1,0.25\n0.5,2",
           "Links\n\n,a,b\na,1,0.25\nb,0.5,2",
           "name;a;b\nx;1;0,25\ny;0,5;2",
           "a,1,0.25\nb,0.5,2",
           ",0,1\n0,1,0.25\n1,0.5,2",
           "# a b\n1e0 2.5e-1\n5e-1  2e0 \n",
           "1\t0.25\t\n0.5\t2\t\n",
           "\"a\" \"b\"\n\"1\" 1 0.25\n\"2\" 0.5 2",
           "day,1Y,2Y\n2030-01-01,1,0.25\n2030-01-02,0.5,2",
           "1, 0.25\n0.5, 2",
           "Title,,\n,0-4,5-9\n0-4,1,0.25\n5-9,0.5,2",
           "a,b\n(m),(s)\n1,0.25\n# 7,7\n0.5,2",
       }) {
    check_files({{text, "", all, {2, 2}}});
  }
  check_files({{"3\n0\n4\n", "", {3, 0, 4}},
               {"Rainfall\n\nmm\n3\n4", "", {3, 4}},
               {"x,note\n3,a\n4,\n", "", {3, 4}},
               {"name,x\na,3\nb,4", "", {3, 4}},
               {"x\nNA\n3\n4", "missing: 0", {0, 3, 4}},
               {"x\n\n3\n4", "missing: 0", {0, 3, 4}},
               {"NaN\n3\n4", "missing: 0", {0, 3, 4}},
               {"name,x\na,\nb,3\nc,4", "missing: 0", {0, 3, 4}},
               {"2030-01-01,NA\n2030-01-02,3\n2030-01-03,4", "missing: 0", {0, 3, 4}},
               {"2001\n1999", "", {2001, 1999}},
               {"x\n1,5\n2,5", "decimal: ','", {1.5, 2.5}},
               {"grade,1,2\nA,5,6", "header: 1", {5, 6}, {1, 2}},
               {"A,1,2\nB,5,6", "header: false", {1, 2, 5, 6}, {2, 2}}});
  check_refusals({{"grade,1,2\nA,5,6@", "1:1", "'header: 1' or 'header: false'"},
                  {"0,1,2\n5,6,7@", "1:1", "header or data"},
                  {"term,0.5,1.5\n1,5,6@", "1:1", "'header: 1'"},
                  {"land,code,2021,2020\nUK,GB,0.2,0.3@", "1:1", "header or data"},
                  {"land,2020\nUK,0.2@", "1:1", "header or data"},
                  {"2020,2021\n0.5,0.2@", "1:1", "header or data"},
                  {"0\n0.5\n0.25@", "1:1", "header or data"},
                  {",0.2,0.3\n0.2,,0.5\n0.3,0.5,@missing: 1", "1:1", "header or data"},
                  {"day,x\n2030-01-01,\n2030-01-02,3@", "2:12", "no value"},
                  {"x\n1,5\n2,5@", "2:1", "one number or two"},
                  {"n,a,b\nx,n/a,n/a\ny,1,2@", "2:3", "missing"},
                  {"x\nunknown\n3@", "2:1", "'unknown'"},
                  {"#DIV/0!\n3@", "1:1", "formula"},
                  {"a,b\n$1,$2\n3,4@", "2:1", "'$1'"},
                  {"1\n0.3,1\n0.2,0.4,1@", "2:5", "longer"},
                  {"a,b\n1,2\n3@", "3:1", "no value"},
                  {"a,b\nx,y@", "0:0", "no numbers"}});
}

TEST_CASE("columns may be lined up with spaces, under several rows of headings") {
  const std::string prices = "Price,Close,High\nTicker,WXYZ,WXYZ\nDate,,\n2030-01-01,5,6\n2031-01-01,7,8\n";
  check_files({{"Death rates, Male and Female\n\n  Age   Female   Male\n   99    0.25    0.5\n  100+   0.75    1\n",
                "column: Male",
                {0.5, 1}},
               {"# x y\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", "columns: [y, x]", {2, 1, 4, 3}, {2, 2}},
               {"\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n", "column: x", {5, 7}},
               {"\"x\",\"y\"\n\"1\",5,6\n\"2\",7,8\n", "column: x", {5, 7}},
               {"   x  y\n0  5  6\n1  7  8\n", "column: x", {5, 7}},
               {"name x\n---- -\na    5\nb    7\n", "column: x", {5, 7}},
               {"name,x\n,EUR\na,5\nb,7\n", "column: x", {5, 7}},
               {prices, "column: Close", {5, 7}},
               {prices, "column: Date, since: 2030-01-01", {0, 1}},
               {prices, "columns: [Date, High], since: 2030-01-01", {0, 6, 1, 8}, {2, 2}}});
  check_refusals({{"a b c\n1 2 3\n4 6@column: b", "3:1", "shorter"},
                  {"name x\na 1 250\nb 2 300@column: x", "1:39", "one cell"},
                  {"name,x\na,unknown\nb,7@column: x", "2:3", "'unknown'"},
                  {"name,x,y\na,,\nb,7,8@column: x", "2:3", "no value"}});
}

TEST_CASE("a column's number is no heading") {
  check_files({{"3\n0\n4", "column: 0, header: false", {3, 0, 4}},
               {"a,3\nb,1", "column: 1, header: false", {3, 1}},
               {",0\n0,5\n1,6", "column: 0", {5, 6}},
               {"0\n5\n6", "column: 0, header: 1", {5, 6}},
               {"year,1,2\n2030,5,6", "column: 1", {5}}});
  check_refusals({{"3\n0\n4@column: 0", "1:39", "header: false"},
                  {"0\n3\n4@column: 0", "1:39", "header: false"},
                  {"a,1\nb,4@column: 1", "1:39", "header: false"},
                  {"1,2@column: 2, header: false", "1:39", "from 0 to 1"}});
}

TEST_CASE("gaps are refused, left out or filled") {
  const std::string gaps = "day,x,y\n1,,1\n2,5,NA\n3,-99.990,3\n4,.,4\n5,7,5\n";
  check_files({{gaps, "column: x, missing: skip, missing_codes: [-99.99]", {5, 7}},
               {gaps, "columns: [x, y], missing: skip, missing_codes: -99.99", {7, 5}, {1, 2}},
               {gaps, "column: y, missing: -1", {1, -1, 3, 4, 5}},
               {"x\n1\n\n\"\"\n2\n\n\n", "column: x, missing: 0", {1, 0, 0, 2}},
               {"x\n1\nclosed\n2", "column: x, missing: skip, missing_codes: [Closed]", {1, 2}},
               {"day,x\n1,5\nSource: ledger", "column: x, missing: skip", {5}}});
  check_refusals({{"x\n1\n\"\"\n2@column: x", "3:1", "missing"},
                  {"x\n1\n\n2@column: x", "3:1", "missing"},
                  {"x\n1\n-9@column: x, missing_codes: [-9]", "3:1", "missing"},
                  {"day,x\n1,5\nSource: ledger@column: x, missing: 0", "3:1", "shorter"},
                  {"x\n1\nlost@column: x, missing: skip", "3:1", "missing_codes"},
                  {"x\n1@column: x, missing: drop", "1:51", "skip or a number"}});
}

TEST_CASE("rows that are no data are not read as data") {
  check_files({{"name,x\na,1\n# b,200\n#note\nc,6", "column: x", {1, 6}},
               {"name,x\n#1,1\n#2,6", "column: x", {1, 6}},
               {"grade,x\nGood,10\nAverage,20\nPoor,30", "column: x", {10, 20, 30}},
               {"ticker,x\nAIG,10\nAJG,25\nALL,17", "column: x", {10, 25, 17}}});
  check_refusals({{"name,x\na,1\n#b,200\nc,6@column: x", "3:1", "data or a comment"},
                  {"name,x\na,1\nb,2\nc,6\nAverage,3@column: x", "5:1", "average"},
                  {"name,x\nMean,3.3\na,1\nb,2\nc,7@column: x", "2:1", "average"},
                  {"name,x\na,1\nb,2\nc,6\nMean,3\nMax,6@column: x", "5:1", "average"},
                  {"name age x\nOslo 4 6\nSan Jose 5\nRome 6 7@column: x", "3:1", "shifted"},
                  {"name,x\na,1\nb,2\nAll,3@column: x", "4:1", "total"},
                  {"name,x\nTotal,9\na,1\nb,2\nc,6@column: x", "2:1", "total"},
                  {"name,x\n,9\na,1\nb,2\nc,6@column: x", "2:1", "total"},
                  {"name,x\nAfrica,1\nAll regions,9\nAsia,8@column: x", "3:1", "total"},
                  {"name,x\na,0.1\nb,0.4\nTotal,0.33@column: x", "4:1", "sum up"},
                  {"name,x,y\na,1,10\n2,20\nc,3,30@column: x", "3:1", "shifted"},
                  {"name,x,note\na,1,\n2,20\nc,3,@column: x", "3:1", "shifted"},
                  {"name,x,note\na,1,250,\nb,870,@column: x", "2:3", "'1,250' may be one number"}});
}

TEST_CASE("the marks in numbers are shown by the file or by a key") {
  const std::string points = "rate\tx\n0,5\t1.250\n0,25\t870", commas = "rate;x\n0.5;1,250\n0.25;870";
  check_files({{points, "column: x, thousands: '.'", {1250, 870}},
               {points, "column: x, decimal: '.'", {1.25, 870}},
               {commas, "column: x, thousands: ','", {1250, 870}},
               {"rate\tx\n0,5\t1,250", "column: x", {1.25}},
               {"x\n1.234.567,5\n-1.000", "column: x, thousands: '.'", {1234567.5, -1000}},
               {"n,x\na,\"12,34,567.5\"", "column: x, thousands: ','", {1234567.5}},
               {"n;x\na;1\u202F250,5", "column: x, thousands: space", {1250.5}},
               {"n:x\na:1'250", "column: x, separator: ':', thousands: \"'\"", {1250}}});
  check_refusals({{points + "@column: x", "2:5", "'thousands: \".\"'"},
                  {commas + "@column: x", "2:5", "'thousands: \",\"'"},
                  {"sum,x\n\"1.234,5\",1.250@column: x", "2:11", "ambiguous"},
                  {"n;x\na;1.25@column: x, thousands: '.'", "2:3", "not a number"},
                  {"n;x\na;1.250@column: x, decimal: ','", "2:3", "thousands"},
                  {"x\n1@column: x, decimal: point", "1:51", "is one of"}});
}

TEST_CASE("dates are years since a day, and words have values") {
  const std::string since = "column: x, since: 2026-01-01";
  check_files(
      {{"x\n2027-01-01\n01-Jan-2028\n2026/03/15\n\"Jan 1, 2025\"\n20270101\n1 January 2027\n2026-01-01T12:00:00Z",
        since,
        {1, 2, 0.2, -1, 1, 1, 0.5 / 365}},
       {"x\n01/02/2026\n15/03/2026", since, {31 / 365.0, 0.2}},
       {"x\n01/02/2026\n3/15/2026", since, {1 / 365.0, 0.2}},
       {"x\n01.02.2026", since + ", day_first: true", {31 / 365.0}},
       {"x\nPay\nreceive\nPAY", "column: x, values: {pay: 1, receive: -1}", {1, -1, 1}},
       {"n,x,y\na,20270101,2027-01-01", "columns: [y, x], since: 2026-01-01", {1, 20270101}, {1, 2}}});
  check_refusals({{"x\n01/02/2026@" + since, "2:1", "day_first"},
                  {"x\n15/03/2026\n03/15/2026@" + since, "3:1", "another order"},
                  {"x\n2026-02-30@" + since, "2:1", "not a date"},
                  {"x\n01-Jan-29@" + since, "2:1", "four digits"},
                  {"x\n46023@" + since, "2:1", "not a date"},
                  {"x\n2027-01-01@column: x", "2:1", "since"},
                  {"x\nbuy@column: x, values: {pay: 1}", "2:1", "'values'"}});
}

TEST_CASE("NumPy's arrays are read") {
  const std::vector<double> six = {1, 2, 3, 4, 5, 6};
  const std::string gaps = npy_file<float>("<f4", "3, 2", {1, __builtin_nanf(""), 3, 4, -99.99F, 6});
  check_files({{npy_file("<f8", "6,", six), "", six},
               {npy_file(">f8", "2, 3", six), "", six, {2, 3}},
               {npy_file("<f8", "2, 3", six, true), "", {1, 3, 5, 2, 4, 6}, {2, 3}},
               {npy_file("<f8", "6, 1", six), "", six, {6, 1}},
               {npy_file("<f8", "3, 2", six), "column: 1", {2, 4, 6}},
               {npy_file<short>("<i2", "2,", {-2, 300}), "", {-2, 300}},
               {npy_file<unsigned char>("|u1", "2,", {200, 1}), "", {200, 1}},
               {gaps, "missing: skip, missing_codes: [-99.99]", {3, 4}, {1, 2}}});
  check_refusals({{gaps + "@", "0:0", "missing"},
                  {npy_file("<f8", "7,", six) + "@", "0:0", "length"},
                  {npy_file("<f8", "1, 2, 3", six) + "@", "0:0", "3 dimensions"},
                  {npy_file("<f8", "99999999999, 99999999999", six) + "@", "0:0", "limit"},
                  {npy_file("|O", "6,", six) + "@", "0:0", "astype"},
                  {npy_file("<f8", "6,", six) + "@header: 1", "1:39", "of text"}});
}

}  // namespace mcsim::test
