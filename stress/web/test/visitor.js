// The server, the browser, and someone who uses the page. The page's clock moves only when told.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

export const FRAME = 16;

const server = spawn("cargo", ["web", "--debug", "--port", "0"], {
  cwd: new URL("../../..", import.meta.url),
  stdio: ["ignore", "pipe", "inherit"],
});
process.on("exit", () => server.kill());
const lines = createInterface(server.stdout);
const [greeting] = await Promise.race([once(lines, "line"), once(lines, "close")]);
assert.ok(greeting, "the server did not start");
export const [address] = greeting.match(/http:\/\/127\.0\.0\.1:\d+\//);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  server.kill();
  await browser.close();
});

// A test on a newly opened page. Any error that the page logs fails it.
export function visit(name, use, { isRealTime = false } = {}) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
    page.setDefaultTimeout(120_000);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    try {
      if (!isRealTime) await page.clock.pauseAt(0);
      await page.goto(address);
      await page.locator("footer:not([inert]), #notice.error").first().waitFor();
      const visitor = new Visitor(page);
      if (!isRealTime) await visitor.wait(FRAME);
      await use(visitor);
      const folder = process.env.SCREENSHOTS;
      if (folder) await page.screenshot({ path: `${folder}/${name.replace(/\W+/g, "-")}.png` });
    } finally {
      await page.close();
      assert.deepEqual(errors, []);
    }
  });
}

// Each action ends with a frame, which shows its effect.
class Visitor {
  constructor(page) {
    this.page = page;
  }

  wait(milliseconds) {
    return this.page.clock.runFor(milliseconds);
  }

  // A quarter of a second to each frame, which is far quicker to draw.
  async skip(seconds) {
    for (let frame = 0; frame < seconds * 4; frame++) await this.page.clock.fastForward(250);
  }

  async act(action) {
    await action(this.page);
    await this.wait(FRAME);
  }

  press(name) {
    return this.act((page) => page.getByRole("button", { name }).click());
  }

  choose(label, value) {
    return this.act((page) => page.getByLabel(label).selectOption(value));
  }

  rewind(tick) {
    return this.act((page) => page.getByLabel("Rewind").fill(`${tick}`));
  }

  async give(button, name, content) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press(button)]);
    await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
    await this.page.getByText(`Reading ${name}`).waitFor({ state: "detached" });
    await this.wait(FRAME);
  }

  async save() {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press("Save")]);
    return readFile(await download.path());
  }

  read(id) {
    return this.page.locator(`#${id}`).textContent();
  }

  async tick() {
    return Number(await this.read("tick"));
  }

  // Only while paused.
  async state() {
    const hash = await this.read("hash");
    assert.match(hash, /^[0-9a-f]{16}$/);
    return { tick: await this.tick(), hash };
  }

  async components() {
    const cells = await this.page.locator("#components > *").allTextContents();
    return Object.fromEntries(cells.flatMap((cell, at) => (at % 2 ? [] : [[cell, cells[at + 1]]])));
  }

  // How many pixels of the canvas have a colour, their mean place on the page, and the deepest one.
  find(colour) {
    return this.page.locator("canvas").evaluate((canvas, [red, green, blue]) => {
      const { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      const { left, top } = canvas.getBoundingClientRect();
      const has = (at) => data[at * 4] === red && data[at * 4 + 1] === green && data[at * 4 + 2] === blue;
      let [count, sumX, sumY, depth, deepest] = [0, 0, 0, 1, null];
      for (let at = 0; at < width * height; at++) {
        if (!has(at)) continue;
        const [x, y] = [left + (at % width), top + Math.floor(at / width)];
        [count, sumX, sumY] = [count + 1, sumX + x, sumY + y];
        while ([1, -1, width, -width].every((step) => has(at + step * depth))) {
          [depth, deepest] = [depth + 1, [x, y]];
        }
      }
      return { count, mean: [sumX / count, sumY / count], deepest };
    }, colour);
  }
}
