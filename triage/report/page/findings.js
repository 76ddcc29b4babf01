// The list of findings, with its filters and its order.

const STATES = ["regressed", "new", "flaky", "known", "fixed"];
const VERDICT_WORDS = { agree: "right", diverge: "wrong", skipped: "not run" };

const members = (finding) => [finding, ...(finding.variants ?? [])];
const failsTheRun = (finding) => !finding.upstream && finding.state !== "known" && finding.state !== "fixed";
const totalHits = (finding) => sum(members(finding).map((member) => member.hits));
const verdictWord = (entry) => VERDICT_WORDS[entry.verdict] ?? entry.verdict;
const stagesOf = (finding) => (Array.isArray(finding.details?.stages) ? finding.details.stages : []);

function stageMarks(finding) {
  const entries = stagesOf(finding).filter((entry) => entry.verdict !== "skipped");
  const label = entries.map((entry) => `${entry.stage}: ${verdictWord(entry)}`).join(", ");
  return html(
    "span.marks",
    { title: label, role: "img", "aria-label": label },
    entries.map((entry) => html("i", { "data-status": entry.verdict })),
  );
}

function factList(finding) {
  const fact = finding.details?.fact ?? {};
  const facts = [
    ["Severity", finding.severity],
    ["Needs", finding.conditions.join("; ")],
    ["Expected", fact.expected],
    ["Actual", fact.actual],
    ["In", [fact.place, fact.calls > 1 && `call ${fact.call + 1} of ${fact.calls}`].filter(Boolean).join(", ")],
    ["Upstream", finding.kind === "gradient" && "(1 + i % 7) / 4 for element i of each output"],
    ["After pass", finding.pass],
    ["Right without", finding.details?.culprit],
    ["Raised in", finding.origin],
    ["Fails in", finding.attempts > 0 && `${finding.failures} of ${counted(finding.attempts, "run")}`],
  ];
  return html(
    "dl.facts",
    facts.map(([name, value]) => value && [html("dt", name), html(name === "Actual" ? "dd.marked" : "dd", value)]),
  );
}

function stagesTable({ stages, baseline }) {
  const rows = [...stages, baseline].filter(Boolean).map((entry) => [
    entry.stage,
    badge(entry.verdict, verdictWord(entry)),
    [entry.result && html("code", entry.result), entry.note && html("div.quiet", entry.note)],
  ]);
  return rows.length
    ? table("table.stage-results", ["Stage", "Verdict", "Result"], rows)
    : html("p.quiet", "The campaign was stopped before the stages were run again.");
}

function attachments(finding) {
  const { original, output, environment } = finding.details ?? {};
  const part = (title, build) => folded("details.part", title, build);
  return [
    finding.issue && part("Issue, in Markdown", () => codeBlock(finding.issue)),
    finding.details &&
      part(`Reproducer: ${finding.path}`, () => [codeBlock(finding.reproducer, true), output && codeBlock(output)]),
    original &&
      part(
        `Before minimizing: ${counted(original.statements, "statement")}, ${counted(original.calls, "call")}`,
        () => codeBlock(original.source, true),
      ),
    environment &&
      part("Versions and hardware", () =>
        html("dl.facts", environment.map(([name, value]) => [html("dt", name), html("dd", value)])),
      ),
  ];
}

function findingBody(finding) {
  const { details } = finding;
  const stacks = [["Python stack", details?.python_stack], ["Native stack", details?.native_stack]];
  return [
    finding.problems.map((problem) => html("p.problem", problem)),
    details
      ? html(
          "div.sides",
          codeBlock(details.source, true),
          html("div", factList(finding), stagesTable(details)),
        )
      : [factList(finding), html("p.quiet", finding.path), codeBlock(finding.reproducer, true)],
    details?.elements && [
      html("p.caption", details.elements.note),
      table("table.values.elements", details.elements.columns, details.elements.rows),
    ],
    stacks.map(([title, stack]) => stack && [html("p.caption", title), codeBlock(stack)]),
    html("div.parts", attachments(finding)),
    finding.variants?.length > 0 && [
      html("p.caption", "Variants, which seem to have the same cause"),
      html("div.list", finding.variants.map(findingRow)),
    ],
  ];
}

function findingRow(finding) {
  const variants = finding.variants?.length;
  const summary = [
    finding.upstream && finding.state !== "fixed" ? badge("known", "upstream") : badge(finding.state),
    html(
      "span.title",
      finding.title,
      " ",
      html("code.quiet", finding.id),
      variants > 0 && html("span.variants", `+${counted(variants, "variant")}`),
    ),
    html("span.stage", stageMarks(finding), finding.stage),
    html("span.kind", finding.kind, html("div.quiet", finding.severity)),
    html("span.figure", grouped(finding.statements)),
    html("span.figure", grouped(totalHits(finding))),
    html("span.figure", duration(finding.first_seen_seconds)),
  ];
  return fill(folded("details.finding", summary, () => findingBody(finding)), { id: `finding-${finding.id}` }, []);
}

class FindingList {
  constructor(findings) {
    const by = (key) => (a, b) => key(a) - key(b);
    const byText = (field) => (a, b) => a[field].localeCompare(b[field], "en");
    this.orders = {
      State: by((finding) => STATES.indexOf(finding.state) + (finding.upstream ? STATES.length : 0)),
      Finding: byText("title"),
      Stage: byText("stage"),
      Kind: byText("kind"),
      Size: by((finding) => finding.statements),
      Hits: by(totalHits),
      Seen: by((finding) => finding.first_seen_seconds),
    };
    this.findings = findings;
    this.rows = new Map(findings.map((finding) => [finding, findingRow(finding)]));
    this.order = "State";
    this.direction = 1;

    const update = () => this.update();
    this.search = html("input", { type: "search", placeholder: "Search titles, ids and code", "aria-label": "Search", input: update });
    this.filters = ["state", "severity", "stage", "kind"].map((field) =>
      html(
        "select",
        { name: field, "aria-label": field, change: update },
        html("option", { value: "" }, `Any ${field}`),
        distinct(findings.flatMap(members).map((finding) => finding[field]))
          .sort()
          .map((value) => html("option", { value }, value)),
      ),
    );
    const hints = { Size: "Statements in the minimized case", Seen: "First seen, into its run" };
    this.headings = Object.keys(this.orders).map((name) =>
      html("button", { name, title: hints[name], click: () => this.sortBy(name) }, name),
    );
    this.count = html("span.count.quiet", { role: "status" });
    this.body = html("div.rows");
    this.node = section(
      "findings",
      "Findings",
      findings.length
        ? [
            html("div.filters", this.search, this.filters, this.count),
            html("div.list", html("div.headings", this.headings), this.body),
          ]
        : html("p.card.quiet", "There are none."),
    );
    update();
  }

  sortBy(name) {
    this.direction = name === this.order ? -this.direction : name === "Hits" ? -1 : 1;
    this.order = name;
    this.update();
  }

  matches(finding) {
    const text = [finding.id, finding.title, finding.stage, finding.details?.source ?? finding.reproducer]
      .join("\n")
      .toLowerCase();
    return (
      this.filters.every(({ name, value }) => !value || finding[name] === value) &&
      this.search.value.toLowerCase().split(/\s+/).every((word) => text.includes(word))
    );
  }

  update() {
    const shown = this.findings
      .filter((finding) => members(finding).some((member) => this.matches(member)))
      .sort((a, b) => this.direction * this.orders[this.order](a, b));
    this.body.replaceChildren(...shown.map((finding) => this.rows.get(finding)));
    if (!shown.length) this.body.append(html("p.empty.quiet", "No finding matches."));
    this.count.textContent = `${shown.length} of ${this.findings.length}`;
    for (const heading of this.headings) {
      heading.dataset.order = heading.name !== this.order ? "" : this.direction > 0 ? "up" : "down";
    }
  }

  // Opens a finding or a variant, whatever the filters say.
  reveal(id) {
    const finding = this.findings.find((first) => members(first).some((member) => member.id === id));
    if (!finding) return;
    for (const control of [this.search, ...this.filters]) control.value = "";
    this.update();
    this.rows.get(finding).unfold();
    const row = document.getElementById(`finding-${id}`);
    row.unfold();
    row.scrollIntoView();
  }
}

const findingLink = (id, label = id) => html("a", { href: `#finding-${id}` }, label);
