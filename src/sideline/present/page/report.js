const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const video = $("video");
const canvas = $("canvas");
const FILLED = 2;
const LISTED_AT_ONCE = 200;

async function unpack(text, Kind) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Kind(await new Response(stream).arrayBuffer());
}

const [numbers, times, firstRows, ids, origins, boxes] = await Promise.all([
  unpack(data.numbers, Int32Array), unpack(data.times, Float64Array), unpack(data.firstRows, Int32Array),
  unpack(data.ids, Int32Array), unpack(data.origins, Uint8Array), unpack(data.boxes, Uint16Array),
]);
const last = times.length - 1;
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
  if (!$("#overlay").checked) return;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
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
    pen.fillRect(x1 - 1, top, pen.measureText(id).width + 6, 15);
    pen.fillStyle = "#000";
    pen.fillText(id, x1 + 2, top + 12);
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

function listMore(tracks) {
  const list = $("#tracks");
  for (const track of tracks.slice(list.children.length, list.children.length + LISTED_AT_ONCE)) {
    const button = list.appendChild(document.createElement("li")).appendChild(document.createElement("button"));
    const [id, , length] = ["b", "i", "span"].map((tag) => button.appendChild(document.createElement(tag)));
    id.textContent = track.id;
    length.textContent = data.timed && last ? `${track.seconds.toFixed(1)} s` : count(track.frames, "frame");
    button.style.setProperty("--colour", colour(track.id));
    button.style.setProperty("--from", `${(100 * track.first) / times.length}%`);
    button.style.setProperty("--to", `${(100 * (track.last + 1)) / times.length}%`);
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
$("#summary").textContent = `${count(tracks.length, "track")} in ${length}${count(times.length, "frame")}, ${data.width}×${data.height}`;
listMore(tracks);
$("#more").onclick = () => listMore(tracks);

$("#stage").style.setProperty("--shape", data.width / data.height);
$("#position").max = last;
$("#position").oninput = (event) => seek(Number(event.target.value));
$("#play").onclick = canvas.onclick = toggle;
$("#back").onclick = () => stepBy(-1);
$("#forward").onclick = () => stepBy(1);
$("#speed").onchange = (event) => (video.playbackRate = Number(event.target.value));
$("#overlay").onchange = () => draw(shown);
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
