// Usage: node server.mjs MODULE
// As server.c, for a WebAssembly module. It has no guard pages, runs every call on one thread, and
// does not tell in which step a call failed.
import { readFileSync, readSync, writeFileSync } from "node:fs";
import { Kernel } from "../../examples/browser/kernel.mjs";

const PAGE = 4096, REQUEST_BYTES = 264, ACTIONS = ["describe", "pack", "call"];

function receive(bytes) {
  for (let done = 0, count; done < bytes.length; done += count) {
    count = readSync(0, bytes, done, bytes.length - done);
    if (!count) process.exit(0);
  }
  return bytes;
}

const answer = (bytes) => writeFileSync(1, bytes);
const answerWords = (...words) => answer(BigInt64Array.from(words, BigInt));

function receiveBuffer(kernel) {
  const footprint = receive(Buffer.alloc(16));
  const [offset, size] = [0, 8].map((at) => Number(footprint.readBigUInt64LE(at)));
  const length = size && Math.ceil((offset + size) / PAGE) * PAGE, start = kernel.allocate(length);
  receive(kernel.view(Uint8Array, start, length));
  return { start, length, address: size && start + offset };
}

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
answer(Buffer.alloc(1)); // the file may go now
for (;;) {
  const request = receive(Buffer.alloc(REQUEST_BYTES)), action = ACTIONS[request.readInt32LE(0)];
  const kernel = new Kernel(instance, request.toString("latin1", 8).replace(/_kernel\0.*/s, ""));
  if (action === "describe") {
    answerWords(kernel.workspaceSize, kernel.workspacePerThread, kernel.packedSize);
    continue;
  }
  const buffers = Array.from({ length: 2 + kernel.arguments.length }, () => receiveBuffer(kernel));
  const [workspace, packed, ...tensors] = buffers.map((buffer) => buffer.address);
  answerWords(kernel.enter(action, { workspace, packed, arguments: tensors }), -1);
  for (const { start, length } of buffers) answer(kernel.view(Uint8Array, start, length));
}
