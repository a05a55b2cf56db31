// Runs a program that was built for wasm32-unknown-unknown, and lends it a way to print.
import { readFile } from "node:fs/promises";

function print_line(text, length) {
  const bytes = new Uint8Array(instance.exports.memory.buffer, text >>> 0, length);
  console.log(new TextDecoder().decode(bytes));
}

const program = await readFile(process.argv[2]);
const { instance } = await WebAssembly.instantiate(program, { host: { print_line } });
process.exitCode = instance.exports.main(0, 0);
