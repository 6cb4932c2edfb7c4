#pragma once

#include <string_view>

namespace mcsim::report {

/// Every rule starts with .mcsim-report, and inner classes with mc-, so that a notebook's styles and these stay apart.
inline constexpr std::string_view kStyle = R"css(
.mcsim-report { font: 14px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
  color: #1c2530; background: #fff; max-width: 1100px; margin: 0 auto; padding: 24px 28px; text-align: left;
  overflow-wrap: anywhere; -webkit-print-color-adjust: exact; print-color-adjust: exact }
.mcsim-report h1 { font-size: 26px; font-weight: 650; line-height: 1.2; margin: 0 0 6px; color: inherit }
.mcsim-report h2 { font-size: 17px; font-weight: 650; margin: 28px 0 10px; padding-bottom: 4px; color: inherit;
  border-bottom: 2px solid #0072b2; break-after: avoid }
.mcsim-report p { margin: 6px 0 }
.mcsim-report .mc-note { color: #586474; font-size: 12.5px; margin: 4px 0 8px }
.mcsim-report .mc-facts { display: flex; flex-wrap: wrap; gap: 6px; margin: 10px 0 }
.mcsim-report .mc-facts span { background: #edf2f7; border-radius: 4px; padding: 2px 9px; font-size: 13px }
.mcsim-report .mc-facts .mc-alert { background: #fde3e3; color: #8f1022; font-weight: 600 }
.mcsim-report .mc-warning { background: #fff7e3; border-left: 4px solid #e69f00; padding: 6px 12px }
.mcsim-report .mc-table { overflow-x: auto; margin: 8px 0 14px }
.mcsim-report table { border-collapse: collapse; min-width: 55%; margin: 0; font-size: 13.5px; color: inherit;
  font-variant-numeric: tabular-nums; table-layout: auto }
.mcsim-report tr { background: none; break-inside: avoid }
.mcsim-report th, .mcsim-report td { padding: 4px 12px; text-align: right; border-bottom: 1px solid #e4e8ed }
.mcsim-report th { color: #586474; font-weight: 600; border-bottom-color: #aab3bf; overflow-wrap: normal }
.mcsim-report td { white-space: nowrap }
.mcsim-report tbody tr:hover { background: #f3f7fb }
.mcsim-report .mc-text { text-align: left; white-space: normal; overflow-wrap: break-word }
.mcsim-report pre { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace; background: #f5f7f9; color: inherit;
  border-radius: 4px; padding: 10px 14px; margin: 6px 0 12px; white-space: pre-wrap }
.mcsim-report .mc-gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr));
  gap: 16px 28px }
.mcsim-report figure { margin: 0; min-width: 0; break-inside: avoid }
.mcsim-report figcaption { font-weight: 600 }
.mcsim-report .mc-legend { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 12px; color: #586474 }
.mcsim-report .mc-legend i { display: inline-block; width: 10px; height: 10px; border-radius: 2px; margin-right: 5px }
.mcsim-report svg { display: block; width: 100%; height: auto; overflow: visible }
.mcsim-report text { font-size: 11.5px; fill: #465262 }
.mcsim-report .mc-axis { font-size: 12.5px; fill: #1c2530 }
.mcsim-report .mc-marker { stroke: #fff; stroke-width: 3px; stroke-linejoin: round; paint-order: stroke }
.mcsim-report .mc-grid { stroke: #e6eaef }
.mcsim-report .mc-frame { stroke: #8993a1; fill: none }
.mcsim-report .mc-interval { stroke: #1c2530; fill: none }
.mcsim-report .mc-bold { fill: none; stroke-width: 2; stroke-linejoin: round }
.mcsim-report .mc-thin { fill: none; stroke-width: 0.9; stroke-linejoin: round; opacity: 0.6 }
.mcsim-report .mc-dashed { fill: none; stroke-width: 1.2; stroke-dasharray: 4 3 }
.mcsim-report .mc-bar { fill: #69a9d2 }
.mcsim-report .mc-cell { shape-rendering: crispEdges }
.mcsim-report .mc-cell:hover { opacity: 0.6 }
.mcsim-report .mc-strip { fill: #1c2530; opacity: 0 }
.mcsim-report .mc-strip:hover { opacity: 0.08 }
.mcsim-report circle { stroke: transparent; stroke-width: 6 }
.mcsim-report circle:hover { stroke: #1c253044 }
@media print {
  .mcsim-report { padding: 0; font-size: 12px }
  .mcsim-report .mc-gallery { grid-template-columns: 1fr 1fr; gap: 10px 16px }
  .mcsim-report .mc-table { overflow: visible }
  .mcsim-report table, .mcsim-report pre, .mcsim-report .mc-note, .mcsim-report .mc-legend { font-size: 10px }
  .mcsim-report th, .mcsim-report td { padding: 2px 7px; white-space: normal }
  .mcsim-report .mc-strip { display: none }
}
)css";

}  // namespace mcsim::report
