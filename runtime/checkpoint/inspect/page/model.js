// The report, as page.cc wrote it, and sums over its tensors.
const data = JSON.parse(document.getElementById("data").textContent);
const formats = data.formats;

// What one format makes of some tensors.
class Sum {
  bytes = 0; signal = 0; noise = 0; largest = 0; clipped = 0; nonfinite = 0;
  converted = 0; convertedValues = 0;

  add([bytes, signal, noise, largest, clipped, nonfinite], numValues) {
    this.bytes += bytes;
    if (signal === undefined) return this;  // the tensor is kept
    this.signal += signal;
    this.noise += noise;
    this.largest = Math.max(this.largest, largest);
    this.clipped += clipped;
    this.nonfinite += nonfinite;
    this.converted += 1;
    this.convertedValues += numValues;
    return this;
  }

  get snr() { return this.noise > 0 ? 10 * Math.log10(this.signal / this.noise) : Infinity; }
}

const tensors = data.tensors.map(([name, shape, from, bytes, firstExponent, counts, ...results]) => ({
  name, shape, from, bytes, firstExponent, counts, results,
  numValues: shape.reduce((a, b) => a * b, 1),
}));

const total = (list, valueOf) => list.reduce((sum, item) => sum + valueOf(item), 0);
const sumOf = (list, format) => list.reduce((sum, t) => sum.add(t.results[format], t.numValues), new Sum());
const overall = formats.map((_, format) => sumOf(tensors, format));

// A spread of 100,000 numbers would overflow the stack.
function extent(numbers) {
  const finite = numbers.filter(Number.isFinite);
  if (finite.length === 0) return null;
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

// So that 10 sorts after 9.
const padded = name => name.replace(/\d+/g, digits => digits.padStart(12, "0"));

// A layer is a name up to its first number, and a kind is a name without its numbers.
const groupKeys = {
  layer: name => /^(.*?\.)??\d+(?=\.)/s.exec(name)?.[0] ?? name,
  kind: name => name.replace(/(^|\.)\d+(?=\.|$)/g, "$1*"),
};

// The tensors that any format converts. Past `limit` groups, neighbours are merged.
function groupsOf(grouping, limit) {
  const members = new Map();
  for (const tensor of tensors) {
    if (tensor.results.every(result => result.length === 1)) continue;
    const key = groupKeys[grouping](tensor.name);
    if (!members.has(key)) members.set(key, []);
    members.get(key).push(tensor);
  }
  const keys = [...members.keys()].map(key => [padded(key), key]);
  keys.sort(([a], [b]) => (a > b) - (a < b));
  const step = Math.ceil(keys.length / limit);
  const groups = [];
  for (let first = 0; first < keys.length; first += step) {
    const some = keys.slice(first, first + step).map(([, key]) => key);
    groups.push({
      key: some[0],
      name: some.length > 1 ? `${some[0]} to ${some.at(-1)}` : some[0],
      tensors: some.flatMap(key => members.get(key)),
    });
  }
  return groups;
}

const numberText = number => number.toLocaleString("en");
const shortText = number => String(Number(number.toPrecision(3)));

function sizeText(bytes) {
  for (const unit of ["B", "kB", "MB", "GB"]) {
    if (bytes < 999.5) return `${shortText(bytes)} ${unit}`;
    bytes /= 1000;
  }
  return `${bytes.toFixed(2)} TB`;
}

function snrText(sum) {
  if (sum.converted === 0) return "kept";
  const parts = sum.largest > 0 ? [`${sum.snr.toFixed(1)} dB`] : [];
  if (sum.nonfinite > 0) parts.push(`${numberText(sum.nonfinite)} NaN/Inf`);
  return parts.join(", ") || "exact";
}
