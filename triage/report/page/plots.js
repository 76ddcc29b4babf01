// Coverage, findings and cases over time, with a line for each run.

const PLOT = { width: 380, height: 132, left: 40, right: 16, top: 8, bottom: 20 };

// Round numbers from 0, of which the last is at least `highest`.
function ticks(highest, steps) {
  const step = steps.find((size) => highest / size <= 4) ?? Math.ceil(highest / 4);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, i) => i * step);
}

const COUNT_STEPS = [...Array(13).keys()].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 7200, 21600];

// Each line is a list of [seconds, value]. The last line is the latest run's.
function plot(title, unit, lines) {
  const points = lines.flat();
  const highest = Math.max(...points.map(([, value]) => value));
  const end = Math.max(1, ...points.map(([seconds]) => seconds));
  const values = ticks(highest, COUNT_STEPS);
  const times = ticks(end, TIME_STEPS).filter((seconds) => seconds <= end);
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (seconds) => left + (seconds / end) * (width - left - right);
  const y = (value) => height - bottom - (value / values.at(-1)) * (height - top - bottom);
  const step = ([seconds, value]) => (unit === "finding" ? `H${x(seconds)}V${y(value)}` : `L${x(seconds)},${y(value)}`);
  const path = (line) => `M${x(line[0][0])},${y(line[0][1])}${line.map(step).join("")}`;
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const timeLabel = (seconds) => (seconds && times[1] >= 60 && seconds < 120 ? "1 min" : duration(seconds));

  const latest = lines.at(-1);
  const readout = html("span.quiet");
  const dot = svg("circle", { r: 3 });
  const show = ([seconds, value]) => {
    readout.textContent = `${unit === "coverage" ? `${grouped(value)} edges and lines` : counted(value, unit)} at ${duration(seconds)}`;
    fill(dot, { cx: x(seconds), cy: y(value) }, []);
  };
  const follow = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const position = ((event.clientX - box.left) / box.width) * width;
    show(latest.findLast(([seconds]) => x(seconds) <= position) ?? latest[0]);
  };
  show(latest.at(-1));
  return html(
    "figure.card",
    { "data-unit": unit },
    html("figcaption", html("b", title), readout),
    svg(
      "svg",
      {
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": `${title} over time`,
        pointermove: follow,
        pointerleave: () => show(latest.at(-1)),
      },
      values.map((value) => [
        svg("line", { x1: left, x2: width - right, y1: y(value), y2: y(value) }),
        svg("text", { x: left - 6, y: y(value) + 3.5, "text-anchor": "end" }, compact.format(value)),
      ]),
      times.map((seconds) =>
        svg("text", { x: x(seconds), y: height - 4, "text-anchor": "middle" }, timeLabel(seconds)),
      ),
      lines.slice(0, -1).map((line) => svg("path", { class: "earlier", d: path(line) })),
      svg("path", { class: "area", d: `${path(latest)}V${y(0)}H${x(latest[0][0])}Z` }),
      svg("path", { class: "latest", d: path(latest) }),
      dot,
    ),
  );
}

function plotsSection({ runs, findings }) {
  const sampled = runs.filter((run) => run.command !== "verify" && run.samples.length);
  if (!sampled.length) {
    // A folder from before runs were recorded knows when each finding was first seen.
    if (runs.length || !findings.length) return null;
    const times = findings.map((finding) => finding.first_seen_seconds).sort((a, b) => a - b);
    const line = [[0, 0], ...times.map((seconds, i) => [seconds, i + 1])];
    return html("section", { id: "plots" }, html("div.plots", plot("Findings", "finding", [line])));
  }
  const lines = (column) => sampled.map((run) => run.samples.map((row) => [row[0], row[column]]));
  const hasCoverage = lines(2).flat().some(([, value]) => value > 0);
  return html(
    "section",
    { id: "plots" },
    html(
      "div.plots",
      hasCoverage
        ? plot("Coverage", "coverage", lines(2))
        : html("figure.card", html("figcaption", html("b", "Coverage")), html("p.quiet", "None was collected.")),
      plot("Findings", "finding", lines(3)),
      plot("Cases", "case", lines(1)),
    ),
    sampled.length > 1 &&
      html("p.notes.quiet", `The latest of ${sampled.length} runs is in colour, and the others are grey.`),
  );
}
