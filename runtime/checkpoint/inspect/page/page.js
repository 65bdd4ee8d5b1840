// Fills the page and answers its controls. It never holds more than one page of tensors, or more
// than kMaxColumns layers, so a large model costs only the time to sum it up.
const kRowsPerPage = 50;
const kMaxColumns = 200;
const $ = id => document.getElementById(id);
const cell = (tag, content) => html(tag, {}, ...[content].flat());
const tableRow = (tag, cells) => html("tr", {}, ...cells.map(content => cell(tag, content)));
const inputBytes = total(tensors, tensor => tensor.bytes);
const numValues = total(tensors, tensor => tensor.numValues);

// Tensors that are kept come last, and those with infinities or NaNs first.
function rank(tensor, format) {
  const sum = sumOf([tensor], format);
  return sum.nonfinite > 0 ? -Infinity : sum.converted === 0 ? Infinity : Math.min(sum.snr, Number.MAX_VALUE);
}

const columns = [
  {title: "Name", keyOf: t => padded(t.name), textOf: t => t.name},
  {title: "Shape", keyOf: t => -t.numValues, textOf: t => `[${t.shape.join(", ")}]`},
  {title: "From", keyOf: t => t.from, textOf: t => t.from},
  {title: "Size", keyOf: t => -t.bytes, textOf: t => sizeText(t.bytes)},
  ...formats.map((title, format) => ({
    title,
    keyOf: t => rank(t, format),
    textOf: t => {
      const [size, snr] = [sizeText(t.results[format][0]), snrText(sumOf([t], format))];
      return formats.length > 3 ? html("span", {title: size}, snr) : [html("span", {class: "hint"}, `${size}\u2003`), snr];
    },
  })),
];
const view = {group: null, column: columns.at(-formats.length), isReversed: false, listed: [], firstRow: 0};

function showFormats() {
  const percent = (part, whole) => `${(100 * part / (whole || 1)).toFixed(0)}%`;
  const bits = bytes => (8 * bytes / (numValues || 1)).toFixed(2);
  $("formats").append(
    tableRow("th", ["Format", "Size", "Bits", "Converted", "SNR", "Largest", "Clipped"]),
    ...overall.map((sum, format) => tableRow("td", [
      [dot(format), formats[format]], sizeText(sum.bytes), bits(sum.bytes), percent(sum.convertedValues, numValues),
      snrText(sum), shortText(sum.largest), numberText(sum.clipped)])),
    tableRow("td", ["As it is", sizeText(inputBytes), bits(inputBytes), "", "", "", ""]));
  for (const note of data.notes) $("notes").append(html("li", {}, note));
}

const groupings = {};
function showCharts() {
  $("scatter").replaceChildren(scatter($("scatter").clientWidth));
  const grouping = $("grouping").value;
  groupings[grouping] ??= groupsOf(grouping, kMaxColumns);
  const [chart, legend] = heatMap(groupings[grouping], $("colouring").value, $("heat").clientWidth, selectGroup);
  $("heat").replaceChildren(chart);
  $("legend").replaceChildren(...legend);
}

function showRows(firstRow) {
  view.firstRow = firstRow;
  const rows = view.listed.slice(firstRow, firstRow + kRowsPerPage);
  const heading = column => {
    const button = html("button", {}, column.title, column !== view.column ? "" : view.isReversed ? " ▴" : " ▾");
    button.onclick = () => {
      view.isReversed = column === view.column && !view.isReversed;
      view.column = column;
      showTensors();
    };
    return button;
  };
  $("tensors").replaceChildren(
    tableRow("th", columns.map(heading)),
    ...rows.map(tensor => tableRow("td", columns.map(column => column.textOf(tensor)))));
  $("rows").textContent = rows.length > 0 ? `${numberText(firstRow + 1)} to ${numberText(firstRow + rows.length)}` : "";
  $("previous").disabled = firstRow === 0;
  $("next").disabled = firstRow + kRowsPerPage >= view.listed.length;
}

function showTensors() {
  const part = $("filter").value.trim().toLowerCase();
  const chosen = (view.group?.tensors ?? tensors).filter(tensor => tensor.name.toLowerCase().includes(part));
  const keyed = chosen.map(tensor => [view.column.keyOf(tensor), tensor]);
  keyed.sort(([a], [b]) => (view.isReversed ? -1 : 1) * ((a > b) - (a < b)));
  view.listed = keyed.map(([, tensor]) => tensor);
  $("count").textContent = `${numberText(chosen.length)} of ${numberText(tensors.length)} tensors`;
  $("histograms").replaceChildren(magnitudeHistogram(chosen), ...formats.map((_, format) => snrHistogram(chosen, format)));
  showRows(0);
}

function selectGroup(group) {
  view.group = group;
  $("clear").hidden = group === null;
  $("clear").textContent = `${group?.name.slice(0, 100)} ✕`;
  showTensors();
}

// Runs `action` once the events pause.
function settled(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 120);
  };
}

document.title = `Survey of ${data.source}`;
$("source").textContent = document.title;
$("summary").textContent = `${numberText(tensors.length)} tensors, ${numberText(numValues)} values, ${sizeText(inputBytes)}`;
$("grouping").onchange = $("colouring").onchange = showCharts;
window.onresize = settled(showCharts);
$("filter").oninput = settled(showTensors);
$("clear").onclick = () => selectGroup(null);
$("previous").onclick = () => showRows(view.firstRow - kRowsPerPage);
$("next").onclick = () => showRows(view.firstRow + kRowsPerPage);
showFormats();
showTensors();
showCharts();
