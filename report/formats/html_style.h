// The fixed head of the HTML report. Its policy lets the page run no script and load nothing.
#pragma once

#include <string_view>

namespace cuaudit::report {

inline constexpr std::string_view html_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>cuaudit report</title>
<style>
:root { color-scheme: light dark; --page: #fff; --panel: #f5f6f8; --ink: #1c2128; --faint: #59636e; --rule: #d0d5db;
  --error: #c4232f; --warning: #8f5f00; --note: #0a63c9; --good: #1a7a37; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151a; --panel: #1b2129; --ink: #e4e9ef; --faint: #98a2ae; --rule: #39424d;
    --error: #ff7b72; --warning: #e0b341; --note: #6cb2ff; --good: #56d06b; }
}
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin-bottom: 0; }
h2 { font-size: 1.15rem; margin-top: 2rem; padding-bottom: .2rem; border-bottom: 1px solid var(--rule); }
h3 { font-size: 1rem; margin: 0; }
p, ul, pre, figure { margin: .5rem 0; }
article { margin: 1rem 0; padding: .8rem 1rem; background: var(--panel); border-left: 4px solid var(--tone); }
.error { --tone: var(--error); } .warning { --tone: var(--warning); } .note { --tone: var(--note); }
.good { --tone: var(--good); } .plain { --tone: var(--faint); }
.rule { color: var(--tone); }
.place, pre, code { font: 13px/1.5 ui-monospace, monospace; }
.place, figcaption, th { color: var(--faint); }
pre { padding: .5rem; background: var(--page); white-space: pre-wrap; }
summary { cursor: pointer; }
figure { overflow-x: auto; }
svg { display: block; }
svg text { fill: var(--ink); font-size: 12px; }
svg .faint { fill: var(--faint); }
svg line { stroke: var(--rule); }
svg circle { fill: var(--tone); }
svg polygon { fill: var(--note); fill-opacity: .3; stroke: var(--note); }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .3rem .6rem .3rem 0; text-align: left; border-top: 1px solid var(--rule); white-space: nowrap; }
td.verdict { white-space: normal; min-width: 14rem; }
td.values { border-top: 0; padding-top: 0; }
td.values pre { margin: 0; background: var(--panel); }
.bar { display: flex; width: 10rem; height: .7rem; } .bar span { background: var(--tone); }
.map { display: flex; gap: 2px; height: 1.2rem; } .map span { flex: 1; background: var(--tone); }
.map .error { flex: 0 0 1rem; }
.key { margin-left: 1rem; padding-left: .3rem; border-left: .8rem solid var(--tone); white-space: nowrap; }
</style>
</head>
)";

}  // namespace cuaudit::report
