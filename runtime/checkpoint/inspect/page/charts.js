// The charts, as SVG. Text from the report only ever becomes text nodes.
function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const label = (x, y, anchor, text, attributes = {}) => svg("text", {x, y, "text-anchor": anchor, ...attributes}, text);
const tip = text => svg("title", {}, text);

const kPalette = ["#2f7ed8", "#e8822a", "#2ca66f", "#d64a5a", "#8e63ce", "#1aa7b8", "#b8960c", "#d260b0"];
const colourOf = format => kPalette[format % kPalette.length];
const dot = format => html("span", {class: "dot", style: `background: ${colourOf(format)}`});

// From worse to better. Both can be told apart without seeing red and green.
const kRamps = {
  relative: [[190, 80, 20], [240, 170, 100], [240, 238, 232], [130, 180, 220], [35, 100, 170]],
  absolute: [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]],
};

function shade(ramp, share) {
  const at = Math.min(Math.max(share || 0, 0), 1) * (ramp.length - 1);
  const low = Math.min(Math.floor(at), ramp.length - 2);
  return ramp[low].map((channel, i) => Math.round(channel + (at - low) * (ramp[low + 1][i] - channel)));
}

// Takes [low, high] to the pixels [from, to], with about `count` round ticks.
function axis([low, high], from, to, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const scale = value => from + (value - low) / (high - low) * (to - from);
  scale.ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) scale.ticks.push(i * step);
  return scale;
}

const widened = ([low, high], margin) => [low - margin - (high - low) / 10, high + margin + (high - low) / 10];

function scatter(width) {
  const points = overall.map((sum, format) => ({sum, format})).filter(({sum}) => Number.isFinite(sum.snr));
  if (points.length === 0) return html("p", {class: "hint"}, "No format changes any value.");
  const [height, left, bottom] = [280, 44, 244];
  const [smallest, largest] = extent(points.map(({sum}) => sum.bytes));
  const [low, high] = widened([smallest, largest], largest / 20 + 1);
  const x = axis([Math.max(low, 0), high], left, width - 24, 6);
  const y = axis(widened(extent(points.map(({sum}) => sum.snr)), 2), bottom, 6, 5);
  const chart = svg("svg", {width, height, role: "img", "aria-label": "Size against error"});
  for (const tick of x.ticks) {
    chart.append(svg("line", {x1: x(tick), x2: x(tick), y1: 6, y2: bottom}), label(x(tick), bottom + 14, "middle", sizeText(tick)));
  }
  for (const tick of y.ticks) {
    chart.append(svg("line", {x1: left, x2: width - 24, y1: y(tick), y2: y(tick)}), label(left - 5, y(tick) + 4, "end", `${shortText(tick)} dB`));
  }
  chart.append(label((left + width) / 2, height - 3, "middle", "Size of all tensors against SNR. Up and to the left is better."));
  // Each name takes the first place beside its point that is still free.
  const taken = points.map(({sum}) => ({x: x(sum.bytes) - 6, y: y(sum.snr), width: 12}));
  const isFree = box => box.x > left && box.x + box.width < width && box.y < bottom && taken.every(
    other => Math.abs(other.y - box.y) > 12 || other.x > box.x + box.width || box.x > other.x + other.width);
  for (const {sum, format} of points) {
    const [cx, cy, length] = [x(sum.bytes), y(sum.snr), 6.6 * formats[format].length];
    const places = [0, -13, 13, -26, 26].flatMap(
      dy => [cx + 9, cx - 9 - length].map(start => ({x: start, y: cy + dy, width: length})));
    const place = places.find(isFree) ?? places[0];
    taken.push(place);
    chart.append(
      svg("circle", {cx, cy, r: 5.5, fill: colourOf(format)}, tip(`${formats[format]}: ${sizeText(sum.bytes)}, ${snrText(sum)}`)),
      label(place.x, place.y + 4, "start", formats[format], {class: "name", style: `fill: ${colourOf(format)}`}));
  }
  return chart;
}

// The parts of the names that tell them apart.
function shortNames(names) {
  const parts = names.map(name => name.split("."));
  const allShare = index => parts.every(each => each.length > 1 && each.at(index) === parts[0].at(index));
  while (parts.length > 0 && allShare(-1)) parts.forEach(each => each.pop());
  return parts.map(each => /^\d+$/.test(each.at(-1))
    ? each.at(-1)
    : each.filter(part => part !== "*" && part !== "weight").slice(-2).join(".").slice(-26));
}

// Returns the chart and its legend.
function heatMap(groups, colouring, width, onSelect) {
  if (groups.length === 0) return [html("p", {class: "hint"}, "No format converts any tensor."), []];
  const sums = groups.map(group => formats.map((_, format) => sumOf(group.tensors, format)));
  const isRelative = colouring === "relative";
  const valueOf = (sum, format) => sum.snr - (isRelative && Number.isFinite(sum.snr) ? overall[format].snr : 0);
  let [low, high] = extent(sums.flatMap(column => column.map(valueOf))) ?? [0, 0];
  if (isRelative) {
    high = Math.min(Math.max(-low, high, 0.5), 6);
    low = -high;
  }
  const ramp = kRamps[colouring];

  const left = 14 + 7 * formats.reduce((most, name) => Math.max(most, name.length), 0);
  const [cell, row] = [Math.min(Math.max((width - left) / groups.length, 4), 140), 26];
  const names = shortNames(groups.map(group => group.key));
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  const isSlanted = longest > 4 && 6.2 * longest > cell;
  const every = Math.ceil((isSlanted ? 18 : 6.5 * longest + 6) / cell);
  const base = formats.length * row;
  const height = base + (isSlanted ? 18 + 3.9 * longest : 18);
  const chart = svg("svg", {width: left + cell * groups.length, height, role: "img", "aria-label": "Layers by formats"});
  formats.forEach((name, format) => chart.append(label(left - 8, format * row + 17, "end", name, {class: "name"})));
  groups.forEach((group, i) => {
    const [x, middle] = [left + i * cell, left + (i + 0.5) * cell];
    const column = svg("g", {class: "column"});
    column.onclick = () => onSelect(group);
    sums[i].forEach((sum, format) => {
      const rgb = sum.nonfinite > 0 ? [230, 40, 160] : shade(ramp, (valueOf(sum, format) - low) / (high - low));
      const box = {x, y: format * row, width: cell - (cell > 8), height: row - 1};
      column.append(svg("rect", {...box, fill: sum.converted > 0 ? `rgb(${rgb})` : "transparent"},
                        tip(`${group.name}\n${formats[format]}: ${snrText(sum)}, ${sizeText(sum.bytes)}`)));
      if (cell < 30 || !Number.isFinite(sum.snr)) return;
      const ink = 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] > 140 ? "#1c2128" : "#fff";
      column.append(label(middle, box.y + 17, "middle", sum.snr.toFixed(1), {style: `fill: ${ink}; pointer-events: none`}));
    });
    chart.append(column);
    if (i % every !== 0) return;
    const slant = isSlanted ? {transform: `rotate(-40 ${middle} ${base + 12})`} : {};
    chart.append(label(middle, base + 12, isSlanted ? "end" : "middle", names[i], slant));
  });
  const bound = value => `${isRelative && value > 0 ? "+" : ""}${value.toFixed(1)} dB`;
  const gradient = `background: linear-gradient(to right, ${ramp.map(rgb => `rgb(${rgb})`)})`;
  return [chart, [bound(low), html("span", {class: "ramp", style: gradient}), bound(high)]];
}

// counts[i] lie from `start + i * step` up to the next.
function histogram(caption, colour, {start, step, counts}, tickText, unit) {
  const [width, bottom] = [200, 60];
  const x = axis([start, start + step * counts.length], 12, width - 12, 4);
  const most = Math.max(...counts, 1);
  const chart = svg("svg", {viewBox: `0 0 ${width} ${bottom + 16}`, role: "img"},
                    svg("line", {x1: 0, x2: width, y1: bottom, y2: bottom}));
  counts.forEach((count, i) => {
    if (count === 0) return;
    const [from, height] = [start + i * step, Math.max(count / most * (bottom - 4), 1.5)];
    chart.append(svg("rect", {x: x(from), y: bottom - height, width: 0.9 * (x(from + step) - x(from)), height, fill: colour},
                     tip(`${tickText(from)} to ${tickText(from + step)}: ${numberText(count)} ${unit}`)));
  });
  for (const tick of x.ticks) chart.append(label(x(tick), bottom + 12, "middle", tickText(tick), {"font-size": 9.5}));
  return html("figure", {}, html("figcaption", {}, ...caption), chart);
}

function snrHistogram(list, format) {
  const kNumBins = 24;
  const ratios = list.map(tensor => sumOf([tensor], format).snr).filter(Number.isFinite);
  if (ratios.length === 0) return "";
  const [start, end] = widened(extent(ratios), 0.1);
  const bins = {start, step: (end - start) / kNumBins, counts: Array(kNumBins).fill(0)};
  for (const ratio of ratios) ++bins.counts[Math.floor((ratio - start) / bins.step)];
  const caption = [dot(format), formats[format], html("span", {class: "hint"}, " tensors by dB")];
  return histogram(caption, colourOf(format), bins, value => String(Number(value.toFixed(2))), "tensors");
}

function magnitudeHistogram(list) {
  const measured = list.filter(tensor => tensor.counts.length > 0);
  if (measured.length === 0) return "";
  const [low, high] = extent(measured.flatMap(t => [t.firstExponent, t.firstExponent + t.counts.length]));
  const start = Math.min(low, high - 4);  // so that the ticks are whole exponents
  const counts = Array(high - start).fill(0);
  for (const t of measured) t.counts.forEach((count, i) => counts[t.firstExponent - start + i] += count);
  const power = exponent => `2${[...String(exponent)].map(c => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(c)]).join("")}`;
  const caption = ["Values", html("span", {class: "hint"}, " by magnitude, sampled")];
  return histogram(caption, "#7d8794", {start, step: 1, counts}, power, "values");
}
