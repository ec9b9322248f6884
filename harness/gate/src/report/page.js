// Shows the tests that have every word of the filter and one of the chosen results.
// The filter is kept in the address, so that a view can be shared.
const filter = document.getElementById("filter");
const buttons = [...document.querySelectorAll("nav button")];
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
const texts = new Map();

function matches(test, words, codes) {
  if (!texts.has(test)) texts.set(test, test.textContent.toLowerCase());
  const hasCode = codes.length === 0 || codes.includes(test.querySelector("b").textContent);
  return hasCode && words.every((word) => texts.get(test).includes(word));
}

function update() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const codes = buttons.filter(isPressed).map((button) => button.value);
  const isFiltered = words.length + codes.length > 0;
  let total = 0;
  for (const section of document.querySelectorAll("main > section")) {
    const tests = section.querySelectorAll(".test");
    let shown = 0;
    for (const test of tests) {
      test.hidden = !matches(test, words, codes);
      shown += test.hidden ? 0 : 1;
    }
    section.hidden = isFiltered && shown === 0;
    const count = section.querySelector("h2 small");
    if (count) count.textContent = isFiltered ? `${shown} of ${tests.length}` : tests.length;
    total += shown;
  }
  document.getElementById("overview")?.toggleAttribute("hidden", isFiltered);
  document.getElementById("others")?.toggleAttribute("open", isFiltered);
  document.getElementById("nothing").hidden = !isFiltered || total > 0;
}

filter.addEventListener("input", () => {
  update();
  history.replaceState(null, "", "#" + new URLSearchParams({ filter: filter.value }));
});
for (const button of buttons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", !isPressed(button));
    update();
  });
}
function follow() {
  filter.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  update();
}
addEventListener("hashchange", () => {
  follow();
  // The link that was followed is hidden now, and must not take the keyboard with it.
  filter.focus();
  scrollTo(0, 0);
});
if (location.hash) follow();
