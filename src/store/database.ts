import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import type { Compilable, Kysely } from "kysely";
import type { Tables } from "./schema.js";

/** Tells live processes from dead ones, by a lock that the OS or the database server releases when its owner dies. */
export interface Presence {
  /** This process's id, which counts as alive until the process closes the database or dies. */
  self(): Promise<string>;
  isAlive(process: string): Promise<boolean>;
  /** Runs `work` under the current id. If others come to count that id as dead, `lost` aborts and its writes fail. */
  within<T>(work: (lost: AbortSignal) => Promise<T>): Promise<T>;
}

/** All that the rest of the store needs from a database engine. */
export interface Database {
  engine: "sqlite" | "postgres";
  sql: Kysely<Tables>;
  /** The engine's official LangGraph saver. */
  saver: BaseCheckpointSaver;
  presence: Presence;
  /** Runs the queries as one transaction. They are built beforehand, so no transaction spans an `await`. */
  atomically(queries: Compilable[]): Promise<void>;
  /** Runs one write so that it survives a power cut too, and returns how many rows it changed. */
  durably(query: Compilable): Promise<number>;
  /** Gives the space of deleted rows back to the disk. */
  shrink(): Promise<void>;
  /** Reads the whole database, and throws if it is damaged. A database server sees to that itself. */
  verify?(): Promise<void>;
  close(): Promise<void>;
}
