const BALL_COLOUR = "#ffe600";
const EVENT_COLOURS = { hit: "#ff3b30", bounce: "#2ea8ff" };

/** Draws the ball as a ring, with a fading line behind it. `trail` is newest first, in the source's pixels. */
function drawTrail(pen, trail, scale) {
  const circle = ({ x, y }, radius) => {
    pen.beginPath();
    pen.arc(x * scale, y * scale, radius, 0, 2 * Math.PI);
  };
  pen.strokeStyle = BALL_COLOUR;
  pen.lineWidth = 2;
  for (const [index, point] of trail.entries()) {
    pen.globalAlpha = 1 - 0.85 * point.age;
    pen.setLineDash(point.filled ? [3, 3] : []);
    if (index) {
      pen.beginPath();
      for (const { x, y } of [trail[index - 1], point]) pen.lineTo(x * scale, y * scale);
    } else circle(point, (point.width * scale) / 2 + 4);
    pen.stroke();
  }
  for (const point of trail.filter(({ event }) => event)) {
    pen.globalAlpha = 1 - 0.6 * point.age;
    pen.fillStyle = EVENT_COLOURS[point.event];
    circle(point, 4);
    pen.fill();
  }
}

