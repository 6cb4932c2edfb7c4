// Writes the rows that a result's tables give as a CSV file.
#include "engine/result/csv.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "engine/result/fields.hpp"
#include "engine/result/findings.hpp"

namespace mcsim {
namespace {

constexpr std::string_view kRunHeadings =
    "kind,name,t,count,mean,stderr,ci_low,ci_high,sd,min,max,x_low,x_high,y_low,y_high,key";
constexpr std::string_view kIndexHeadings = "kind,name,t,factor,value,stderr,ci_low,ci_high";

/// Only a file with a tally of three axes has these, after the others.
constexpr std::string_view kDepthHeadings = ",z_low,z_high";

struct DepthFinder final : Form {
  void row(const CsvRow& row) override { has_depth = has_depth || row.bounds[4] == row.bounds[4]; }
  bool has_depth = false;
};

class CsvWriter final : public Form {
 public:
  CsvWriter(bool has_indices, bool has_depth, const TextSink& sink)
      : has_indices_(has_indices), has_depth_(has_depth), sink_(sink) {}
  std::string text;

  std::string headings() const {
    return std::string(has_indices_ ? kIndexHeadings : kRunHeadings).append(has_depth_ ? kDepthHeadings : "");
  }

  /// Each row of a sweep starts with its point and the swept values.
  void write_sweep(const SweepResult& sweep) {
    const std::string taken = fmt::format(",point,{},", headings());
    text = "point,";
    for (const std::string& name : sweep.swept) {
      text += (taken.find("," + name + ",") == std::string::npos ? name : "parameters." + name) + ",";
    }
    text.append(headings()) += '\n';
    for (const SweptPoint& point : sweep.points) {
      start_ = std::to_string(point.index) + ",";
      for (const std::string& name : sweep.swept) {
        const ParameterValue& value = point.parameter(name);
        start_ += (value.shape.empty() ? csv_number(value.values[0]) : csv_text(value_text(value))) + ",";
      }
      subject_.clear();
      fields(*this, const_cast<SweptPoint&>(point));
    }
  }

  void subject(const std::string& name, double time) override {
    subject_ = "," + csv_text(name) + "," + csv_number(time) + ",";
  }

  void row(const CsvRow& row) override {
    const Estimate& e = row.estimate;
    const std::string key = row.key.empty() ? csv_number(row.numeric_key) : csv_text(row.key);
    text.append(start_).append(row.kind).append(subject_);
    if (subject_.empty()) {  // The row of a failed point has only its cause.
      text.append(std::ranges::count(kRunHeadings, ','), ',').append(key);
    } else if (has_indices_) {
      text += key;
      cells({e.mean, e.standard_error, e.ci[0], e.ci[1]});
    } else {
      text += std::to_string(e.count);
      cells({e.mean, e.standard_error, e.ci[0], e.ci[1], e.sd, e.min, e.max});
      cells({row.bounds[0], row.bounds[1], row.bounds[2], row.bounds[3]});
      (text += ',') += key;
    }
    if (has_depth_) cells({row.bounds[4], row.bounds[5]});
    drain_if_long(text += '\n', sink_);
  }

 private:
  void cells(std::initializer_list<double> numbers) {
    for (const double number : numbers) (text += ',') += csv_number(number);
  }

  bool has_indices_, has_depth_;
  const TextSink& sink_;
  std::string start_, subject_;
};

}  // namespace

std::string csv_text(std::string_view text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  std::string cell = start.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : valid_utf8(text)) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_number(double x) { return x == x ? fmt::format("{}", x) : ""; }

TextSource csv_source(FindingsView findings) {
  return [findings](const TextSink& sink) {
    const bool has_indices = findings.as<SobolIndices>() != nullptr;
    DepthFinder finder;
    write_fields(finder, findings);
    CsvWriter csv(has_indices, finder.has_depth, sink);
    if (const auto* sweep = findings.as<SweepResult>()) {
      csv.write_sweep(*sweep);
    } else {
      csv.text.append(csv.headings()) += '\n';
      write_fields(csv, findings);
    }
    sink(csv.text);
  };
}

std::string to_csv(FindingsView findings) { return whole_text(csv_source(findings)); }

}  // namespace mcsim
