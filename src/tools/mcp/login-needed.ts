import type { Say } from "../../base/text.js";
import { quoteArgument } from "../../platform/terminal.js";
import type { ToolContext } from "../tool.js";

/** A server wants a log-in, which only a person can give. The message is for the model. */
export class LoginNeeded extends Error {
  readonly #command: string;

  constructor(private readonly server: string) {
    const command = `clawgraph mcp login ${quoteArgument(server)}`;
    super(
      `The MCP server ${server} needs the user to log in. Tell them to run \`${command}\`, or to press Log in ` +
        "in the web page's settings, and try again once they have. You cannot do it for them.",
    );
    this.#command = command;
  }

  forPerson(say: Say): string {
    return say(
      `${this.server} needs you to log in. Run ${this.#command}, or press Log in in the web page's settings.`,
      `${this.server} 需要登录。请运行 ${this.#command}，或在网页的设置中点击“登录”。`,
    );
  }
}

/** For a `catch`. The person is told directly, in their language, as the model may not pass it on. */
export function announceLogin(error: unknown, { emit }: Pick<ToolContext, "emit">, say: Say): never {
  if (error instanceof LoginNeeded) emit({ type: "notice", text: error.forPerson(say) });
  throw error;
}
