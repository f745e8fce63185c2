// Calls a kernel in a WebAssembly module from `nncc build --target wasm --emit shared`.
// It reads the kernel's descriptor, which include/nncc/abi.h defines, with pointers of four bytes.

const ROLES = ["input", "weight", "inout", "scalar", "output"];
const DTYPES = ["f64", "f32", "f16", "bf16", "i64", "i32", "i8", "u8", "bool"];
const ARGUMENT_BYTES = 152, CONTEXT_BYTES = 40, PAGE = 65536, ALIGNMENT = 64;

export class Kernel {
  #exports;
  #pack;
  #call;
  /** The first address that nothing has taken. To set it back frees all that came after. */
  free;

  /**
   * @param {WebAssembly.Instance} instance
   * @param {string} name
   */
  constructor(instance, name) {
    this.#exports = instance.exports;
    const descriptor = this.#exports[`${name}_kernel`];
    if (!descriptor) throw new Error(`the module has no kernel called '${name}'`);
    const [, , , list, count, workspace, perThread, packed, , , pack, call] =
      this.view(Uint32Array, descriptor.value, 12);
    this.arguments = Array.from({ length: count }, (_, i) => this.#describe(list + ARGUMENT_BYTES * i));
    this.workspaceSize = workspace;
    this.workspacePerThread = perThread;
    this.packedSize = packed;
    this.#pack = this.#exports.__indirect_function_table.get(pack);
    this.#call = this.#exports.__indirect_function_table.get(call);
    this.free = this.#exports.__heap_base.value;
  }

  /** @param {number} address */
  #describe(address) {
    const words = this.view(Uint32Array, address, ARGUMENT_BYTES / 4);
    const text = this.view(Uint8Array, words[0]);
    const sizes = (offset) => Array.from(this.view(BigInt64Array, address + offset, words[3]), Number);
    return {
      name: new TextDecoder().decode(text.subarray(0, text.indexOf(0))),
      role: ROLES[words[1]],
      dtype: DTYPES[words[2]],
      shape: sizes(16),
      strides: sizes(80),
      size: words[36],
    };
  }

  /**
   * A typed array in the module's memory. It is good only until the next `allocate`.
   * @template T
   * @param {new (buffer: ArrayBuffer, address: number, length?: number) => T} Type
   * @param {number} address
   * @param {number} [length]
   * @returns {T}
   */
  view(Type, address, length) {
    return new Type(this.#exports.memory.buffer, address, length);
  }

  /**
   * @param {number} size in bytes
   * @returns {number} the address
   */
  allocate(size) {
    const memory = this.#exports.memory;
    const address = Math.ceil(this.free / ALIGNMENT) * ALIGNMENT;
    this.free = address + size;
    memory.grow(Math.max(Math.ceil((this.free - memory.buffer.byteLength) / PAGE), 0));
    return address;
  }

  /**
   * Packs the weights, or calls the kernel, on one thread.
   * @param {"pack" | "call"} action
   * @param {{workspace: number, packed?: number, arguments: number[]}} addresses
   * @returns {number} an nncc_status, which is 0 for success
   */
  enter(action, { workspace, packed = 0, arguments: tensors }) {
    const context = this.allocate(CONTEXT_BYTES + 4 * tensors.length), list = context + CONTEXT_BYTES;
    this.view(Uint32Array, context, CONTEXT_BYTES / 4).fill(0)
      .set([workspace, this.workspaceSize + this.workspacePerThread]);
    this.view(Uint32Array, list, tensors.length).set(tensors);
    this.free = context;
    return action === "pack" ? this.#pack(context, packed, this.packedSize, list) : this.#call(context, packed, list);
  }
}
