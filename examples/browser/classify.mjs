// The page's script. The model takes f32[1, 3, height, width] and gives a logit for each class.
import { Kernel } from "./kernel.mjs";

// ImageNet's models expect each channel to be normalized by these.
const MEAN = [0.485, 0.456, 0.406], DEVIATION = [0.229, 0.224, 0.225];
const SHOWN = 5;

const [picker, picture, classes, status] =
  ["picker", "picture", "classes", "status"].map((id) => document.getElementById(id));

/** @param {string} path */
async function download(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} gave the status ${response.status}`);
  return response;
}

async function loadModel() {
  const { instance } = await WebAssembly.instantiate(await (await download("classifier.wasm")).arrayBuffer());
  const kernel = new Kernel(instance, "classify"), [image, logits, ...others] = kernel.arguments;
  const [batch, channels, height, width] = image.shape;
  if (image.dtype !== "f32" || image.shape.length !== 4 || batch !== 1 || channels !== 3 ||
      logits.dtype !== "f32" || others.length) {
    throw new Error("it must take one f32[1, 3, height, width], and give one tensor of f32");
  }
  Object.assign(picture, { width, height });
  const addresses = {
    workspace: kernel.allocate(kernel.workspaceSize + kernel.workspacePerThread),
    arguments: kernel.arguments.map(({ size }) => kernel.allocate(size)),
  };
  const labels = (await (await download("labels.txt")).text()).split(/\r?\n/);
  return { kernel, addresses, labels };
}

/**
 * Scales the image to cover the canvas, and gives the pixels of its middle.
 * @param {ImageBitmap} image
 */
function crop(image) {
  const { width, height } = picture, scale = Math.max(width / image.width, height / image.height);
  const context = picture.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  const [across, down] = [image.width * scale, image.height * scale];
  context.drawImage(image, (width - across) / 2, (height - down) / 2, across, down);
  return context.getImageData(0, 0, width, height).data;
}

/**
 * @param {Awaited<ReturnType<typeof loadModel>>} model
 * @param {Uint8ClampedArray} pixels four bytes for each
 */
function classify({ kernel, addresses, labels }, pixels) {
  const tensor = (i) => kernel.view(Float32Array, addresses.arguments[i], kernel.arguments[i].size / 4);
  const input = tensor(0), [, plane, row, column] = kernel.arguments[0].strides;
  for (let i = 0; i < pixels.length / 4; i++) {
    const at = Math.floor(i / picture.width) * row + (i % picture.width) * column;
    for (let channel = 0; channel < 3; channel++) {
      input[at + channel * plane] = (pixels[4 * i + channel] / 255 - MEAN[channel]) / DEVIATION[channel];
    }
  }
  const failure = kernel.enter("call", addresses);
  if (failure) throw new Error(`the model gave the status ${failure}`);

  const logits = Array.from(tensor(1)), largest = logits.reduce((a, b) => Math.max(a, b));
  const odds = logits.map((logit) => Math.exp(logit - largest)), total = odds.reduce((a, b) => a + b);
  return odds.map((own, i) => ({ label: labels[i] || `class ${i}`, share: own / total }))
    .sort((a, b) => b.share - a.share);
}

/**
 * @param {Awaited<ReturnType<typeof loadModel>>} model
 * @param {File} file
 */
async function show(model, file) {
  classes.replaceChildren();
  try {
    const pixels = crop(await createImageBitmap(file)), start = performance.now();
    const ranking = classify(model, pixels);
    status.textContent = `${file.name} took ${(performance.now() - start).toFixed(1)} ms.`;
    for (const { label, share } of ranking.slice(0, SHOWN)) {
      classes.appendChild(document.createElement("li")).textContent = `${label}: ${(100 * share).toFixed(1)}%`;
    }
  } catch (error) {
    status.textContent = `Cannot classify ${file.name}: ${error.message}`;
  }
}

try {
  const model = await loadModel();
  picker.addEventListener("change", () => picker.files.length && show(model, picker.files[0]));
  picker.disabled = false;
  status.textContent = "Ready.";
} catch (error) {
  status.textContent = `Cannot load the model: ${error.message}`;
}
