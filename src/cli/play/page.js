// After a longer delay than this many frames, the game slows down instead of catching up.
const MAX_FRAME_COUNT = 4;
// Sound is scheduled this many seconds ahead, and dropped if it gets further ahead than the maximum.
const SOUND_DELAY = 0.06;
const MAX_SOUND_DELAY = 0.25;
// The machine's keys for each `KeyboardEvent.code` that does not name its own. The first that exists is used.
const KEY_CHOICES = {
  ArrowUp: ["Up"], ArrowDown: ["Down"], ArrowLeft: ["Left"], ArrowRight: ["Right"],
  AltLeft: ["Fire"], AltRight: ["Symbol", "Commodore", "Graph", "Fire2"], Space: ["Space", "Fire"],
  ShiftLeft: ["Shift"], ShiftRight: ["RightShift", "Shift"], ControlLeft: ["Control", "Symbol"],
  Backspace: ["Delete"], Escape: ["Escape", "Stop", "Pause"], NumpadEnter: ["Enter"],
  Comma: [","], Period: ["."], Slash: ["/"], Semicolon: [";"], Quote: [":"], Equal: ["="], Minus: ["-", "_"],
};
// The same for the buttons of a standard gamepad.
const BUTTON_CHOICES = {
  0: ["Fire"], 1: ["Fire2", "Space"], 8: ["Select"], 9: ["Reset", "Enter"],
  12: ["StickUp", "Up"], 13: ["StickDown", "Down"], 14: ["StickLeft", "Left"], 15: ["StickRight", "Right"],
};

const getElement = (id) => document.getElementById(id);
// The machine's key for each key of the keyboard that is down.
const downKeys = new Map();
// Keys that were pressed since the last frame, so that a short tap is not lost, and keys held by a click.
const tappedKeys = new Set();
const lockedKeys = new Set();
let description;
let colours;
let isPaused = false;
let audioContext;
// When the sound that has been scheduled ends.
let soundEnd = 0;
let lastCommand = Promise.resolve();

// Sends `command` after all earlier ones have finished, and shows its reply.
function sendCommand(command) {
  lastCommand = lastCommand.then(() => fetchReply(command)).catch((error) => {
    getElement("message").textContent = error instanceof TypeError ? "beamcheck play has stopped." : error.message;
    showPaused(true);
  });
  return lastCommand;
}

async function fetchReply(command) {
  const response = await fetch(`/command${location.search}`, { method: "POST", body: JSON.stringify(command) });
  if (!response.ok) throw new Error(await response.text());
  const bytes = new Uint8Array(await response.arrayBuffer());
  const lineEnd = bytes.indexOf(10);
  const reply = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
  if (reply.description) showDescription(reply.description);
  drawFrame(reply, bytes.subarray(lineEnd + 1));
  playSound(new DataView(bytes.buffer, lineEnd + 1 + reply.width * reply.height));
  getElement("status").textContent = `${description.machine}, frame ${reply.frame}, ${reply.recorded_frames} recorded`;
  getElement("error").textContent = reply.error ?? "";
  if (reply.test) getElement("test").textContent = reply.test;
  if (reply.saved) getElement("message").textContent = `Saved ${reply.saved}`;
  if (reply.error && !isPaused) setPaused(true);
}

function showDescription(newDescription) {
  description = newDescription;
  colours = new Uint32Array(new Uint8Array(description.palette.flatMap((rgb) => [...rgb, 255])).buffer);
  document.title = `${description.name}: beamcheck play`;
  getElement("name").textContent = description.name;
  const names = description.keys.toSorted((one, other) => (one.length > 1) - (other.length > 1) || one.localeCompare(other));
  getElement("keys").replaceChildren(...names.map((name) => {
    const button = Object.assign(document.createElement("button"), { textContent: name });
    button.onclick = () => button.classList.toggle("held") ? tappedKeys.add(name) && lockedKeys.add(name) : lockedKeys.delete(name);
    return button;
  }));
}

function drawFrame({ width, height }, indices) {
  const canvas = getElement("screen");
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let index = 0; index < pixels.length; index++) pixels[index] = colours[indices[index]];
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function playSound(samples) {
  if (samples.byteLength === 0 || audioContext?.state !== "running" || !getElement("sound").checked) return;
  const { currentTime, sampleRate, destination } = audioContext;
  if (soundEnd > currentTime + MAX_SOUND_DELAY) return;
  // Buffers that start on a whole sample join without a click.
  if (soundEnd < currentTime) soundEnd = Math.ceil((currentTime + SOUND_DELAY) * sampleRate) / sampleRate;
  const buffer = new AudioBuffer({ length: samples.byteLength / 2, sampleRate });
  buffer.getChannelData(0).forEach((_, index, channel) => channel[index] = samples.getInt16(2 * index, true) / 32768);
  const source = new AudioBufferSourceNode(audioContext, { buffer });
  source.connect(destination);
  source.start(soundEnd);
  soundEnd += buffer.duration;
}

// A browser allows sound only after a click or a key.
function startSound() {
  if (description) (audioContext ??= new AudioContext({ sampleRate: description.sample_rate })).resume();
}
for (const type of ["keydown", "click"]) addEventListener(type, startSound);

const findKey = (choices) => choices.find((name) => description?.keys.includes(name));

function takeHeldKeys() {
  const held = new Set([...downKeys.values(), ...tappedKeys, ...lockedKeys]);
  tappedKeys.clear();
  for (const gamepad of navigator.getGamepads().filter(Boolean)) {
    const [x = 0, y = 0] = gamepad.axes;
    const directions = { 12: y < -0.5, 13: y > 0.5, 14: x < -0.5, 15: x > 0.5 };
    for (const [index, choices] of Object.entries(BUTTON_CHOICES)) {
      if (gamepad.buttons[index]?.pressed || directions[index]) held.add(findKey(choices));
    }
  }
  return description.keys.filter((name) => held.has(name));
}

const playFrames = (count) => sendCommand({ command: "play", keys: takeHeldKeys(), count });

function showPaused(newIsPaused) {
  isPaused = newIsPaused;
  getElement("pause").textContent = isPaused ? "Resume" : "Pause";
}

function setPaused(newIsPaused) {
  showPaused(newIsPaused);
  sendCommand({ command: "show" });
}

const actions = {
  pause: () => setPaused(!isPaused),
  rewind() {
    sendCommand({ command: "rewind", count: Math.round(1000 / description.frame_milliseconds) });
    sendCommand({ command: "show" });
  },
  back() {
    sendCommand({ command: "rewind", count: 1 });
    setPaused(true);
  },
  step() {
    playFrames(1);
    setPaused(true);
  },
  golden: () => sendCommand({ command: "golden" }),
  save: () => sendCommand({ command: "save" }),
};
for (const [id, action] of Object.entries(actions)) getElement(id).onclick = action;
// A focused button would take Space and Enter from the game.
addEventListener("click", (event) => event.detail > 0 && document.activeElement.blur());

addEventListener("keydown", (event) => {
  const action = { End: "pause", PageUp: isPaused ? "back" : "rewind", PageDown: "step", Insert: "golden" }[event.code];
  const key = findKey(KEY_CHOICES[event.code] ?? [event.code.replace(/^(Key|Digit)/, "")]);
  const isShortcut = event.metaKey || event.ctrlKey && !getSelection().isCollapsed;
  if (isShortcut || document.activeElement !== document.body || !action && !key) return;
  event.preventDefault();
  if (action) return actions[action]();
  downKeys.set(event.code, key);
  if (!isPaused) tappedKeys.add(key);
});
addEventListener("keyup", (event) => downKeys.delete(event.code) && event.preventDefault());
addEventListener("blur", () => downKeys.clear());

await sendCommand({ command: "describe" });
let frameTime = performance.now();
let showTime = frameTime;
while (description) {
  await new Promise(requestAnimationFrame);
  const now = performance.now();
  const dueCount = Math.floor((now - frameTime) / description.frame_milliseconds);
  frameTime += dueCount * description.frame_milliseconds;
  if (isPaused || dueCount === 0) continue;
  await playFrames(Math.min(dueCount, MAX_FRAME_COUNT));
  if (now - showTime > 1000) {
    showTime = now;
    sendCommand({ command: "show" });
  }
}
