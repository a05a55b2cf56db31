// The frame loop, and what the controls do.

import { Field } from "./field.js";
import { element, notify, setText, showSelection, showTime } from "./panels.js";
import loadModule, { Game } from "./skirmish.js";

// A larger file could use up the module's memory.
const MOST_MEGABYTES = 64;

const field = new Field(element("field"));
const soldiers = () => Number(element("soldiers").value);
let game;
let seed = 1;
// The name and bytes of the map file in use, if any.
let map = null;
let lastFrame;
let tickCost;

function frame(now) {
  try {
    const start = performance.now();
    const ticks = game.advance(Math.max(0, now - (lastFrame ?? now)));
    lastFrame = now;
    if (ticks > 0) showCost((performance.now() - start) / ticks);
    setText("count", field.draw());
    showTime(game);
    showSelection(game);
    requestAnimationFrame(frame);
  } catch (error) {
    notify(`The simulation stopped: ${error.message}. Reload the page.`, { isError: true });
  }
}

function showCost(milliseconds) {
  tickCost = 0.95 * (tickCost ?? milliseconds) + 0.05 * milliseconds;
  setText("cost", `${tickCost.toFixed(1)} ms`);
}

function play(next, title) {
  next.set_speed(Number(element("speed").value));
  field.show(next);
  game?.free();
  game = next;
  lastFrame = tickCost = undefined;
  setText("title", title);
  notify("");
}

function start(onMap) {
  if (onMap) play(Game.on_map(onMap.name, onMap.bytes, soldiers(), seed), onMap.name);
  else play(Game.on_made_up_map(soldiers(), seed), `made-up map ${seed}`);
  map = onMap;
}

function resume({ name, bytes }) {
  play(Game.from_save(bytes), name);
  game.set_paused(true);
}

function save() {
  const url = URL.createObjectURL(new Blob([game.save()]));
  const download = `skirmish-${game.ticks()[1]}.save`;
  Object.assign(document.createElement("a"), { href: url, download }).click();
  // The download may start well after the click.
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

async function attempt(what, action) {
  try {
    await action();
  } catch (error) {
    notify(`Cannot ${what}: ${error.message}`, { isError: true });
  }
}

function onFile(button, input, verb, use) {
  button.onclick = () => input.click();
  input.onchange = () => {
    const [file] = input.files;
    if (!file) return;
    // Or choosing the same file again would do nothing.
    input.value = "";
    attempt(`${verb} ${file.name}`, async () => {
      if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MOST_MEGABYTES} MB`);
      notify(`Reading ${file.name}…`);
      use({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    });
  };
}

function onKey(event) {
  const togglesPause = event.key === " " && !event.target.matches("button, select");
  const takesArrows = !event.target.matches("input, select") && !event.altKey && !event.metaKey;
  const [, shown, newest] = game.ticks();
  if (togglesPause) element("pause").click();
  else if (takesArrows && event.key === "ArrowLeft") game.rewind(shown - 1);
  else if (takesArrows && event.key === "ArrowRight" && shown < newest) game.rewind(shown + 1);
  else if (takesArrows && event.key === "ArrowRight") game.step();
  else return;
  event.preventDefault();
}

function connectControls() {
  element("soldiers").onchange = () => attempt("start", () => start(map));
  element("new").onclick = () => {
    seed += 1;
    attempt("start", () => start(null));
  };
  onFile(element("open"), element("map-file"), "open", start);
  onFile(element("load"), element("save-file"), "load", resume);
  element("save").onclick = () => attempt("save", save);
  element("pause").onclick = () => game.set_paused(!game.is_paused());
  element("step").onclick = () => game.step();
  // The slider's ends move while ticks run.
  element("rewind").onpointerdown = () => game.set_paused(true);
  element("rewind").oninput = ({ target }) => game.rewind(target.valueAsNumber);
  element("speed").onchange = ({ target }) => game.set_speed(Number(target.value));
  element("fit").onclick = () => field.fit();
  element("dismiss").onclick = () => notify("");
  document.onkeydown = onKey;
  for (const bar of document.querySelectorAll("[inert]")) bar.inert = false;
}

attempt("start", async () => {
  await loadModule({ module_or_path: "skirmish_bg.wasm" });
  start(null);
  connectControls();
  requestAnimationFrame(frame);
});
