// Draws the buying game and the policy stepper, from the states that playable.py computed.
const percent = (share) => `${Math.round(100 * share)}%`;
const svg = (width, height, description, parts) =>
  `<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${description}">${parts.flat(2).join("")}</svg>`;
const words = (x, y, text, anchor = "middle") => `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;
const swatch = (colour, text) => `<span style="border-left: 1em solid ${colour}; padding: 0 .8em 0 .3em">${text}</span>`;

players.game = ({ budget, prices, values, labels, places, outcomes, treeCaption, rival, rivalCells }, bar, view) => {
  const tests = Object.keys(prices);
  const [yourColour, rivalColour] = ["#0072B2", "#D55E00"];
  let counts, curve;

  const chart = () => {
    const lowest = Math.min(0.5, ...[...curve, ...rival].map(([, accuracy]) => accuracy));
    const x = (spent) => 42 + (250 * spent) / budget;
    const y = (accuracy) => 12 + (140 * (1 - accuracy)) / (1 - lowest);
    const line = (points, colour, dashes) =>
      `<path d="M${x(0)} ${y(points[0][1])} ${points.map(([s, a]) => `H${x(s)} V${y(a)}`).join(" ")}"
        fill="none" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}"/>`;
    return svg(300, 190, "Your accuracy and the algorithm's, against the money spent", [
      [0.5, 0.6, 0.7, 0.8, 0.9, 1].map((a) => [`<path class="rule" d="M42 ${y(a)} H292"/>`, words(37, y(a) + 4, percent(a), "end")]),
      [0, 1, 2, 3].map((third) => words(x((third * budget) / 3), 168, (third * budget) / 3)),
      words(167, 185, "Dollars spent"),
      line(rival, rivalColour, "5 3"),
      line(curve, yourColour, "none"),
      curve.map(([s, a]) => `<circle cx="${x(s)}" cy="${y(a)}" r="3" fill="${yourColour}"/>`),
    ]);
  };

  const cell = (row, column, spent) => {
    const [place, test] = [places[row][column], tests[column]];
    if (place < counts[column]) return `<td class="${place < 0 ? "given" : "bought"}">${values[row][column]}</td>`;
    if (place > counts[column] || spent + prices[test] > budget) return `<td class="blank">?</td>`;
    return `<td><button value="${column}" aria-label="Buy ${test} in row ${row}">$${prices[test]}</button></td>`;
  };

  const show = () => {
    const spent = counts.reduce((sum, count, column) => sum + count * prices[tests[column]], 0);
    const [accuracy, tree] = outcomes[counts.join()];
    curve.push([spent, accuracy]);
    const rivalSoFar = rival.filter(([paid]) => paid <= spent);
    const rivalBought = tests
      .map((test) => [test, rivalCells.slice(0, rivalSoFar.length - 1).filter(([, name]) => name === test).length])
      .filter(([, count]) => count)
      .map(([test, count]) => `${count} of ${test}`);
    const rows = labels.map((label, row) => `<tr><th>${row}</th>${tests.map((_, column) => cell(row, column, spent)).join("")}<td>${label}</td></tr>`).join("");
    view.innerHTML = `
      <p class="standing">${rows.includes("<button") ? `$${budget - spent} left.` : "Game over."}
        Your accuracy is ${percent(accuracy)}; for this money the algorithm's is ${percent(rivalSoFar.at(-1)[1])}.</p>
      <div class="halves">
        <table class="sheet"><tr>${["row", ...tests, "class"].map((name) => `<th>${name}</th>`).join("")}</tr>${rows}</table>
        <div>
          <p class="legend">Accuracy on new patients<br>${swatch(yourColour, "You")}${swatch(rivalColour, "Expected Utility")}</p>${chart()}
          <p>${rivalBought.length ? `For this money the algorithm bought ${rivalBought.join(", ")}.` : ""}</p>
          <p>Your tree:</p><pre>${tree}</pre><p class="aside">${treeCaption}</p>
        </div>
      </div>`;
  };

  const restart = () => {
    [counts, curve] = [tests.map(() => 0), []];
    show();
  };
  view.onclick = ({ target }) => {
    if (!target.matches("button")) return;
    counts[target.value]++;
    show();
    view.querySelector(`button[value="${target.value}"]`)?.focus({ preventScroll: true });
  };
  make(bar, "button", { textContent: "Start again", onclick: restart });
  make(bar.parentNode, "p", {
    className: "aside",
    textContent: "Grey cells were given, and yours turn yellow. On this page one blank of each test is on sale at a time. In the running notebook all of them are.",
  });
  restart();
};

players.stepper = ({ budget, prices, truth, colours, runs }, bar, view) => {
  const [tests, labels, names] = [prices, colours, runs].map(Object.keys);
  const grid = Array.from({ length: 101 }, (_, n) => n / 100);

  const beliefs = (test, counts) => {
    const densities = counts.map(([no, yes]) => {
      const heights = grid.map((p) => p ** (yes - 1) * (1 - p) ** (no - 1));
      const mean = heights.reduce((a, b) => a + b) / heights.length;
      return heights.map((height) => height / mean);
    });
    const top = Math.max(3, ...densities.flat());
    const x = (p) => 8 + 134 * p;
    return svg(150, 112, `The belief about ${test} in each class`, [
      words(75, 12, `${test} ($${prices[test]})`),
      labels.map((label, n) => [
        `<polygon points="8,80 ${grid.map((p, i) => `${x(p)},${80 - (60 * densities[n][i]) / top}`).join(" ")} 142,80" fill="${colours[label]}" opacity=".45"/>`,
        `<path d="M${x(truth[test][label])} 20 V80" stroke="${colours[label]}" stroke-width="1.5" stroke-dasharray="2 3"/>`,
      ]),
      [0, 0.5, 1].map((p) => words(x(p), 93, p)),
      words(75, 107, "P(yes | class)"),
    ]);
  };

  const spending = (history) => {
    const x = (spent) => 44 + (246 * spent) / budget;
    let spent = 0;
    return svg(300, 108, "The purchases so far, with a lane for each test", [
      tests.map((test, lane) => [words(39, 13 + 18 * lane, test, "end"), `<path class="rule" d="M44 ${9 + 18 * lane} H290"/>`]),
      history.map(([test, label]) => {
        const from = x(spent);
        spent += prices[test];
        return `<rect x="${from}" y="${2 + 18 * tests.indexOf(test)}" width="${x(spent) - from - 0.7}" height="14" fill="${colours[label]}"/>`;
      }),
      [0, 1, 2, 3, 4].map((quarter) => words(x((quarter * budget) / 4), 88, (quarter * budget) / 4)),
      words(167, 103, "Dollars spent"),
    ]);
  };

  const menu = control(bar, { label: "policy", menu: true, options: names, start: names.indexOf("RSFL") });
  const slider = control(bar, { label: "purchases", options: Array(budget + 1), start: 12 });
  const moveTo = (purchases) => {
    const { history, steps } = runs[names[menu.value]];
    slider.max = history.length;
    slider.value = purchases;
    slider.nextSibling.textContent = slider.value;
    more.disabled = slider.value === slider.max;
    const step = steps[slider.value];
    view.innerHTML = `${step.news}
      <p class="legend">${labels.map((label) => swatch(colours[label], `${label} patients`)).join("")}</p>
      <div class="quarters">${tests.map((test) => beliefs(test, step.beliefs[test])).join("")}</div>
      ${spending(history.slice(0, slider.value))}${step.next}`;
  };
  const more = make(bar, "button", { textContent: "Buy one more", onclick: () => moveTo(slider.valueAsNumber + 1) });
  make(bar, "button", { textContent: "Reset", onclick: () => moveTo(0) });
  bar.oninput = () => moveTo(slider.value);
  bar.oninput();
};
