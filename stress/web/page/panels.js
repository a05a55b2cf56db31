// The text around the canvas. It is only ever set as text, since some of it comes from files.

export const element = (id) => document.getElementById(id);

// Leaves equal text alone, so that it can be selected and copied.
export function setText(id, text) {
  if (element(id).textContent !== String(text)) element(id).textContent = text;
}

export function notify(text, { isError = false } = {}) {
  setText("notice-text", text);
  element("notice").hidden = text === "";
  element("notice").classList.toggle("error", isError);
}

let hashed = {};

export function showTime(game) {
  const [oldest, shown, newest] = game.ticks();
  Object.assign(element("rewind"), { min: oldest, max: newest, value: shown });
  setText("oldest", oldest);
  setText("newest", newest);
  setText("tick", shown);
  setText("pause", game.is_paused() ? "Play" : "Pause");
  // Hashing reads the whole world, so it is not for every frame.
  if (game.is_paused() && (hashed.game !== game || hashed.tick !== shown)) {
    hashed = { game, tick: shown, hash: game.state_hash() };
  }
  setText("hash", game.is_paused() ? hashed.hash : "pause to see it");
}

let shownJson;

export function showSelection(game) {
  const [name, json] = [game.selected_name(), game.selected_json()];
  setText("selected", name ?? "");
  setText("hint", name ? "It is not alive at this tick." : "Click a soldier.");
  element("hint").hidden = json !== undefined;
  if (json === shownJson) return;
  shownJson = json;
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const rows = Object.entries(JSON.parse(json ?? "{}")).map(([name, value]) => [
    cell("dt", name.replace("nextthink::", "")),
    cell("dd", brief(value)),
  ]);
  element("components").replaceChildren(...rows.flat());
}

function brief(value) {
  if (typeof value === "number") return Number.isInteger(value) ? `${value}` : value.toFixed(2);
  if (value === null) return "none";
  if (Array.isArray(value)) return value.map(brief).join(", ");
  if (typeof value !== "object") return `${value}`;
  return Object.entries(value).map(([name, field]) => `${name}: ${brief(field)}`).join(", ");
}
