#include "models/read/csv.hpp"

#include <sstream>

#include "tests/models/syntax/printing.hpp"

namespace mcsim::test {
namespace {

std::vector<double> csv_columns(const std::string& text, const std::vector<std::string>& names,
                                std::size_t before = 0) {
  std::vector<Named> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back({name, {}});
  std::istringstream in(text);
  return read_csv(in, "d.csv", columns, {}, before).values;
}

std::vector<double> csv_loss(const std::string& text) { return csv_columns(text, {"loss"}); }

}  // namespace

TEST_CASE("every usual form of a CSV file gives the same numbers") {
  for (const char* text : {
           "loss\n1.5\n-2000",
           "year,loss\n1,1.5\n2,-2e3\n",
           "\uFEFFloss,year\r\n1.5,1\r\n-2000,2\r\n",
           "year,loss\r1,1.5\r2,-2000\r",
           "year;loss\n1;1,5\n2;-2000,0\n",
           "loss;\n1,5;\n-2000;\n",
           "year\tloss\n1\t1,5\n2\t−2000\n",
           "\"year\", \" LOSS \"\n1, \"+1.5\"\n2,\u00A0-2000 \n",
           "Claims, by year; in \"€\"\n\nyear,loss\n1,1.5\n\n,\n2,-2000\n,\n",
           "Loss,\nyear,loss\n1,1.5\n2,-2000",
           "Loss, by year\nyear,loss\n1,1.5\n2,-2000",
           "Loss, by year, in euros\nSource: claims\n\nloss\n1.5\n-2000",
           "Loss; by year\nloss\n1.5\n-2000",
           "Loss, by year\nloss;year\n1,5;1\n-2000;2",
           "Measure,Loss\nUnit,EUR\nyear,loss\n1,1.5\n2,-2000",
           "Loss\n\nloss\n1.5\n-2000",
           "kind,loss\nloss,1.5\ngain,-2000",
           "# loss,year\n1.5,1\n-2000,2",
           "# loss,year\nyear,loss\n1,1.5\n2,-2000",
           "# loss,loss\n7,1.5\n8,-2000",
           "sep=|\r\nyear|loss\r\n1|1,5\r\n2|-2000",
           "Loss | by year\nloss\n1.5\n-2000",
           "\334bersicht\nregion,loss\nS\374d,1.5\nNord,-2000",
           "sep=;\nyear;loss\n1;1.5\n2;-2000",
           "note,loss,\n\"a, \"\"b\"\"\nc\",1.5,\n5\" pipe,-2000,see above\n",
           "year,loss\n1,1.5,\n2,-2000,",
           ",loss,note\n0,1.5\n1,-2000,n/a",
           "year loss\n1 1.5\n2 -2000",
           "Loss,loss\n7,1.5\n8,-2000",
       }) {
    INFO(text);
    CHECK(csv_loss(text) == std::vector{1.5, -2000.0});
  }
}

TEST_CASE("columns come in the order asked for, by rows") {
  CHECK(csv_columns("a,b,c\n1,2,3\n4,5,6", {"c", "a", "c"}) == std::vector<double>{3, 1, 3, 6, 4, 6});
  CHECK(csv_columns("Année;\"Paid\n(€)\"\n1;2", {"ANNÉE", "paid (€)"}) == std::vector<double>{1, 2});
  CHECK(csv_columns("# claims,paid\n1,2", {"# claims"}) == std::vector<double>{1});
  CHECK(csv_columns("1,2\n2,1\n1,2", {"2"}) == std::vector<double>{1, 2});
  CHECK(csv_loss("kind,loss\nfire,1\nflood,2\ntotal loss,7\nhail,10") == std::vector<double>{1, 2, 7, 10});
}

TEST_CASE("wrong CSV files are refused at the cell") {
  check_faults(csv_loss, {
                             {"year,loss\n1,2\n2,\n3,4", "3:3", "no value in column 'loss'"},
                             {"year,loss\n1,2\n2\n", "3:1", "no value in column 'loss'"},
                             {"note,loss\n\"é\né\",n/a", "3:4", "'n/a' in column 'loss' is not a number"},
                             {"year,loss\n1,2\nyear,loss\n2,3", "3:6", "'loss' in column 'loss'"},
                             {"year,loss\n1,$2\nyear,loss\n2,3", "2:3", "'$2'"},
                             {"loss\n5%", "2:1", "'5%'"},
                             {"loss\nNaN", "2:1", "'NaN'"},
                             {"loss\n1e999", "2:1", "'1e999'"},
                             {"loss\n2030-12-31", "2:1", "not a number"},
                             {"year,loss\n1,\"1,5\"", "2:3", "'1,5'"},
                             {"year;loss\n1;1.234,5", "2:3", "'1.234,5'"},
                             {"year;loss\n1;1.234\n2;0,5", "2:3", "'1.234' is ambiguous"},
                             {"year\tloss\n1\t0.5\n2\t1,234", "3:3", "'1,234' is ambiguous"},
                             {"loss\n12,5", "2:4", "longer than the header"},
                             {"year,loss,\n1,12,5", "2:6", "longer than the header"},
                             {"loss,note\n1,\"open\n2,x\n", "2:3", "never closed"},
                             {"year,loss\n1,2\n2,3\nTotal,5", "4:1", "total of the rows above"},
                             {"loss,name\n2,a\n3,b\n5,Total", "4:1", "total of the rows above"},
                             {"id,loss\n1,2\n2,3\n,5", "4:1", "total of the rows above"},
                             {"name\tloss\na\t1,200\nb\t950", "2:3", "may group thousands"},
                             {"name;loss\na;1.200\nb;950", "2:3", "may group thousands"},
                             {"loss,year,loss\n1,2,3", "1:1", "columns 1 and 3"},
                             {"year;los\n1;2", "0:0", "did you mean 'los'?"},
                             {"1,2\n3,4", "0:0", "header row"},
                             {std::string("\xFF\xFEl\0o\0s\0s\0\n\0", 12), "0:0", "UTF-8"},
                             {"name|loss\na|1,200\nb|950", "2:3", "may group thousands"},
                             {"year,1,2\nloss,5,6\npaid,7,8", "2:1", "transpose"},
                             {"loss;1,5;2,5", "1:1", "'loss' heads a row"},
                             {"year,Loss (EUR)\n1,2", "0:0", "the heading Loss (EUR)"},
                             {"“year”,“loss”\n“1”,“2”", "0:0", "counts as a quote"},
                             {"policy year loss\n1 2", "0:0", "is one cell"},
                             {"\"year,loss\"\n\"1,2\"", "0:0", "no quotes around a row"},
                             {"year,loss\n1,2\n\nSource: ledger", "4:1", "the row that starts 'Source: ledger'"},
                             {"loss\nEUR\n1", "2:1", "if it holds units"},
                             {"loss\n(4.5)", "2:1", "minus first"},
                             {"loss\n4.5-", "2:1", "minus first"},
                             {"year,loss\n1,\"2,5\"", "2:3", "decimal point"},
                             {"loss\n1\xA0"
                              "200",
                              "2:1", "UTF-8"},
                             {"loss\n\n", "0:0", "no rows"},
                             {"", "0:0", "empty"},
                         });
}

TEST_CASE("a header that lacks one of the columns is shown") {
  check_faults(
      [](const std::string& text) {
        return csv_columns(text, {"term", "yield"});
      },
      {{"Curve\nterm,spread\n1,2", "0:0", "its header on line 2 has: term, spread"}});
}

TEST_CASE("the values of all files count toward one limit") {
  const auto near_limit = [](const std::string& text) { return csv_columns(text, {"x"}, kMaxDataValues - 2); };
  CHECK(near_limit("x\n1\n2").size() == 2);
  check_faults(near_limit, {{"x\n1\n2\n3", "4:1", "the limit is 100000000"}});
}

}  // namespace mcsim::test
