// Usage: node race.mjs FOLDER KERNEL...
// Times each kernel in FOLDER/libKERNEL.wasm against the same in FOLDER/libKERNEL.so, which
// FOLDER/native calls. They take turns, on the same random arguments, and their results must agree.
// Each figure is the best call, and so leaves out the first ones, which run V8's unoptimized code.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Kernel } from "../../examples/browser/kernel.mjs";

const ROUNDS = 3, CALLS = 8, TOLERANCE = 1e-3;

// Filters keep the size of what they multiply, and the vectors of a batch norm are positive.
function randomValues({ role, shape, size }) {
  const values = new Float32Array(size / 4), isFilter = role === "weight" && shape.length > 1;
  const scale = isFilter ? Math.sqrt((12 * shape[0]) / values.length) : 1;
  return values.map(() => (shape.length > 1 ? Math.random() - 0.5 : Math.random() / 2 + 0.5) * scale);
}

function enter(kernel, action, addresses) {
  const start = performance.now(), status = kernel.enter(action, addresses);
  if (status) throw new Error(`${action} gave the status ${status}`);
  return performance.now() - start;
}

function checkAgreement(got, want) {
  const limit = TOLERANCE * Math.max(...want.map(Math.abs));
  if (!want.every((value, i) => Math.abs(got[i] - value) < limit)) throw new Error("the results differ");
}

const [folder, ...names] = process.argv.slice(2);
for (const name of names) {
  const { instance } = await WebAssembly.instantiate(readFileSync(`${folder}/lib${name}.wasm`));
  const kernel = new Kernel(instance, name), tensors = kernel.arguments.map(randomValues);
  const addresses = {
    workspace: kernel.allocate(kernel.workspaceSize + kernel.workspacePerThread),
    packed: kernel.allocate(kernel.packedSize),
    arguments: tensors.map((values) => kernel.allocate(values.byteLength)),
  };
  tensors.forEach((values, i) => kernel.view(Float32Array, addresses.arguments[i], values.length).set(values));
  enter(kernel, "pack", addresses);

  const input = Buffer.concat(tensors.map((values) => Buffer.from(values.buffer)));
  let native = Infinity, wasm = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const words = [`${folder}/lib${name}.so`, `${name}_kernel`, `${CALLS}`];
    const answer = execFileSync(`${folder}/native`, words, { input });
    native = Math.min(native, answer.readDoubleLE(0));
    for (let call = 0; call < CALLS; call++) wasm = Math.min(wasm, enter(kernel, "call", addresses));
    const want = new Float32Array(Uint8Array.from(answer.subarray(8)).buffer);
    checkAgreement(kernel.view(Float32Array, addresses.arguments.at(-1), want.length), want);
  }
  console.log(`${name}: avx2 ${native.toFixed(1)} ms, wasm ${wasm.toFixed(1)} ms, ${(wasm / native).toFixed(2)} times`);
}
