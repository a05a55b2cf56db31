// Draws a game on the canvas.

import { Camera } from "./camera.js";

const TEAMS = ["#e22c26", "#1860f0"];
const [INK, SELECTION] = ["#15171c", "#ffc53d"];
// In CSS pixels.
const [LEAST_RADIUS, CLICK_REACH] = [2.5, 12];
// What is shown around the armies, in soldiers' radii.
const BORDER = 10;
// The numbers for each in the arrays that a game gives.
const [SOLDIER, SHOT] = [4, 7];

function* rows(numbers, length) {
  for (let start = 0; start < numbers.length; start += length) {
    yield numbers.subarray(start, start + length);
  }
}

export class Field {
  constructor(canvas) {
    this.context = canvas.getContext("2d");
    this.camera = new Camera(canvas, ({ x, y }) => {
      this.game?.select(x, y, this.radius + CLICK_REACH / this.camera.zoom);
    });
  }

  show(game) {
    const pixels = new ImageData(new Uint8ClampedArray(game.floor_pixels()), game.floor_width());
    this.floor = new OffscreenCanvas(pixels.width, pixels.height);
    this.floor.getContext("2d").putImageData(pixels, 0, 0);
    this.game = game;
    this.fit();
  }

  fit() {
    const border = BORDER * this.game.soldier_radius();
    const { width, height } = this.floor;
    const box = { left: width, top: height, right: 0, bottom: 0 };
    for (const [x, y] of rows(this.game.soldiers(), SOLDIER)) {
      box.left = Math.max(0, Math.min(box.left, x - border));
      box.top = Math.max(0, Math.min(box.top, y - border));
      box.right = Math.min(width, Math.max(box.right, x + border));
      box.bottom = Math.min(height, Math.max(box.bottom, y + border));
    }
    this.camera.fit(box);
  }

  get radius() {
    return Math.max(this.game.soldier_radius(), LEAST_RADIUS / this.camera.zoom);
  }

  // Returns how many soldiers there are.
  draw() {
    const { context, camera, game } = this;
    const { canvas } = context;
    // Setting the size also clears the canvas.
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    camera.apply(context);
    context.imageSmoothingEnabled = camera.zoom < 1;
    context.drawImage(this.floor, 0, 0);
    const soldiers = game.soldiers();
    this.drawShots(game.shots());
    this.drawSoldiers(soldiers);
    this.drawSelection(game.selected_places());
    return soldiers.length / SOLDIER;
  }

  drawShots(shots) {
    const { context, radius } = this;
    context.lineWidth = radius / 4;
    for (const [fromX, fromY, x, y, team, age, isFatal] of rows(shots, SHOT)) {
      context.strokeStyle = TEAMS[team];
      context.globalAlpha = 0.7 * (1 - age);
      this.line(fromX + (x - fromX) * age, fromY + (y - fromY) * age, x, y);
      if (isFatal) this.circle(x, y, radius * (1.5 + 3 * age)).stroke();
    }
    context.globalAlpha = 1;
  }

  // A wound is a white centre, which grows.
  drawSoldiers(soldiers) {
    const { context, radius } = this;
    for (const [x, y, team, health] of rows(soldiers, SOLDIER)) {
      context.fillStyle = TEAMS[team];
      this.circle(x, y, radius).fill();
      context.fillStyle = "white";
      if (health < 1) this.circle(x, y, radius * 0.7 * (1 - health)).fill();
    }
  }

  drawSelection([x, y, targetX, targetY]) {
    if (x === undefined) return;
    const { context, camera } = this;
    for (const [colour, width] of [[INK, 5], [SELECTION, 2.5]]) {
      context.strokeStyle = colour;
      context.lineWidth = width / camera.zoom;
      this.circle(x, y, this.radius + 6 / camera.zoom).stroke();
    }
    if (targetX === undefined) return;
    context.strokeStyle = INK;
    context.lineWidth = 1.5 / camera.zoom;
    context.setLineDash([4 / camera.zoom]);
    this.line(x, y, targetX, targetY);
  }

  circle(x, y, radius) {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    return this.context;
  }

  line(fromX, fromY, x, y) {
    this.context.beginPath();
    this.context.moveTo(fromX, fromY);
    this.context.lineTo(x, y);
    this.context.stroke();
  }
}
