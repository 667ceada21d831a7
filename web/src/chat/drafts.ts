import { createContext } from "react";

/** `path` is set once it is uploaded, so that sending again after a failure makes no second copy. */
export interface Attachment {
  file: File;
  path?: string;
}

export interface Draft {
  text: string;
  attachments: Attachment[];
  sending?: boolean;
  /** Why it could not be sent. */
  problem?: string;
}

const PREFIX = "draft:";
/** Storage is small, and a text that does not fit is still in memory. */
const STORED_LENGTH = 200_000;

/** One person's unsent messages, by thread. They outlast a change of screen, and their text also a reload. */
export class Drafts {
  private readonly drafts = new Map<string, Draft>();
  private readonly listeners = new Set<() => void>();

  constructor(user = "") {
    if (sessionStorage.getItem("drafts-of") !== user) sessionStorage.clear();
    sessionStorage.setItem("drafts-of", user);
  }

  get(thread: string): Draft {
    const draft = this.drafts.get(thread) ?? { text: sessionStorage.getItem(PREFIX + thread) ?? "", attachments: [] };
    this.drafts.set(thread, draft);
    return draft;
  }

  update(thread: string, changes: Partial<Draft>): void {
    const draft = { ...this.get(thread), ...changes };
    this.drafts.set(thread, draft);
    sessionStorage.setItem(PREFIX + thread, draft.text.length < STORED_LENGTH ? draft.text : "");
    for (const listener of this.listeners) listener();
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

export const DraftsContext = createContext<Drafts>(undefined as never);
