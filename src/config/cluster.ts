import { z } from "zod";
import { UsageError } from "../base/errors.js";

export const clusterSchema = z.strictObject({
  /** How long a process may be silent before the others take it for dead. */
  leaseSeconds: z.number().min(1).max(600).default(15),
  /** The size of each process's pool. It also has one connection for its lease, and up to three for the queue. */
  connections: z.number().int().min(2).default(8),
});

export interface PostgresSettings {
  url: string;
  leaseMs: number;
  connections: number;
}

export function postgresOf(
  env: NodeJS.ProcessEnv,
  cluster: z.infer<typeof clusterSchema>,
): PostgresSettings | undefined {
  const url = env.CLAWGRAPH_DATABASE_URL?.trim();
  if (!url) return undefined;
  if (!/^postgres(ql)?:\/\//.test(url)) throw new UsageError("CLAWGRAPH_DATABASE_URL must start with postgres://");
  return { url, leaseMs: Math.round(cluster.leaseSeconds * 1000), connections: cluster.connections };
}
