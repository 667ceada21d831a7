// Commands that look at files, where just-bash's own would load a whole video, or leave out what was asked for.
import { createHash } from "node:crypto";
import { fstatSync, readSync } from "node:fs";
import { parseArgs } from "node:util";
import { absolute, flag, forEach } from "./file-commands.js";
import type { Files, Status } from "./files.js";
import { bytesResult, type Command } from "./library.js";
import { MAX_BYTES } from "./shell-files.js";

const CHUNK_BYTES = 2 ** 20;
/** From this size on, `head`, `tail`, `wc` and checksums do not load a file. */
const BIG_BYTES = 8 * CHUNK_BYTES;
const STAT = { format: { type: "string", short: "c" }, dereference: flag("L") } as const;
const DU = {
  ...{ summarize: flag("s"), "human-readable": flag("h"), all: flag("a"), total: flag("c"), bytes: flag("b") },
  ...{ k: flag("k"), m: flag("m") },
  "apparent-size": { type: "boolean" },
  "max-depth": { type: "string", short: "d" },
} as const;

export function readingCommands(files: Files): Record<string, Command> {
  const isBig = (cwd: string, name: string): boolean =>
    /^[^-]/.test(name) && (files.find(absolute(cwd, name))?.size ?? 0) > BIG_BYTES;

  /** Gives `take` the file in pieces, for as long as it returns true. */
  function scan(path: string, take: (chunk: Buffer) => unknown, backwards = false): void {
    files.using(path, "r", (descriptor) => {
      const { size } = fstatSync(descriptor);
      for (let done = 0; done < size; done += CHUNK_BYTES) {
        const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - done));
        readSync(descriptor, chunk, 0, chunk.length, backwards ? size - done - chunk.length : done);
        if (!take(chunk)) return;
      }
    });
  }

  function end(which: "head" | "tail"): Command {
    return async (args, { cwd, origCommand }) => {
      const [name = "", options] = [args.at(-1), args.slice(0, -1).join(" ")];
      const match = /^(?:-(?:([nc]) ?)?(\d+))?$/.exec(options);
      if (!match || !isBig(cwd, name)) return origCommand(args);
      const [inBytes, count, backwards] = [match[1] === "c", Number(match[2] ?? 10), which === "tail"];
      const chunks: Buffer[] = [];
      let seen = 0;
      const take = (chunk: Buffer): boolean => {
        if (chunks.push(chunk) * CHUNK_BYTES > MAX_BYTES) throw new Error("more than 256 MB is not supported");
        seen += inBytes ? chunk.length : countLines(chunk);
        return seen <= count;
      };
      scan(absolute(cwd, name), take, backwards);
      const text = Buffer.concat(backwards ? chunks.reverse() : chunks).toString("latin1");
      const cut = <T extends string | string[]>(all: T) =>
        (backwards ? all.slice(Math.max(0, all.length - count)) : all.slice(0, count)) as T;
      return bytesResult(Buffer.from(inBytes ? cut(text) : cut(text.split(/(?<=\n)/)).join(""), "latin1"));
    };
  }

  function checksum(algorithm: string): Command {
    return async (args, { cwd, origCommand }) => {
      if (args.some((arg) => arg.startsWith("-")) || !args.some((name) => isBig(cwd, name))) return origCommand(args);
      return forEach(`${algorithm}sum`, args, (name) => {
        const hash = createHash(algorithm);
        scan(absolute(cwd, name), (chunk) => hash.update(chunk));
        return `${hash.digest("hex")}  ${name}\n`;
      });
    };
  }

  return {
    head: end("head"),
    tail: end("tail"),
    md5sum: checksum("md5"),
    sha1sum: checksum("sha1"),
    sha256sum: checksum("sha256"),
    async wc(args, { cwd, origCommand }) {
      const [option, ...names] = args;
      if (!(option === "-c" || option === "-l") || !names.some((name) => isBig(cwd, name))) return origCommand(args);
      let total = 0;
      const result = forEach("wc", names, (name) => {
        let count = option === "-c" ? files.stat(absolute(cwd, name)).size : 0;
        const take = (chunk: Buffer): boolean => {
          count += countLines(chunk);
          return true;
        };
        if (option === "-l") scan(absolute(cwd, name), take);
        total += count;
        return `${count} ${name}\n`;
      });
      return names.length > 1 ? { ...result, stdout: `${result.stdout}${total} total\n` } : result;
    },
    async stat(args, { cwd }) {
      const { values, positionals } = parseArgs({ args, options: STAT, allowPositionals: true });
      const { format = "  File: %n\n  Size: %s\t%F\nAccess: (%a/%A)\nModify: %y", dereference = false } = values;
      return forEach("stat", positionals, (name) => {
        const fields = statFields(name, files.stat(absolute(cwd, name), dereference));
        return `${format.replace(/%(-?)(\d*)(.)/g, (directive, left, width, letter) => {
          if (!(letter in fields)) throw new Error(`${directive} is not supported`);
          return String(fields[letter])[left ? "padEnd" : "padStart"](Number(width));
        })}\n`;
      });
    },
    async du(args, { cwd }) {
      const { values, positionals } = parseArgs({ args, options: DU, allowPositionals: true });
      const deepest = values.summarize ? 0 : Number(values["max-depth"] ?? Number.POSITIVE_INFINITY);
      const unit = values.bytes ? 1 : values.m ? 2 ** 20 : 1024;
      const line = (size: number, name: string): string =>
        `${values["human-readable"] ? humanSize(size) : Math.ceil(size / unit)}\t${name}\n`;
      let [stdout, total] = ["", 0];
      function measure(name: string, depth: number): number {
        const path = absolute(cwd, name);
        const found = files.stat(path, name.endsWith("/"));
        let size = found.isDirectory ? 0 : found.size;
        if (found.isDirectory && files.access.locate(path, true).level !== "hidden") {
          for (const entry of files.list(path)) size += measure(`${name.replace(/\/$/, "")}/${entry}`, depth + 1);
        }
        if (depth <= deepest && (found.isDirectory || values.all || depth === 0)) stdout += line(size, name);
        return size;
      }
      const result = forEach("du", positionals.length > 0 ? positionals : ["."], (name) => {
        total += measure(name, 0);
        return "";
      });
      return { ...result, stdout: values.total ? stdout + line(total, "total") : stdout };
    },
  };
}

function countLines(chunk: Buffer): number {
  let count = 0;
  for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
  return count;
}

function statFields(name: string, found: Status): Record<string, unknown> {
  const { mode, atime, mtime, ctime } = found;
  const [letter, kind] = found.isDirectory
    ? ["d", "directory"]
    : found.isSymbolicLink
      ? ["l", "symbolic link"]
      : ["-", "regular file"];
  const rights = [..."rwxrwxrwx"].map((right, index) => (mode & (0o400 >> index) ? right : "-")).join("");
  const seconds = (time: Date): number => Math.floor(time.getTime() / 1000);
  return {
    ...{ "%": "%", n: name, N: `'${name}'`, s: found.size, F: kind, i: found.ino, h: found.nlink },
    ...{ a: (mode & 0o7777).toString(8), A: letter + rights },
    ...{ X: seconds(atime), Y: seconds(mtime), Z: seconds(ctime) },
    ...{ x: localTime(atime), y: localTime(mtime), z: localTime(ctime) },
  };
}

function localTime(time: Date): string {
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString();
  return `${local.slice(0, 10)} ${local.slice(11, -1)}000000 ${time.toTimeString().slice(12, 17)}`;
}

function humanSize(bytes: number): string {
  if (bytes < 1024) return String(bytes);
  const power = Math.floor(Math.log2(bytes) / 10);
  const size = bytes / 1024 ** power;
  return `${size < 10 ? (Math.ceil(size * 10) / 10).toFixed(1) : Math.ceil(size)}${"KMGTP"[power - 1]}`;
}
