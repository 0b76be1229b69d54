// Cargo's runner for tests that are built for wasm32-unknown-unknown.
//
// That target has no output. The test harness's `main` runs every test and returns 0, and a failure is a trap, whose
// stack names the test.

import { readFile } from "node:fs/promises";

Error.stackTraceLimit = 100;
const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
process.exitCode = instance.exports.main(0, 0);
