import type { ServerAgentOptions } from "../service/types.js";

/** The options that several commands share. */
export interface Flags {
  thread?: string;
  continue?: boolean;
  workspace?: string;
  folder?: string[];
  image?: string[];
  model?: string;
  yes?: boolean;
  sandbox?: boolean;
  json?: boolean;
  verbose?: boolean;
}

/** Whether a person is there to see a question and answer it. */
export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export function agentOptionsOf({ workspace, model, yes, sandbox }: Flags): ServerAgentOptions {
  return {
    workspace,
    model: model ? { name: model } : undefined,
    approval: yes ? "auto" : sandbox ? "sandboxed" : undefined,
  };
}
