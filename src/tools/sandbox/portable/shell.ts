// Runs a command line in a new just-bash.
import { fileCommands } from "./file-commands.js";
import type { Files } from "./files.js";
import { bytesResult, type Command, type Library, type Result } from "./library.js";
import { translatedCommands } from "./options.js";
import type { Python } from "./python.js";
import { readingCommands } from "./reading-commands.js";
import { MAX_BYTES, shellFiles } from "./shell-files.js";
import { decodeIfBytes } from "./text.js";

interface Setting {
  library: Library;
  python: Python;
  files: Files;
  cwd: string;
  env: Record<string, string>;
  print(text: string): void;
}

/** Time and memory are limited from outside, so just-bash need not count steps, which a large folder would exceed. */
const COUNTS = [
  ...["maxCommandCount", "maxLoopIterations", "maxAwkIterations", "maxSedIterations", "maxJqIterations"],
  ...["maxWorkUnits", "maxTraversalEntries", "maxTraversalWork", "maxGlobOperations", "maxArrayElements"],
  ...["maxQueryElements", "maxCsvRows", "maxCsvCells", "maxInputBytes", "maxLiveBytes"],
];
const LIMITS = {
  ...Object.fromEntries(COUNTS.map((name) => [name, Number.MAX_SAFE_INTEGER])),
  maxStringLength: MAX_BYTES,
  maxOutputSize: MAX_BYTES,
};
const UNSUPPORTED = /^.*((unrecognized|invalid|unknown) (option|predicate|argument)|not (supported|implemented)).*/im;
const MAX_WARNINGS = 5;

export async function runShell(script: string, setting: Setting): Promise<number> {
  const { library, files, cwd, env, print } = setting;
  const warnings = new Set<string>();
  const python = pythonCommand(setting);
  const own: Record<string, Command> = {
    ...fileCommands(files),
    ...readingCommands(files),
    ...translatedCommands(files),
    python,
    python3: python,
    // It needs a thread, whose file it does not find when it is loaded as we do.
    sqlite3: () => Promise.reject(new Error("not supported in this sandbox")),
  };
  const programs = new Set([...library.getCommandNames(), ...Object.keys(own)]);

  /** Notes an option that is missing here, since `2>/dev/null` would make that look like an empty result. */
  function watched(name: string): Command {
    return async (given, context) => {
      const args = given.map((arg) => (arg === "/dev/stdin" ? "-" : arg));
      const result = await (own[name]?.(args, context).catch((error: Error) => ({
        stdout: "",
        stderr: `${name}: ${error.message.replace(/\. To specify.*/, "")}\n`,
        exitCode: 1,
      })) ?? context.origCommand(args));
      const [complaint] = (result.exitCode !== 0 && UNSUPPORTED.exec(result.stderr)) || [];
      if (complaint) {
        files.access.onRefusal();
        warnings.add(complaint);
      }
      return result;
    };
  }

  const bash = new library.Bash({
    fs: shellFiles(files, programs, (text) => warnings.add(text)),
    cwd,
    env,
    customCommands: [...programs].map((name) => ({ name, execute: watched(name) })),
    executionLimits: LIMITS,
    // It patches the globals of a process that it shares. This process has Node's own flags for that.
    defenseInDepth: false,
  });

  function show({ stdout, stderr, exitCode, stdoutKind, stdoutEncoding }: Result): Result {
    // Bytes that are no text become U+FFFD.
    const text = Buffer.from(
      (stdoutKind === "bytes" || stdoutEncoding ? decodeIfBytes(stdout) : stdout) + stderr,
    ).toString();
    if (text) print(text);
    for (const warning of warnings) if (text.includes(warning)) warnings.delete(warning);
    return { stdout: "", stderr: "", exitCode };
  }
  // The output of each top-level statement is shown when it ends.
  let outermost = true;
  bash.registerTransformPlugin({
    name: "progress",
    transform({ ast }) {
      if (outermost) for (const statement of ast.statements) statement.onResult = show;
      outermost = false;
      return { ast };
    },
  });

  const { exitCode } = show(
    await bash
      .exec(script, { rawScript: true })
      .catch((error: Error) => ({ stdout: "", stderr: `bash: ${error.message}\n`, exitCode: 1 })),
  );
  for (const text of [...warnings].slice(0, MAX_WARNINGS)) print(`[sandbox: ${text}]\n`);
  return exitCode;
}

function pythonCommand({ python, files }: Setting): Command {
  return async (args, { cwd, stdin, exportedEnv = {} }) => {
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    const exitCode = await python.run(args, {
      files,
      cwd,
      env: exportedEnv,
      stdin: Buffer.from(stdin, "latin1"),
      stdout: (bytes) => stdout.push(bytes),
      stderr: (bytes) => stderr.push(bytes),
    });
    return bytesResult(Buffer.concat(stdout), Buffer.concat(stderr).toString(), exitCode);
  };
}
