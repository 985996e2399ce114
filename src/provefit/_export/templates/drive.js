// Enters each row in the calculator's form, and gives back what the calculator made of it.
(rows) => {
  element("unknown").checked = true;
  return rows.map((row) => {
    model.questions.forEach((question, i) => {
      const cell = row[i], input = element(`q${i}`);
      if (question.kind === "date") {
        [input.value, element(`q${i}-time`).value] = (cell ?? "T").split("T");
      } else if (question.kind === "category" && cell !== null) {
        input.value = question.levels.includes(cell) ? question.levels.indexOf(cell) : "other";
      } else {
        input.value = cell === null ? "" : Number(cell);
      }
    });
    const values = update();
    return Object.fromEntries(["prediction", "referred", "risk_band"].map((name) => [name, values.get(name)]));
  });
}
