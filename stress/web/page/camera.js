// Which part of the floor plan the canvas shows. Dragging pans, and the wheel zooms.

const MARGIN = 24;
const [LEAST_ZOOM, MOST_ZOOM] = [0.05, 64];
// A press that moves less than this is a click.
const DRAG = 4;

export class Camera {
  // The point of the plan in the middle of the canvas, and CSS pixels to a pixel of the plan.
  x = 0;
  y = 0;
  zoom = 1;

  constructor(canvas, onClick) {
    this.canvas = canvas;
    let press = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      press = { event, point: this.pointAt(event), isDrag: false };
    };
    canvas.onpointermove = (event) => {
      if (!press) return;
      press.isDrag ||= Math.hypot(event.x - press.event.x, event.y - press.event.y) > DRAG;
      if (press.isDrag) this.pin(press.point, event);
    };
    canvas.onpointerup = () => {
      if (press && !press.isDrag) onClick(press.point);
      press = null;
    };
    canvas.onpointercancel = () => (press = null);
    canvas.onwheel = (event) => {
      event.preventDefault();
      const point = this.pointAt(event);
      this.setZoom(this.zoom * Math.exp(-event.deltaY / 500));
      this.pin(point, event);
    };
  }

  fit({ left, top, right, bottom }) {
    const { clientWidth, clientHeight } = this.canvas;
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    this.setZoom(
      Math.min((clientWidth - MARGIN) / (right - left), (clientHeight - MARGIN) / (bottom - top)),
    );
  }

  // Makes the context draw in pixels of the plan.
  apply(context) {
    const scale = this.zoom * devicePixelRatio;
    const { width, height } = this.canvas;
    context.setTransform(scale, 0, 0, scale, width / 2 - this.x * scale, height / 2 - this.y * scale);
  }

  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, LEAST_ZOOM), MOST_ZOOM);
  }

  pointAt({ offsetX, offsetY }) {
    return {
      x: this.x + (offsetX - this.canvas.clientWidth / 2) / this.zoom,
      y: this.y + (offsetY - this.canvas.clientHeight / 2) / this.zoom,
    };
  }

  // Brings a point of the plan under the pointer.
  pin(point, event) {
    const now = this.pointAt(event);
    this.x += point.x - now.x;
    this.y += point.y - now.y;
  }
}
