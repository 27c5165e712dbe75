// Run through validate-gltf.sh. Prints each error, and fails if there is one.
const fs = require("fs");
const validator = require("gltf-validator");

const ERROR = 0;

async function errorsIn(file) {
  try {
    const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), { maxIssues: 0 });
    const errors = report.issues.messages.filter((issue) => issue.severity === ERROR);
    return errors.map((issue) => `${issue.code} at ${issue.pointer ?? issue.offset}: ${issue.message}`);
  } catch (failure) {
    return [String(failure)];
  }
}

(async () => {
  const files = process.argv.slice(2);
  let invalid = 0;
  for (const file of files) {
    const errors = await errorsIn(file);
    errors.slice(0, 10).forEach((error) => console.error(`${file}: ${error}`));
    invalid += errors.length > 0;
  }
  console.log(`${files.length - invalid} of ${files.length} files are valid glTF`);
  process.exitCode = invalid > 0 ? 1 : 0;
})();
