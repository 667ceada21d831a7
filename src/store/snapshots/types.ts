/** What a call may change, as real paths. */
export interface Scope {
  /** Each is recorded with all that is in it. */
  folders: string[];
  /** Single files that a file tool writes, wherever they are. The folders that it makes on the way count too. */
  paths: string[];
}

/** Paths are absolute. */
export interface FileChange {
  path: string;
  change: "created" | "changed" | "deleted" | "moved";
  from?: string;
  /** In a turn's changes, marks a folder. One is listed only where none of its files is, as when it is empty. */
  folder?: boolean;
}

export interface FileDiff extends FileChange {
  /** A unified diff for text within the size limit, and a line for a change of mode or link. */
  patch?: string;
}

export interface Skipped {
  path: string;
  reason: "conflict" | "too-large" | "left-out" | "locked";
  /**
   * Says more than the reason does. More causes may come.
   * `repository-used`: the user has worked in this repository since, so all of it stays as it is.
   * `repository-partial`: only a part of this repository could go back, so none of it does.
   * `crash`: it changed after Clawgraph was killed in a call, so it may be the user's work.
   * `last-copy`: a call made it, and it stays because something that a call removed cannot come back.
   * `expired`: its stored copy was dropped to keep within the user's budget.
   */
  cause?: "repository-used" | "repository-partial" | "crash" | "last-copy" | "expired";
  detail?: string;
}

export interface FileReport {
  /** What the restore did, or would do. */
  restored: FileChange[];
  skipped: Skipped[];
  /** Copies of what the restore replaced and time travel could not bring back. They are ordinary files. */
  kept: { path: string; copy: string }[];
}

/** What some calls did at these paths, and below them, was taken back while the rest of their work stays. */
export interface TakenBack {
  grants: string[];
  paths: string[];
}

/** A state of a thread's files: as if exactly these calls had run, less what was taken back. */
export interface Goal {
  grants: string[];
  takenBack?: TakenBack[];
}

/** Something in a recorded folder whose changes cannot be undone, or not all of them. */
export interface Gap {
  path: string;
  /**
   * `large`: it comes back if deleted or replaced, but not if it is overwritten in place or this process is killed.
   * `not-held`: a large file that does not come back even then.
   * `link`: it leads out of the recorded folders.
   * `private`: a dot-entry of the user's home folder.
   */
  why: "large" | "not-held" | "unreadable" | "cloud" | "link" | "left-out" | "private";
}

export interface Coverage {
  folder: string;
  /** Whether the folder is recorded at all. */
  undoable: boolean;
  gaps: Gap[];
}

/** A file or folder at one moment. */
export interface FileState {
  folder: boolean;
  size: number;
  mtime: number;
  mode: number;
  hash?: string;
  /** Absent where its content is not stored. */
  read?(): Promise<Buffer>;
}
