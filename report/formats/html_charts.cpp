#include "report/formats/html_charts.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include <array>
#include "core/model/format.h"
#include "core/model/text.h"
#include "report/formats/markup.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

constexpr double width = 880;
constexpr double left = 80;

constexpr double letter_width = 7.5;  // more than the average of any common font at 12 px

// A drawing that is wider than the page scrolls, and keeps the size of its text.
pugi::xml_node add_figure(pugi::xml_node parent, const std::string& caption, const std::string& label, double right,
                          double height) {
  const auto figure = add_element(parent, "figure");
  add_element(figure, "figcaption", {}, caption);
  return add_element(figure, "svg", {{"width", right}, {"height", height}, {"role", "img"}, {"aria-label", label}});
}

void add_label(pugi::xml_node svg, double x, double y, const char* anchor, const char* style, std::string_view text) {
  add_element(svg, "text", {{"x", x}, {"y", y}, {"text-anchor", anchor}, {"class", style}}, text);
}

void add_level(pugi::xml_node svg, double y, double right, std::string_view label) {
  add_element(svg, "line", {{"x1", left}, {"x2", right}, {"y1", y}, {"y2", y}});
  add_label(svg, left - 8, y + 4, "end", "faint", label);
}

struct Mark {
  std::string action, place;
  double x = 0;
};

// Labels go above and below the lane in turn, so each must clear only the one before its neighbour. Returns the width.
double lay_out(std::vector<Mark>& marks) {
  constexpr double gap = 16;
  constexpr double least_step = 60;
  std::array<double, 2> free_from{left, left};
  double previous = left - least_step;
  for (std::size_t i = 0; i < marks.size(); i++) {
    Mark& mark = marks[i];
    const double half = letter_width * static_cast<double>(std::max(mark.action.size(), mark.place.size())) / 2;
    previous = mark.x = std::max(free_from.at(i % 2) + half, previous + least_step);
    free_from.at(i % 2) = mark.x + half + gap;
  }
  return std::max({width, free_from[0], free_from[1]});
}

Mark mark_of(const PlacedStep& placed) {
  const Step& step = placed.step;
  return {action_phrase(placed) + (is_copy(step.action) ? formatted(", {}", name_of(step.verdict)) : ""),
          (placed.at ? brief_place(placed.at) : "") + (step.count > 1 ? formatted(" \u00d7{}", step.count) : "")};
}

const char* tone_of(const Step& step) {
  if (step.action == Action::kernel_refused) return "error";
  if (step.action == Action::allocated || step.action == Action::freed) return "plain";
  if (!is_copy(step.action)) return "note";
  if (step.verdict == Verdict::failed || step.verdict == Verdict::mismatch) return "error";
  return step.verdict == Verdict::verified ? "good" : "warning";
}

}  // namespace

void add_timeline(pugi::xml_node parent, const PlacedHistory& history) {
  constexpr double lane_height = 84;
  std::set<std::uint32_t> streams;
  for (const PlacedStep& placed : history.steps) streams.insert(placed.step.stream);
  const auto lane = [&](std::uint32_t stream) {
    return lane_height * (static_cast<double>(std::distance(streams.begin(), streams.find(stream))) + 0.5);
  };
  const std::string omitted = history.omitted > 0 ? ", " + counted(history.omitted, "step") + " not kept" : "";
  std::vector<Mark> marks;
  std::ranges::transform(history.steps, std::back_inserter(marks), mark_of);
  const double right = lay_out(marks);
  const auto svg = add_figure(parent, buffer_title(history) + omitted, joined(history_lines(history), ";"), right,
                              lane_height * static_cast<double>(streams.size()));
  for (const std::uint32_t stream : streams) {
    add_level(svg, lane(stream), right, stream == 0 ? "host" : formatted("stream {}", stream));
  }
  for (std::size_t i = 0; i < history.steps.size(); i++) {
    const PlacedStep& placed = history.steps[i];
    const Step& step = placed.step;
    const double x = marks[i].x;
    const double y = lane(step.stream);
    const auto dot = add_element(svg, "circle", {{"cx", x}, {"cy", y}, {"r", "6"}, {"class", tone_of(step)}});
    add_element(dot, "title", {}, describe(placed));
    const double top = i % 2 == 0 ? y - 25 : y + 21;
    add_label(svg, x, top, "middle", "action", marks[i].action);
    add_label(svg, x, top + 14, "middle", "faint", marks[i].place);
  }
}

void add_buffer_map(pugi::xml_node parent, const BufferMap& map) {
  constexpr std::array<std::pair<const char*, const char*>, names_of<facts::Part>.size() + 1> kinds{
      {{"good", "written"},
       {"warning", "partly written"},
       {"plain", "unwritten"},
       {"note", "NaN"},
       {"error", "overrun"}}};
  std::vector<std::size_t> cells(map.overrun_before ? 1 : 0, kinds.size() - 1);
  for (const facts::Part part : map.parts) cells.push_back(raw(part));
  if (map.overrun_after) cells.push_back(kinds.size() - 1);

  const auto figure = add_element(parent, "figure");
  const auto caption = add_element(figure, "figcaption", {}, map.title);
  const auto row = add_element(figure, "div", {{"class", "map"}});
  for (const std::size_t cell : cells)
    add_element(row, "span", {{"class", kinds.at(cell).first}, {"title", kinds.at(cell).second}});
  for (const std::size_t cell : std::set(cells.begin(), cells.end()))
    add_element(caption, "span", {{"class", formatted("key {}", kinds.at(cell).first)}}, kinds.at(cell).second);
}

void add_difference_chart(pugi::xml_node parent, const ComparisonCounts& comparison) {
  constexpr double top = 10;
  constexpr double bottom = 190;
  constexpr double decades = 18;  // the last two stand for no difference
  constexpr std::size_t most_points = 200;
  const auto y_of = [&](double difference) {
    const double below_one = difference == 0 ? decades : std::clamp(-std::log10(difference), 0.0, decades - 2);
    return top + (bottom - top) * below_one / decades;
  };
  const std::span<const float> all = comparison.launch_differences;
  const std::size_t stride = (all.size() + most_points - 1) / most_points;
  const std::string caption = formatted("Relative difference of the output{}",
                                        stride > 1 ? formatted(", the largest of each {} launches", stride) : "");
  const auto svg = add_figure(parent, caption, caption, width, bottom + 24);
  for (const double level : {1.0, 1e-4, 1e-8, 1e-12, 1e-16, 0.0})
    add_level(svg, y_of(level), width, formatted("{:g}", level));
  const double tolerance = comparison.tolerance.value_or(0);
  if (tolerance != 0) {
    add_element(
        svg, "line",
        {{"x1", left}, {"x2", width}, {"y1", y_of(tolerance)}, {"y2", y_of(tolerance)}, {"stroke-dasharray", "6 4"}});
    add_label(svg, left + 4, y_of(tolerance) - 4, "start", "faint", formatted("tolerance {:g}", tolerance));
  }
  for (std::size_t first = 0; first < all.size(); first += stride) {
    float largest = NAN;
    for (const float each : all.subspan(first, std::min(stride, all.size() - first)))
      largest = std::fmax(largest, each);
    if (std::isnan(largest)) continue;
    const double x = left + 6 +
                     (width - left - 12) * static_cast<double>(first) /
                         static_cast<double>(std::max<std::size_t>(all.size() - 1, 1));
    const auto dot =
        add_element(svg, "circle",
                    {{"cx", x}, {"cy", y_of(largest)}, {"r", "3"}, {"class", largest > tolerance ? "error" : "good"}});
    add_element(dot, "title", {}, formatted("launch {}: {:.2g}", first + 1, largest));
  }
  add_label(svg, left, bottom + 18, "start", "faint", "first launch");
  add_label(svg, width, bottom + 18, "end", "faint", formatted("launch {}", all.size()));
}

void add_memory_chart(pugi::xml_node parent, const Process& process) {
  constexpr double top = 10;
  constexpr double bottom = 110;
  const auto samples = std::span(process.memory.samples).first(process.memory.sample_count);
  Bytes peak = 1;
  for (const Bytes sample : samples) peak = std::max(peak, sample);
  const std::string rank = process.info.rank >= 0 ? formatted(", rank {}", process.info.rank) : "";
  const std::string caption = formatted("{}{}: peak of {}", describe(process.info), rank, format_size(peak));
  const auto svg = add_figure(parent, caption, caption, width, bottom + 24);
  add_level(svg, top, width, format_size(peak));
  add_level(svg, bottom, width, "0");
  const double pitch = (width - left) / static_cast<double>(samples.size());
  std::string points = formatted("{},{}", left, bottom);
  for (std::size_t i = 0; i < samples.size(); i++) {
    const double x = left + pitch * static_cast<double>(i);
    const double y = bottom - (bottom - top) * static_cast<double>(samples[i]) / static_cast<double>(peak);
    points += formatted(" {0:.1f},{2:.1f} {1:.1f},{2:.1f}", x, x + pitch, y);
  }
  add_element(svg, "polygon", {{"points", formatted("{} {},{}", points, width, bottom)}});
  add_label(svg, left, bottom + 18, "start", "faint", "first call");
  add_label(svg, width, bottom + 18, "end", "faint",
            formatted("call {}", std::min(process.totals.calls, times(samples.size(), process.memory.stride))));
}

}  // namespace cuaudit::report
