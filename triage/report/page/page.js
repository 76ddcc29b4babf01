// The page as a whole.

const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const startOf = (run) => `${new Date(run.started * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;

// The rule of the exit status. The cases of `verify` include those to which no property applied.
const judgedNothing = ({ command, tally }) =>
  command === "verify" ? tally.valid === 0 : tally.cases === tally.unsupported;

function verdict({ runs, findings }) {
  const fresh = findings.filter(failsTheRun).length;
  if (fresh) return badge("new", counted(fresh, "new finding"));
  if (runs.at(-1)?.status === "failed") return badge("error", "The run failed");
  if (runs.length && runs.every(judgedNothing)) return badge("vacuous", "Nothing was judged");
  if (runs.at(-1)?.extra?.untriaged_hits > 0) return badge("unconfirmed", "Nothing new so far");
  return badge("passed", "Nothing new");
}

function header(data) {
  const latest = data.runs.at(-1);
  const targets = distinct(data.runs.map((run) => fileName(run.target))).join(", ");
  document.title = `tensorsift report${targets && `: ${targets}`}`;
  const facts = latest && [
    latest.version,
    latest.fault && `planted fault ${latest.fault}`,
    latest.hardware,
    startOf(latest),
    latest.status === "interrupted" && "interrupted",
    latest.status === "running" && "still running, or killed",
  ];
  return html(
    "header",
    html("h1", html("span.quiet", `tensorsift ${latest?.command ?? ""}`), targets || "report", verdict(data)),
    facts && html("p.quiet", facts.filter(Boolean).join(" · ")),
  );
}

function figures({ runs, findings, tested }) {
  const total = (field) => sum(runs.map((run) => run.tally[field]));
  const share = (field) => `${((100 * total(field)) / Math.max(1, total("cases"))).toFixed(1)}%`;
  const figure = (value, name, ...more) => html("div.card", html("b", value), ` ${name}`, html("div.quiet", more));
  const states = STATES.map((state) => [findings.filter((finding) => finding.state === state).length, state]);
  const variants = sum(findings.map((finding) => finding.variants.length));
  const pairs = Object.values(tested).flatMap(pairsOf);
  const cpuSeconds = sum(runs.map((run) => run.cpu_seconds));
  return html(
    "div.figures",
    figure(
      grouped(findings.length),
      findings.length === 1 ? "finding" : "findings",
      [...states.filter(([count]) => count).map((state) => state.join(" ")), variants && counted(variants, "variant")]
        .filter(Boolean)
        .join(", "),
    ),
    runs.length > 0 && [
      figure(
        grouped(total("cases")),
        "cases",
        runs.some((run) => run.command !== "verify") && `${grouped(total("compiled"))} compiled, `,
        `${share("unsupported")} refused, ${share("inconclusive")} inconclusive`,
      ),
      pairs.length > 0 &&
        figure(
          grouped(pairs.filter((status) => status === "tested").length),
          "tested",
          `of ${grouped(pairs.length)} pairs of operator and dtype`,
        ),
      figure(
        duration(sum(runs.map((run) => run.seconds))),
        `in ${counted(runs.length, "run")}`,
        cpuSeconds > 0 && `${duration(cpuSeconds)} of CPU time`,
      ),
    ],
  );
}

// What the latest run leaves open, which no count of findings shows.
function notes({ runs }) {
  const latest = runs.at(-1);
  if (!latest) return null;
  const { untriaged_hits: untriaged, unconfirmed_hits: unconfirmed, unrunnable } = {
    ...latest,
    ...latest.tally,
    ...latest.extra,
  };
  const lines = [
    untriaged > 0 && `${counted(untriaged, "hit")} had no time to be triaged.`,
    unconfirmed > 0 && `${counted(unconfirmed, "hit")} did not happen again.`,
    unrunnable > 0 && `${counted(unrunnable, "case")} could not be run.`,
    ...latest.known
      .filter((entry) => entry.status === "gone")
      .map((entry) => `Known finding ${entry.id} no longer reproduces.`),
  ].filter(Boolean);
  return lines.length > 0 && html("p.notes.quiet", lines.join(" "));
}

function propertiesSection({ verification }) {
  const properties = verification?.properties ?? [];
  if (!properties.length) return null;
  const statuses = distinct(properties.map((property) => property.status)).sort();
  const count = (status) => properties.filter((property) => property.status === status).length;
  const hasFailed = (property) => property.status === "failed";
  const rows = [...properties].sort((a, b) => hasFailed(b) - hasFailed(a)).map((property) => [
    badge(property.status),
    html("code", property.name),
    [property.statement, property.note && html("div.quiet", property.note)],
    [grouped(property.cases ?? 0), property.exhaustive && html("div.quiet", "exhaustive")],
    (property.findings ?? []).map((id) => [findingLink(id), " "]),
  ]);
  return section(
    "properties",
    "Properties",
    html(
      "p.quiet",
      `${statuses.map((status) => `${count(status)} ${status}`).join(", ")}.`,
      count("vacuous") > 0 && " A vacuous property applied to no case, so it showed nothing.",
    ),
    html("div.list", table("table.properties", ["Status", "Property", "What it says", "Cases", "Findings"], rows)),
  );
}

function tablesSection({ verification }) {
  const tables = (verification?.tables ?? []).map(({ title, note, columns, rows }) => {
    const isMarked = (row) => row.some((cell) => cell?.marked);
    const marked = rows.filter(isMarked);
    const summary = [
      html("b", title),
      html("span.quiet", ` ${counted(rows.length, "row")} `),
      marked.length > 0 && badge("failed", `${grouped(marked.length)} marked`),
    ];
    return folded("details.part", summary, () => {
      const place = html("div", table("table.values", columns, rows));
      const change = ({ target }) => place.replaceChildren(table("table.values", columns, target.checked ? marked : rows));
      return [
        note && html("p.quiet", note),
        marked.length > 0 && html("p", html("label", html("input", { type: "checkbox", change }), " Only marked rows")),
        place,
      ];
    });
  });
  return tables.length > 0 && section("tables", "Tables", html("div.card", tables));
}

function runsSection({ runs }) {
  const rows = runs.map((run) => [
    startOf(run),
    [
      html(
        "code",
        `${run.command} --target ${run.target} --seed ${run.seed}`,
        run.fault && ` --fault ${run.fault}`,
        run.extra?.shard && ` --shard ${run.extra.shard}`,
      ),
      html("div.quiet", distinct([run.version, run.device, run.hardware]).join(" · ")),
    ],
    run.status,
    grouped(run.tally.cases),
    duration(run.seconds),
  ]);
  return (
    runs.length > 0 &&
    section("runs", "Runs", html("div.list", table("table.runs", ["Started", "Run", "Status", "Cases", "Time"], rows.reverse())))
  );
}

function showPage() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const list = new FindingList(data.findings);
  fill(document.querySelector("main"), {}, [
    header(data),
    figures(data),
    plotsSection(data),
    notes(data),
    propertiesSection(data),
    list.node,
    tablesSection(data),
    operatorsSection(data),
    catalogueSection(data),
    runsSection(data),
  ]);
  const follow = (hash) => list.reveal(hash.replace("#finding-", ""));
  addEventListener("hashchange", () => follow(location.hash));
  // A link to where the page already is fires no such event.
  addEventListener("click", ({ target }) => target.hash === location.hash && follow(target.hash));
  follow(location.hash);
}

showPage();
