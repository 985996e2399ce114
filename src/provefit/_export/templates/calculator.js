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

// Each reader gives a value or a problem.
function readNumber(question, input) {
  const text = input.value.normalize("NFKC").trim().replace("\u2212", "-");
  if (!text) return { value: NaN };
  const marked = text.match(/^([-+]?[1-9]\d{0,2})([.,])(\d{3})$/);
  if (marked && (marked[2] === "," || question.thousands)) {
    return { problem: `Write ${marked[1]}${marked[3]}, or ${marked[1]}.${marked[3]}0 for a fraction.` };
  }
  const value = Number(text.replace(",", "."));
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) || !(Math.abs(value) <= 1e150)) {
    return { problem: "Write a plain number, such as 1200.5." };
  }
  return question.missing.includes(value) ? { problem: 'This code means missing. Tick "not known".' } : { value };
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
  scale: (question, input) => ({ value: input.value ? question.numbers[input.value] : NaN }),
  category: (question, input) => ({ value: input.value ? question.levels[input.value] ?? "" : null }),
};

function answers() {
  return model.questions.map((question, i) => {
    const [input, hint, unknown, sure] = ["", "-hint", "-unknown", "-sure"].map((end) => element(`q${i}${end}`));
    const answer = READERS[question.kind](question, input);
    const [low, high] = question.plausible ?? [-Infinity, Infinity];
    const unusual = answer.value < low || answer.value > high;
    sure.parentElement.hidden = !unusual;
    hint.textContent = answer.problem || (unusual ? `${question.hint} Correct this, or confirm it.` : question.hint);
    hint.className = answer.problem || unusual ? "doubt" : "";
    input.setAttribute("aria-invalid", Boolean(answer.problem));
    return { ...question, ...answer, unusual, unknown: unknown.checked, sure: sure.checked };
  });
}

// A tick belongs to one field, and to what that field held when it was set.
function untick({ target }) {
  const [, id, end] = target.id.match(/^(q\d+)(.*)$/) ?? [];
  if (end === "-unknown" && target.checked) {
    for (const field of [element(id), element(`${id}-time`)]) if (field) field.value = "";
  } else if (end === "" || end === "-time") {
    element(`${id}-unknown`).checked = element(`${id}-sure`).checked = false;
  }
}

function listed(found) {
  const labels = found.slice(0, 3).map((answer) => answer.label).join(", ");
  return found.length > 3 ? `${labels} and ${found.length - 3} more` : labels;
}

// What keeps these answers from a decision, if anything.
function obstacle(all) {
  const reasons = [
    [(x) => x.problem, (names) => `Correct ${names}.`],
    [(x) => x.unusual && !x.sure, (names) => `Correct or confirm ${names}.`],
    [(x) => isMissing(x.value) && !x.unknown, (names) => `Still to enter: ${names}.`],
    [(x) => isMissing(x.value) && x.needed, (names) => `No decision without ${names}: the model never met such a gap.`],
  ];
  const [applies, say] = reasons.find(([test]) => all.some(test)) ?? [];
  return applies ? say(listed(all.filter(applies))) : "";
}

function update() {
  const all = answers(), empty = all.filter((answer) => isMissing(answer.value));
  const unusual = all.filter((answer) => answer.unusual), stop = obstacle(all);
  const values = stop ? new Map() : assess(all.map((answer) => [answer.name, answer.value]));
  const nothing = !stop && all.length > 0 && empty.length === all.length;
  const remarks = [
    values.get("referred") && `The model is not sure enough at this result to meet its target. Its guess is ${values.get("prediction")}.`,
    empty.length && `Counted as missing: ${listed(empty)}.`,
    unusual.length && `Nothing is guaranteed, since the data had no such value of ${listed(unusual)}.`,
  ];
  element("remark").textContent = stop || (nothing ? "No decision: nothing is known." : remarks.filter(Boolean).join(" "));
  show(nothing ? new Map() : values, !unusual.length);
  return values;
}

function decidedBy(values) {
  const sphere = model.radii.findIndex((radius, i) => values.get(`distance_${i + 1}`) <= radius);
  if (values.size && model.radii.length) return sphere < 0 ? "It lies in no sphere." : `Decided by sphere ${sphere + 1}.`;
  return model.parts[(values.get("leaf") ?? values.get("rule")) - 1];
}

function show(values, guaranteed) {
  const [referred, points] = ["referred", "points"].map((name) => values.get(name));
  const band = guaranteed ? values.get("risk_band") : undefined, part = decidedBy(values);
  element("result").className = referred ? "referred" : values.size ? "decided" : "";
  element("outcome").textContent = values.size && !referred ? model.outcome : "";
  element("decision").textContent = referred ? "Leave to a person" : values.get("prediction") ?? "";
  element("total").textContent = points === undefined ? "" : `${points} point${points === 1 ? "" : "s"}`;
  element("risk").textContent = model.risks[band] ?? "";
  for (const id of ["promises", "guarantee"]) element(id).hidden = !guaranteed;
  element("part").hidden = !part;
  element("part").textContent = part;
  const table = element("working");
  for (const row of table?.rows ?? []) {
    const value = values.get(row.dataset.name) ?? 0;
    table.hidden = !values.size;
    row.className = value ? "" : "idle";
    row.cells[1].textContent = Number.isInteger(value) ? value : Number(value.toPrecision(7));
  }
}

element("form").addEventListener("input", untick);
element("form").addEventListener("input", update);
element("form").addEventListener("focusout", update);
element("form").addEventListener("submit", (event) => event.preventDefault());
element("form").addEventListener("reset", () => setTimeout(update));
window.addEventListener("pageshow", update);
update();
