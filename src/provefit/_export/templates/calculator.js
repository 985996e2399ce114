"use strict";
const model = JSON.parse(document.getElementById("model").textContent);
const element = (id) => document.getElementById(id);

// The model is a list of named expressions. A missing number is NaN, and a missing category null.
const OPERATORS = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
};
const FUNCTIONS = {
  abs: Math.abs, sqrt: Math.sqrt, floor: Math.floor, max: Math.max, min: Math.min,
  halved: (times) => 1 / Number(1n << BigInt(times)),
};
const isMissing = (cell) => cell === null || Number.isNaN(cell);

// A double times 2^1074, which is a whole number, so that sums need no rounding.
function whole(x) {
  const bits = new BigUint64Array(Float64Array.of(Math.abs(x)).buffer)[0];
  const [exponent, fraction] = [bits >> 52n, BigInt.asUintN(52, bits)];
  const size = exponent ? (fraction | (1n << 52n)) << (exponent - 1n) : fraction;
  return x < 0 ? -size : size;
}

function assess(cells) {
  const values = new Map(cells);
  const of = ([type, ...parts]) => nodes[type](...parts);
  const nodes = {
    Ref: (name) => values.get(name),
    Const: (value) => value,
    Answer: (value) => value,
    Filled: (field, fill) => (isMissing(of(field)) ? fill : of(field)),
    Flag: (test) => Number(of(test)),
    Absent: (field, negated) => isMissing(of(field)) !== negated,
    Among: (field, levels, negated) => of(field) !== null && levels.includes(of(field)) !== negated,
    Compare: (left, relation, right) => OPERATORS[relation](of(left), of(right)),
    Junction: (word, tests) => (word === "and" ? tests.every(of) : tests.some(of)),
    Chain: (first, rest) => rest.reduce((sum, [sign, term]) => OPERATORS[sign](sum, of(term)), of(first)),
    Call: (name, operands) => FUNCTIONS[name](...operands.map(of)),
    Cases: (cases, otherwise) => of(cases.find(([test]) => of(test))?.[1] ?? otherwise),
    Lookup: (index, table, start) => table[of(index) - start],
    Dot: (intercept, terms) =>
      terms.reduce((sum, [weight, x]) => sum + whole(weight) * whole(of(x)), whole(intercept) * whole(1)),
    Highest: (dots) => dots.map(of).reduce((best, sum, k, sums) => (sum > sums[best] ? k : best), 0),
  };
  for (const [name, value] of model.definitions) values.set(name, of(value));
  return values;
}

// Each reader gives a value or a problem, and perhaps a doubt.
function readNumber(question, input) {
  const text = input.value.normalize("NFKC").trim().replace("\u2212", "-");
  if (!text) return { value: NaN };
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { problem: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
  }
  const value = Number(text.replace(",", "."));
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) || !(Math.abs(value) <= 1e150)) {
    return { problem: "Write a plain number, such as 1200.5." };
  }
  if (model.missingNumbers.includes(value)) return { value: NaN, doubt: "This code means missing." };
  const [low, high] = question.extent ?? [value, value];
  return { value, doubt: (value < low || value > high) && `The data run from ${low} to ${high}.` };
}

function readDate(question, input) {
  const time = element(`${input.id}-time`);
  if (input.validity.badInput || time.validity.badInput || (time.value && !input.value)) {
    return { problem: "Complete the date and time, or empty them." };
  }
  return { value: (input.valueAsNumber + (time.value ? time.valueAsNumber : 0)) / 86400000 };
}

const READERS = {
  number: readNumber,
  date: readDate,
  boolean: (question, input) => ({ value: input.value ? Number(input.value) : NaN }),
  category: (question, input) => ({ value: input.value ? question.levels[input.value] ?? "" : null }),
};

function answers() {
  return model.questions.map((question, i) => {
    const input = element(`q${i}`), hint = element(`q${i}-hint`);
    const answer = READERS[question.kind](question, input);
    const usual = question.extent ? `${question.extent.join(" to ")} in the data` : question.kind === "date" ? "The time may stay empty." : "";
    hint.textContent = answer.problem || answer.doubt || usual;
    hint.className = answer.problem || answer.doubt ? "doubt" : "";
    input.setAttribute("aria-invalid", Boolean(answer.problem));
    return { ...question, ...answer };
  });
}

function listed(found) {
  const labels = found.slice(0, 3).map((answer) => answer.label).join(", ");
  return found.length > 3 ? `${labels} and ${found.length - 3} more` : labels;
}

// There is no result for a form that is half filled in, unless its user says that it is complete.
function update() {
  const all = answers();
  const wrong = all.filter((answer) => answer.problem);
  const empty = all.filter((answer) => isMissing(answer.value));
  const doubted = all.filter((answer) => answer.doubt && !isMissing(answer.value));
  const ready = !wrong.length && (!empty.length || element("unknown").checked);
  const values = ready ? assess(all.map((answer) => [answer.name, answer.value])) : new Map();
  const remarks = ready
    ? [
        values.get("referred") && `The model's guess is ${values.get("prediction")}.`,
        empty.length && `Counted as missing: ${listed(empty)}.`,
        doubted.length && `Outside the range of the data: ${listed(doubted)}.`,
      ]
    : [wrong.length ? `Correct ${listed(wrong)}.` : `Still to enter: ${listed(empty)}.`];
  element("remark").textContent = remarks.filter(Boolean).join(" ");
  show(values);
  return values;
}

function show(values) {
  const [referred, points, band] = ["referred", "points", "risk_band"].map((name) => values.get(name));
  element("result").className = referred ? "referred" : values.size ? "decided" : "";
  element("decision").textContent = referred ? "Leave to a person" : values.get("prediction") ?? "";
  element("total").textContent = points === undefined ? "" : `${points} point${points === 1 ? "" : "s"}`;
  element("risk").textContent = model.risks[band] ?? "";
  const part = model.parts[(values.get("leaf") ?? values.get("rule")) - 1];
  element("part").hidden = !part;
  element("part").textContent = part;
  const table = element("working");
  for (const row of table?.rows ?? []) {
    const value = values.get(row.dataset.name) ?? 0;
    table.hidden = !values.size;
    row.className = value ? "" : "idle";
    row.cells[1].textContent = Number.isInteger(value) ? value : Number(value.toPrecision(7));
  }
  const bands = document.querySelector(".with-risks table")?.tBodies[0].rows ?? [];
  [...bands].forEach((row, i) => row.classList.toggle("marked", i === band));
}

element("form").addEventListener("input", update);
element("form").addEventListener("focusout", update);
element("form").addEventListener("submit", (event) => event.preventDefault());
element("form").addEventListener("reset", () => setTimeout(update));
window.addEventListener("pageshow", update);
update();
