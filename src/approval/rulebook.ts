import { statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ownerFolder, rewrite } from "../base/files.js";
import { parseRules, type Rule, type RuleLists } from "../config/rules.js";
import { readConfig } from "../config/settings.js";
import type { Store } from "../store/store.js";

export type Rules = Record<keyof RuleLists, Rule[]>;

/** The user's rules: those in `config.yaml`, and those that hold for one thread. */
export class Rulebook {
  readonly file: string;
  private read?: { stamp: string; lists: RuleLists };
  private readonly others = new Map<string, Rulebook>();

  constructor(
    private readonly store: Store,
    owner = "",
    private readonly operator?: Rulebook,
  ) {
    this.file = join(ownerFolder(store.home, owner), "config.yaml");
  }

  /** A named user's rules are their own, and the home's ask and deny rules. */
  of(owner: string): Rulebook {
    const book = owner ? (this.others.get(owner) ?? new Rulebook(this.store, owner, this)) : this;
    this.others.set(owner, book);
    return book;
  }

  /** As they are now, so that a rule which is added or removed elsewhere holds from the next call. */
  async rules(thread?: string): Promise<Rules> {
    // Synchronous, as every step asks several times, and a trip through the thread pool costs ten times as much.
    const stats = statSync(this.file, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;
    if (this.read?.stamp !== stamp) this.read = { stamp, lists: (await readConfig(this.file)).rules };
    const { lists } = this.read;
    const own = thread === undefined ? [] : await this.store.threads.rules(thread);
    const imposed = await this.operator?.rules();
    const { allow, ask, deny } = parseRules({ ...lists, allow: [...lists.allow, ...own] });
    return {
      allow,
      ask: [...ask, ...(imposed?.ask ?? []).map((rule) => ({ ...rule, imposed: true }))],
      deny: [...deny, ...(imposed?.deny ?? [])],
    };
  }

  /** Allows from now on: in one thread or, without one, always. */
  async allow(rules: string[], thread?: string): Promise<void> {
    const added = (old: string[]): string[] => [...new Set([...old, ...rules])];
    if (thread === undefined) return this.change((lists) => ({ allow: added(lists.allow) }));
    await this.store.threads.setRules(thread, added(await this.store.threads.rules(thread)));
  }

  /** Puts a rule into one list of the file, or takes it out of that list. */
  set(list: keyof RuleLists, rule: string, present: boolean): Promise<void> {
    return this.change(({ [list]: old }) => ({
      [list]: present ? [...new Set([...old, rule])] : old.filter((text) => text !== rule),
    }));
  }

  /** Whether there was such a rule. */
  async remove(rule: string, thread?: string): Promise<boolean> {
    const without = (old: string[]): string[] => old.filter((text) => text !== rule);
    if (
      !Object.values(await this.rules(thread))
        .flat()
        .some(({ text }) => text === rule)
    )
      return false;
    const own = thread === undefined ? [] : await this.store.threads.rules(thread);
    if (thread !== undefined && own.includes(rule)) await this.store.threads.setRules(thread, without(own));
    else
      await this.change(({ allow, ask, deny }) => ({ allow: without(allow), ask: without(ask), deny: without(deny) }));
    return true;
  }

  /** Other settings stay, and so do comments, also those on rules that stay. */
  private async change(listsFrom: (lists: RuleLists) => Partial<RuleLists>): Promise<void> {
    const { default: yaml } = await import("yaml");
    const release = await this.store.locks.lock([["config"]], "");
    try {
      const old = (await readConfig(this.file)).rules;
      await mkdir(dirname(this.file), { recursive: true });
      await rewrite(this.file, (text) => {
        const document = yaml.parseDocument(text);
        if (!yaml.isMap(document.get("rules"))) document.set("rules", document.createNode({}));
        for (const [name, rules] of Object.entries(listsFrom(old))) {
          if (rules.length === old[name as keyof RuleLists].length) continue;
          const list = document.getIn(["rules", name]);
          const nodes = new Map(yaml.isSeq(list) ? list.items.map((node) => [String(node).trim(), node]) : []);
          const items = rules.map((rule) => nodes.get(rule) ?? document.createNode(rule));
          if (yaml.isSeq(list)) list.items = items;
          else document.setIn(["rules", name], document.createNode(items));
        }
        return document.toString({ lineWidth: 0 });
      });
    } finally {
      await release();
    }
  }
}
