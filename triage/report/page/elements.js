// Building blocks. Text enters the page only through these, and only as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// `name` is a tag with its classes, as in "span.badge.new". An object before the children gives
// attributes, and functions in it listen to events.
function html(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) attributes.class = classes.join(" ");
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const grouped = (number) => number.toLocaleString("en-US");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const distinct = (values) => [...new Set(values)].filter(Boolean);

function duration(seconds) {
  if (seconds < 10) return `${+seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

// A status that the style sheet does not know stays grey.
function badge(status, label = status) {
  return html("span.badge", { "data-status": status }, label);
}

function section(id, title, ...children) {
  return html("section", { id }, html("h2", title), children);
}

// What is folded is built when it is first opened, so a page of any size loads at once.
function folded(name, summary, build) {
  const node = html(name, html("summary", summary));
  node.unfold = () => {
    node.open = true;
    if (node.children.length > 1) return;
    try {
      node.append(html("div.inside", build()));
    } catch (error) {
      node.append(html("p.problem", `This part of the folder is damaged: ${error.message}`));
    }
  };
  node.addEventListener("toggle", () => node.open && node.unfold());
  return node;
}

function table(name, columns, rows) {
  const cell = (content) =>
    content?.constructor === Object
      ? html(content.marked ? "td.marked" : "td", String(content.text))
      : html("td", content);
  return html(
    "div.scrolls",
    html(
      name,
      html("thead", html("tr", columns.map((column) => html("th", { scope: "col" }, column)))),
      html("tbody", rows.map((row) => html("tr", row.map(cell)))),
    ),
  );
}

const PYTHON_TOKENS = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/,
    /(?<number>\b\d[\d.]*(?:e[-+]?\d+)?|\b(?:True|False|None)\b)/,
    /(?<keyword>\b(?:def|return|import|from|as|if|else|for|in|not|and|or|try|except|with|lambda|global|nonlocal)\b)/,
  ].map((pattern) => pattern.source).join("|"),
  "g",
);

function highlighted(source) {
  const parts = [];
  let done = 0;
  for (const match of source.matchAll(PYTHON_TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(source.slice(done, match.index), html(`span.${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [parts, source.slice(done)];
}

function codeBlock(text, isPython = false) {
  const code = html("code", isPython ? highlighted(text.trimEnd()) : text.trimEnd());
  const copy = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection().selectAllChildren(code);
      target.textContent = "Selected";
    }
  };
  return html("div.code", html("button", { click: copy }, "Copy"), html("pre", code));
}
