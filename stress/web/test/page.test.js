// Uses every control of the page. `.ci/browser` runs it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { FRAME, address, visit } from "./visitor.js";

const [RED, BLUE, WATER] = [[226, 44, 38], [24, 96, 240], [112, 178, 176]];
const SELECTION = [255, 197, 61];
const grid = (rows) =>
  `type octile\nheight ${rows.length}\nwidth ${rows[0].length}\nmap\n${rows.join("\n")}\n`;
const POND = grid(["@@@@@@@@", "@......@", "@..WW..@", "@......@", "@@@@@@@@"]);

function assertNear(found, wanted, slack) {
  assert.ok(Math.abs(found - wanted) <= slack, `${found} is not within ${slack} of ${wanted}`);
}

visit("it runs on the browser's own frames", async ({ page }) => {
  await page.waitForFunction(() => Number(document.getElementById("tick").textContent) >= 10);
  assert.match(await page.locator("#cost").textContent(), /^\d+\.\d ms$/);
}, { isRealTime: true });

visit("it ticks at 20 Hz, or as the speed says", async (visitor) => {
  await visitor.skip(2);
  assertNear(await visitor.tick(), 40, 1);
  await visitor.choose("Speed", "0.1");
  await visitor.skip(2);
  assertNear(await visitor.tick(), 44, 1);
  await visitor.choose("Speed", "3");
  await visitor.wait(500);
  assertNear(await visitor.tick(), 75, 2);
});

visit("soldiers move between ticks", async (visitor) => {
  await visitor.choose("Soldiers", "20");
  assert.equal(await visitor.read("count"), "20");
  await visitor.skip(0.5);
  const places = new Set();
  const first = await visitor.tick();
  for (let frame = 0; frame < 9; frame++) {
    await visitor.wait(FRAME);
    places.add(`${(await visitor.find(RED)).mean}`);
  }
  assert.ok((await visitor.tick()) - first <= 3);
  assert.equal(places.size, 9);
});

visit("pause, step and their keys", async (visitor) => {
  await visitor.skip(0.5);
  await visitor.act((page) => page.keyboard.press("Space"));
  const [paused, picture] = [await visitor.state(), await visitor.find(BLUE)];
  await visitor.skip(1);
  assert.deepEqual([await visitor.state(), await visitor.find(BLUE)], [paused, picture]);
  await visitor.press("Step");
  assert.equal(await visitor.tick(), paused.tick + 1);
  await visitor.act((page) => page.keyboard.press("ArrowLeft"));
  assert.deepEqual(await visitor.state(), paused);
  for (const ticks of [1, 2]) {
    await visitor.act((page) => page.keyboard.press("ArrowRight"));
    assert.equal(await visitor.tick(), paused.tick + ticks);
  }
  await visitor.press("Play");
  await visitor.skip(1);
  assertNear(await visitor.tick(), paused.tick + 22, 1);
});

visit("a rewound fight plays out the same again", async (visitor) => {
  await visitor.choose("Soldiers", "20");
  await visitor.skip(16);
  await visitor.press("Pause");
  const [end, picture] = [await visitor.state(), await visitor.find(RED)];
  assert.equal(await visitor.read("oldest"), `${end.tick - 300}`);

  await visitor.rewind(end.tick - 300);
  assert.equal(await visitor.tick(), end.tick - 300);
  assert.notEqual((await visitor.state()).hash, end.hash);
  assert.notDeepEqual(await visitor.find(RED), picture);
  await visitor.rewind(end.tick);
  assert.deepEqual([await visitor.state(), await visitor.find(RED)], [end, picture]);

  await visitor.rewind(end.tick - 60);
  await visitor.press("Play");
  await visitor.skip(1);
  assertNear(Number(await visitor.read("newest")), end.tick - 40, 1);
  await visitor.skip(3);
  await visitor.rewind(end.tick);
  assert.deepEqual(await visitor.state(), end);
});

visit("a click inspects a soldier until it dies", async (visitor) => {
  await visitor.choose("Soldiers", "20");
  await visitor.press("Pause");
  for (const [colour, team] of [[BLUE, "1"], [RED, "0"]]) {
    const { deepest } = await visitor.find(colour);
    await visitor.act((page) => page.mouse.click(...deepest));
    const { Layer, Health, Position } = await visitor.components();
    assert.deepEqual([Layer, Health], [team, "100"]);
    assert.match(Position, /^[\d.]+, [\d.]+, 0$/);
    assert.ok((await visitor.find(SELECTION)).count > 0);
  }
  const [alive, then] = [await visitor.components(), await visitor.tick()];

  await visitor.press("Play");
  await visitor.skip(14);
  assert.deepEqual(await visitor.components(), {});
  assert.match(await visitor.read("hint"), /not alive/);
  await visitor.rewind(then);
  assert.deepEqual(await visitor.components(), alive);
  await visitor.act((page) => page.locator("canvas").click({ position: { x: 2, y: 2 } }));
  assert.deepEqual([await visitor.components(), await visitor.read("hint")], [{}, "Click a soldier."]);
});

visit("pan, zoom and fit", async (visitor) => {
  await visitor.choose("Soldiers", "20");
  await visitor.give("Open map", "pond.map", POND);
  await visitor.press("Pause");
  const fitted = await visitor.find(WATER);
  await visitor.act(async ({ mouse }) => {
    await mouse.move(400, 300);
    await mouse.down();
    await mouse.move(450, 330, { steps: 3 });
    await mouse.up();
  });
  const { mean } = await visitor.find(WATER);
  [50, 30].forEach((shift, axis) => assertNear(mean[axis], fitted.mean[axis] + shift, 1));
  assert.equal(await visitor.read("selected"), "");
  await visitor.act(async (page) => {
    await page.evaluate(() => {
      window.wheeled = new Promise((done) => addEventListener("wheel", () => done()));
    });
    await page.mouse.wheel(0, 350);
    await page.evaluate(() => window.wheeled);
  });
  assertNear((await visitor.find(WATER)).count / fitted.count, 0.25, 0.05);
  await visitor.press("Fit");
  assert.deepEqual(await visitor.find(WATER), fitted);
});

async function saveAndLoad(visitor) {
  await visitor.skip(1);
  await visitor.press("Pause");
  const later = await visitor.state();
  await visitor.rewind(later.tick - 2);
  const [saved, file] = [await visitor.state(), await visitor.save()];

  await visitor.press("New map");
  assert.equal(await visitor.read("title"), "made-up map 2");
  await visitor.give("Load", "fight.save", file);
  assert.deepEqual(await visitor.state(), saved);
  await visitor.press("Step");
  await visitor.press("Step");
  assert.deepEqual(await visitor.state(), later);
  for (const team of [RED, BLUE]) assert.ok((await visitor.find(team)).count > 100);
}

visit("a save goes on with the same bits", saveAndLoad);

visit("a Quake level opens, and is saved with its fight", async (visitor) => {
  await visitor.choose("Soldiers", "20");
  await visitor.give("Open map", "yard.BSP", await readFile(new URL("yard.bsp", import.meta.url)));
  assert.equal(await visitor.read("title"), "yard.BSP");
  await saveAndLoad(visitor);
});

visit("a bad file is explained, and loses nothing", async (visitor) => {
  await visitor.skip(0.5);
  await visitor.press("Pause");
  const [before, file] = [await visitor.state(), await visitor.save()];
  const damaged = Buffer.from(file).fill(7, 500, 600);
  for (const [button, name, content, cause] of [
    ["Open map", "empty.map", "", "line 1: expected `type octile`"],
    ["Open map", "short.map", POND.slice(0, -9), "the file ends after 4 of the 5 rows"],
    ["Open map", "solid.map", grid(["@@"]), "no row has any open ground"],
    ["Open map", "text.bsp", POND.repeat(3), "this is not a Quake map"],
    ["Open map", "vast.map", grid(Array(2049).fill(".".repeat(2048))), "this page takes 4194304"],
    ["Load", "pond.map", POND, "this is not a nextthink save"],
    ["Load", "half.save", file.subarray(0, file.length / 2), "cut short"],
    ["Load", "damaged.save", damaged, "corrupt"],
  ]) {
    await visitor.give(button, name, content);
    const notice = await visitor.page.locator("#notice.error").innerText();
    assert.ok(notice.includes(name) && notice.includes(cause), notice);
    assert.deepEqual(await visitor.save(), file);
    await visitor.press("Dismiss");
    assert.ok(await visitor.page.locator("#notice").isHidden());
  }
  await visitor.rewind(1);
  await visitor.rewind(before.tick);
  assert.deepEqual(await visitor.state(), before);
});

visit("text from files stays text", async (visitor) => {
  await visitor.give("Open map", "<i>pond.map", POND);
  await visitor.give("Open map", "<i>bad.map", "<i>octile</i>");
  assert.equal(await visitor.read("title"), "<i>pond.map");
  assert.match(await visitor.read("notice-text"), /<i>bad\.map.*<i>octile<\/i>/);
  assert.equal(await visitor.page.locator("i").count(), 0);
});

test("the server has the page's files and no others", async () => {
  const module = await fetch(`${address}skirmish_bg.wasm?fresh`);
  assert.equal(module.headers.get("content-type"), "application/wasm");
  assert.ok(WebAssembly.validate(await module.arrayBuffer()));
  assert.equal((await fetch(`${address}Cargo.toml`)).status, 404);
});
