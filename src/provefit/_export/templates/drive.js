// Enters each row in the calculator's form, and gives back what the calculator made of it.
(rows) => rows.map((row) => {
  model.questions.forEach((question, i) => {
    const cell = row[i], input = element(`q${i}`);
    element(`q${i}-unknown`).checked = cell === null;
    element(`q${i}-sure`).checked = true;
    if (question.kind === "date") {
      [input.value, element(`q${i}-time`).value] = (cell ?? "T").split("T");
    } else if (cell === null) {
      input.value = "";
    } else if (typeof cell === "string") {
      input.value = question.levels.includes(cell) ? question.levels.indexOf(cell) : "other";
    } else {
      input.value = String(Number(cell)).replace(/\.\d{3}$/, "$&0");
    }
  });
  const values = update(), names = ["prediction", "referred", "risk_band", "score", "reason_1", "reason_2", "reason_3"];
  return Object.fromEntries(names.map((name) => [name, values.get(name)]));
})
