const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const video = $("video");
const canvas = $("canvas");
const FILLED = 2;
const NO_BALL = 255;
const TRAIL_S = 0.7;
const LISTED_AT_ONCE = 200;

async function unpack(text, Kind) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Kind(await new Response(stream).arrayBuffer());
}

const [numbers, times, firstRows, ids, origins, boxes, shots, ball, ballOrigins, distances] = await Promise.all([
  unpack(data.numbers, Int32Array), unpack(data.times, Float64Array), unpack(data.firstRows, Int32Array),
  unpack(data.ids, Int32Array), unpack(data.origins, Uint8Array), unpack(data.boxes, Uint16Array),
  unpack(data.shots, Int32Array), unpack(data.ball, Float32Array), unpack(data.ballOrigins, Uint8Array),
  data.distances && unpack(data.distances, Float32Array),
]);
const last = times.length - 1;
const events = new Map(data.events);
let shown = 0; // the frame on screen
let wanted = 0; // the frame last asked for, which runs ahead while a seek is under way
let followed = null;

const colour = (id) => `hsl(${(id * 137.5) % 360} 90% 62%)`;
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const step = (frame) => (frame < last ? times[frame + 1] - times[frame] : last ? times[last] - times[last - 1] : 0.02);

/** The last frame that starts by the video's time `seconds`, allowing for a browser's rounding. */
function frameAt(seconds) {
  let [low, high] = [0, last];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= seconds - data.start + 0.0004) low = middle;
    else high = middle - 1;
  }
  return low;
}

function draw(frame) {
  shown = frame;
  if (!video.seeking) $("#position").value = wanted = frame;
  $("#clock").value = `${data.timed ? `${times[frame].toFixed(2)} s · ` : ""}frame ${numbers[frame]}`;
  canvas.dataset.frame = numbers[frame];
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  if ($("#overlay").checked) drawBoxes(pen, frame, width, height);
  if ($("#trail").checked) drawTrail(pen, trailAt(frame), width / data.width);
}

/** The ball's last moments, newest first, placed where the camera now sees them. */
function trailAt(frame) {
  const trail = [];
  for (let f = frame; f >= 0 && ballOrigins[f] !== NO_BALL && shots[f] === shots[frame]; f--) {
    const age = (times[frame] - times[f]) / TRAIL_S;
    if (age > 1) break;
    const [x, y] = [0, 1].map((i) => ball[5 * frame + i] + ball[5 * f + 3 + i] - ball[5 * frame + 3 + i]);
    trail.push({ x, y, age, width: ball[5 * f + 2], filled: ballOrigins[f] === FILLED, event: events.get(numbers[f]) });
  }
  return trail;
}

function drawBoxes(pen, frame, width, height) {
  pen.font = "bold 12px system-ui, sans-serif";
  pen.lineWidth = 2;
  for (let row = firstRows[frame]; row < firstRows[frame + 1]; row++) {
    const [x1, y1, x2, y2] = [0, 1, 2, 3].map((i) => (boxes[4 * row + i] / data.boxSteps) * (i % 2 ? height : width));
    const id = ids[row];
    pen.globalAlpha = followed === null || followed === id ? 1 : 0.25;
    pen.strokeStyle = pen.fillStyle = colour(id);
    pen.setLineDash(origins[row] === FILLED ? [4, 4] : []);
    pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
    const top = Math.max(y1 - 15, 0);
    const label = distances?.[row] ? `${id} · ${distances[row].toFixed(1)} m` : id;
    pen.fillRect(x1 - 1, top, pen.measureText(label).width + 6, 15);
    pen.fillStyle = "#000";
    pen.fillText(label, x1 + 2, top + 12);
  }
}

function seek(frame) {
  wanted = Math.min(Math.max(frame, 0), last);
  video.currentTime = data.start + times[wanted] + Math.min(step(wanted) / 2, 0.004);
}

function stepBy(frames) {
  video.pause();
  seek(wanted + frames);
}

const toggle = () => (video.paused ? video.play().catch(() => {}) : video.pause());

function summariseTracks() {
  const tracks = new Map();
  for (let frame = 0; frame <= last; frame++) {
    for (let row = firstRows[frame]; row < firstRows[frame + 1]; row++) {
      if (!tracks.has(ids[row])) tracks.set(ids[row], { id: ids[row], first: frame, frames: 0, seconds: 0 });
      const track = tracks.get(ids[row]);
      track.last = frame;
      track.frames += 1;
      track.seconds += step(frame);
    }
  }
  return [...tracks.values()].sort((a, b) => b.frames - a.frames || a.id - b.id);
}

/** A list's row: a label, a bar from the frame `from` to `to`, and a note. */
function addRow(list, label, background, from, to, note) {
  const button = list.appendChild(document.createElement("li")).appendChild(document.createElement("button"));
  const [name, , text] = ["b", "i", "span"].map((tag) => button.appendChild(document.createElement(tag)));
  [name.textContent, text.textContent] = [label, note];
  button.style.setProperty("--colour", background);
  button.style.setProperty("--from", `${(100 * from) / times.length}%`);
  button.style.setProperty("--to", `${(100 * (to + 1)) / times.length}%`);
  return button;
}

function listRallies() {
  let from = 0;
  for (const [index, [start, end, hits]] of data.rallies.entries()) {
    const first = (from = numbers.indexOf(start, from));
    const to = numbers.indexOf(end, from);
    const note = `${(times[to] - times[first]).toFixed(1)} s, ${count(hits, "hit")}`;
    addRow($("#rallies"), index + 1, BALL_COLOUR, first, to, note).onclick = () => seek(first);
  }
}

function listMore(tracks) {
  const list = $("#tracks");
  for (const track of tracks.slice(list.children.length, list.children.length + LISTED_AT_ONCE)) {
    const note = data.timed && last ? `${track.seconds.toFixed(1)} s` : count(track.frames, "frame");
    const button = addRow(list, track.id, colour(track.id), track.first, track.last, note);
    button.onclick = () => {
      followed = followed === track.id ? null : track.id;
      for (const other of list.querySelectorAll("button")) other.ariaPressed = other === button && followed !== null;
      if (followed !== null && (shown < track.first || shown > track.last)) seek(track.first);
      draw(shown);
    };
  }
  $("#more").hidden = list.children.length === tracks.length;
}

const tracks = summariseTracks();
const length = data.timed && last ? `${(times[last] + step(last)).toFixed(1)} s, ` : "";
const withBall = ballOrigins.some((origin) => origin !== NO_BALL);
const found = { players: count(tracks.length, "track"), ball: withBall ? "a ball" : "no ball" };
$("#summary").textContent = `${data.parts.map((part) => found[part]).join(" and ")} in ${length}${count(times.length, "frame")}, ${data.width}×${data.height}`;
listRallies();
listMore(tracks);
$("#more").onclick = () => listMore(tracks);

$("#stage").style.setProperty("--shape", data.width / data.height);
$("#position").max = last;
$("#position").oninput = (event) => seek(Number(event.target.value));
$("#play").onclick = canvas.onclick = toggle;
$("#back").onclick = () => stepBy(-1);
$("#forward").onclick = () => stepBy(1);
$("#speed").onchange = (event) => (video.playbackRate = Number(event.target.value));
$("#overlay").onchange = $("#trail").onchange = () => draw(shown);
video.onplay = video.onpause = () => ($("#play").textContent = video.paused ? "Play" : "Pause");
document.onkeydown = (event) => {
  const action = { " ": toggle, ArrowLeft: () => stepBy(-1), ArrowRight: () => stepBy(1) }[event.key];
  const usedByControl = event.target.matches(event.key === " " ? "button, select, input:not([type=range])" : "select");
  if (!action || usedByControl || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
};

// The callback names the frame being shown; currentTime can be a frame away from it during play.
video.requestVideoFrameCallback(function presented(_, { mediaTime }) {
  draw(frameAt(mediaTime));
  video.requestVideoFrameCallback(presented);
});
video.onseeked = () => draw(frameAt(video.currentTime));
new ResizeObserver(() => draw(shown)).observe(canvas);

const links = [...data.links];
video.onerror = () => (links.length ? (video.src = links.shift()) : ($("#missing").hidden = false));
video.onloadeddata = () => ($("#missing").hidden = true);
$("#missing input").onchange = (event) => (video.src = URL.createObjectURL(event.target.files[0]));
video.src = links.shift();
