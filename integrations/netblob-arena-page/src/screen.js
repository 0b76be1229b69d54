// Draws the game's shapes on a canvas, and shows notices over it. screen.rs has the Rust side.

const FONT = '"DejaVu Sans Mono", Menlo, Consolas, monospace';

const css = (hex, alpha) => `rgba(${hex >> 16},${(hex >> 8) & 255},${hex & 255},${alpha})`;

export class Screen {
  #context;
  #notice;
  #colour;
  // The width of a letter of this browser's font, as a share of its size.
  #advance;

  constructor(canvas, notice) {
    this.#notice = notice;
    this.#context = canvas.getContext("2d", { alpha: false });
    this.#context.font = `100px ${FONT}`;
    this.#advance = this.#context.measureText("M").width / 100;
  }

  notify(text) {
    if (this.#notice.textContent !== text) this.#notice.textContent = text;
  }

  // Fits a picture of this size to the canvas, and the canvas to the screen's pixels.
  begin(width, height) {
    const canvas = this.#context.canvas;
    const pixels = Math.round(canvas.clientWidth * devicePixelRatio);
    if (canvas.width !== pixels) Object.assign(canvas, { width: pixels, height: Math.round((pixels * height) / width) });
    this.#context.setTransform(pixels / width, 0, 0, pixels / width, 0, 0);
  }

  colour(hex, alpha) {
    this.#colour = hex;
    this.#context.fillStyle = this.#context.strokeStyle = css(hex, alpha);
  }

  rectangle(x, y, width, height) {
    this.#context.fillRect(x, y, width, height);
  }

  triangle(ax, ay, bx, by, cx, cy) {
    const context = this.#path(ax, ay, bx, by);
    context.lineTo(cx, cy);
    context.fill();
  }

  line(ax, ay, bx, by, thickness) {
    this.#context.lineWidth = thickness;
    this.#path(ax, ay, bx, by).stroke();
  }

  disc(x, y, radius) {
    this.#circle(x, y, radius).fill();
  }

  ring(x, y, radius, thickness) {
    this.#context.lineWidth = thickness;
    this.#circle(x, y, radius).stroke();
  }

  glow(x, y, radius) {
    const gradient = this.#context.createRadialGradient(x, y, 0, x, y, radius);
    gradient.addColorStop(0, this.#context.fillStyle);
    gradient.addColorStop(1, css(this.#colour, 0));
    this.#context.fillStyle = gradient;
    this.disc(x, y, radius);
  }

  letters(text, x, y, letterWidth) {
    this.#context.font = `${letterWidth / this.#advance}px ${FONT}`;
    this.#context.fillText(text, x, y);
  }

  #path(ax, ay, bx, by) {
    this.#context.beginPath();
    this.#context.moveTo(ax, ay);
    this.#context.lineTo(bx, by);
    return this.#context;
  }

  #circle(x, y, radius) {
    this.#context.beginPath();
    this.#context.arc(x, y, radius, 0, 2 * Math.PI);
    return this.#context;
  }
}
