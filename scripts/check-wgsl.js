// Compiles WGSL files with Dawn's null back end, and fails on any error or warning. Run it through check-wgsl.sh.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

// naga accepts this barrier, so a Dawn that does too would be checking nothing new.
const NOT_UNIFORM = `@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
  if i == 0 { workgroupBarrier(); }
}`;

async function main(files) {
  const { create } = await import(pathToFileURL(require.resolve("webgpu")));
  // Dawn's objects die with this one, so it is kept from the garbage collector.
  globalThis.gpu = create(["backend=null"]);
  const device = await (await globalThis.gpu.requestAdapter()).requestDevice();
  const complaints = async (code) => {
    device.pushErrorScope("validation");
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    await device.popErrorScope();
    return [...messages];
  };
  if ((await complaints(NOT_UNIFORM)).length === 0) throw new Error("Dawn accepted a barrier that is not uniform");
  let failures = 0;
  for (const file of files) {
    const found = await complaints(readFileSync(file, "utf8"));
    for (const { lineNum, type, message } of found) console.error(`${file}:${lineNum}: ${type}: ${message}`);
    failures += Number(found.length > 0);
  }
  console.log(`Dawn accepts ${files.length - failures} of ${files.length} shaders`);
  return failures;
}

main(process.argv.slice(2)).then((failures) => process.exit(Number(failures > 0)));
