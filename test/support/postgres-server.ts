// A real PostgreSQL on a free loopback port. Benchmarks use it too, so it has no Vitest.
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import pRetry from "p-retry";
import pg from "pg";
import { freePort } from "./port.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().reverse() : [];
const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions.map((each) => join(DEBIAN, each, "bin"))];
export const postgresProgram = join(folders.find((folder) => existsSync(join(folder, "initdb"))) ?? "", "postgres");

/** With `durable`, it writes through to the disk, as a real one would. */
export async function startPostgres({ durable = false } = {}) {
  const data = mkdtempSync(join(tmpdir(), "clawgraph-postgres-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: data };
  const setUp = ["-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  await execa(join(postgresProgram, "..", "initdb"), setUp, options);
  const port = await freePort();
  const url = `postgres://test@127.0.0.1:${port}/postgres`;
  const settings = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=200",
    `fsync=${durable}`,
  ];
  let server: ReturnType<typeof execa>;

  async function start() {
    const args = ["-D", data, "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
    server = execa(postgresProgram, args, { ...options, reject: false, stdio: "ignore", forceKillAfterDelay: false });
    await pRetry(() => query(url, "SELECT 1"), { retries: 600, minTimeout: 50, factor: 1 });
  }

  /** As in a power cut: no checkpoint, and no goodbye to clients. */
  async function stop() {
    server.kill("SIGQUIT");
    await server;
  }

  await start();
  return {
    url,
    database: () => createDatabase(url),
    restart: () => stop().then(start),
    close: () => stop().then(() => rmSync(data, { recursive: true, force: true })),
  };
}

/** Makes an empty database on the server at `url`, and returns its own URL. */
export async function createDatabase(url: string) {
  const name = `test${randomUUID().slice(0, 8)}`;
  await query(url, `CREATE DATABASE ${name}`);
  return new URL(name, url).href;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}
