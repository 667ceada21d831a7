// compile.mjs puts this where better-sqlite3 looks first for its binary, so that one install serves every Node.
// The binary that comes with the package is the faster one, but Node 20 crashes on loading it.
function shipped() {
  try {
    return Number(process.versions.napi) >= 10 && require(require("../../../lib/binding.js").getPrebuildPath());
  } catch {
    return false;
  }
}

module.exports = shipped() || require("./compiled.node");
