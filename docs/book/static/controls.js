// Puts a working widget in place of a cell's still. A script that controls.py wrote calls play().
const make = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const players = {};

function play(states) {
  const widget = make(document.body, "div", { className: "live" });
  document.currentScript.closest(".cell_output").replaceChildren(widget);
  const bar = make(widget, "div", { className: "live-controls" });
  const view = make(widget, "div", { className: "live-view", ariaLive: "polite" });
  players[states.kind](states, bar, view);
}

// A menu or a slider whose value is a place among `options`.
function control(bar, { label, menu, options, start }) {
  const row = make(bar, "label", { textContent: label });
  const input = menu ? make(row, "select") : make(row, "input", { type: "range", max: options.length - 1 });
  if (menu) options.forEach((textContent, value) => make(input, "option", { textContent, value }));
  else make(row, "output");
  // After Back, a browser would otherwise put the control where it was left, and tell no one.
  return Object.assign(input, { autocomplete: "off", value: start });
}

// The pictures load before the swap, so that the page doesn't jump under a finger.
async function swap(view, markup) {
  const next = (view.latest = Object.assign(document.createElement("div"), { innerHTML: markup }));
  await Promise.allSettled([...next.querySelectorAll("img")].map((picture) => picture.decode()));
  if (next === view.latest) view.replaceChildren(next);
}

players.buttons = ({ moves, views }, bar, view) => {
  const show = (key) => {
    const hadFocus = bar.contains(document.activeElement);
    bar.replaceChildren();
    for (const [textContent, target] of moves[key]) make(bar, "button", { textContent, onclick: () => show(target) });
    if (hadFocus) bar.firstChild.focus();
    swap(view, views[key]);
  };
  show(0);
};

players.controls = ({ controls, views, fixed }, bar, view) => {
  const inputs = controls.map((described) => control(bar, described));
  bar.oninput = () => {
    inputs.forEach((input, n) => {
      if (input.nextSibling) input.nextSibling.textContent = input.ariaValueText = controls[n].options[input.value];
    });
    swap(view, views[inputs.map((input) => input.value).join()]);
  };
  bar.oninput();
  if (fixed.length) make(bar.parentNode, "p", { className: "aside", textContent: `Held fixed here: ${fixed.join(", ")}.` });
};
