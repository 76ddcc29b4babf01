// The map of operators and dtypes, and the names of a catalogue.

const SHORT_DTYPES = { bfloat: "bf", float: "f", complex: "c", uint: "u", int: "i", bool: "b" };
const shortDtype = (dtype) => dtype.replace(/^[a-z]+/, (name) => SHORT_DTYPES[name] ?? name);

// `counts` is [judged, refused], or undefined where the framework promises nothing.
function testStatus(counts) {
  if (!counts) return "absent";
  return counts[0] > 0 ? "tested" : counts[1] > 0 ? "refused" : "untested";
}

const pairsOf = (operators) => Object.values(operators).flatMap(Object.values).map(testStatus);

function operatorCell(name, dtype, counts, findings) {
  const status = testStatus(counts);
  const finding = findings.find((one) => one.details?.operators?.[name]?.includes?.(dtype));
  const words =
    status === "absent"
      ? "not modelled"
      : status === "untested"
        ? "not tested"
        : `${counted(counts[0], "case")} judged, ${grouped(counts[1])} refused`;
  const title = `${name}, ${dtype}: ${words}${finding ? `; in finding ${finding.id}` : ""}`;
  const shade = status === "tested" && Math.min(3, Math.floor(Math.log10(counts[0])));
  return html(
    "td",
    { title, "data-status": status, "data-shade": shade },
    finding && fill(findingLink(finding.id, ""), { "aria-label": title }, []),
  );
}

function familyTable(family, names, operators, dtypes, findings) {
  return html(
    "table.map",
    html(
      "thead",
      html(
        "tr",
        html("th", family),
        dtypes.map((dtype) => html("th", { scope: "col", title: dtype }, html("span", shortDtype(dtype)))),
      ),
    ),
    html(
      "tbody",
      names.map((name) =>
        html(
          "tr",
          html("th", { scope: "row", title: name }, name),
          dtypes.map((dtype) => operatorCell(name, dtype, operators[name][dtype], findings)),
        ),
      ),
    ),
  );
}

function mapLegend(operators) {
  const pairs = pairsOf(operators);
  const count = (status) => grouped(pairs.filter((pair) => pair === status).length);
  const swatch = (status, shade) => html("i", { "data-status": status, "data-shade": shade });
  return html(
    "p.legend",
    html("span", [0, 1, 2, 3].map((shade) => swatch("tested", shade)), `${count("tested")} tested (1, 10, 100, 1,000 cases)`),
    html("span", swatch("refused"), `${count("refused")} refused`),
    html("span", swatch("untested"), `${count("untested")} not tested`),
    html("span", html("i.found"), "in a finding"),
    html("span", "blank: not modelled for this framework"),
  );
}

function operatorsSection({ tested, families, dtypes, findings }) {
  const maps = Object.entries(tested);
  if (!maps.length) return null;
  const failing = findings.flatMap(members).filter((finding) => finding.state !== "fixed");
  return section(
    "operators",
    "Operators and dtypes",
    maps.map(([framework, operators]) => {
      const names = Object.keys(operators);
      const familyOf = (name) => families[name] ?? "other";
      const own = failing.filter((finding) => maps.length === 1 || finding.stage.startsWith(framework));
      return html(
        "div.card",
        maps.length > 1 && html("p.caption", framework),
        mapLegend(operators),
        html(
          "div.families",
          distinct(names.map(familyOf)).sort().map((family) =>
            familyTable(family, names.filter((name) => familyOf(name) === family), operators, dtypes, own),
          ),
        ),
      );
    }),
  );
}

function catalogueSection({ catalogues = {} }) {
  const cards = Object.entries(catalogues).map(([framework, { names = {}, problem }]) => {
    const part = (wasCompiled, words) => {
      const own = Object.keys(names).filter((name) => names[name] === wasCompiled);
      const summary = `${framework}: ${counted(own.length, "name")} ${words}`;
      return own.length > 0 && folded("details.part", summary, () => html("p", html("code", own.join(", "))));
    };
    return html(
      "div.card",
      problem && html("p.problem", problem),
      part(true, "reached a compiler"),
      part(false, "did not reach a compiler"),
    );
  });
  return cards.length > 0 && section("catalogue", "The catalogue", cards);
}
