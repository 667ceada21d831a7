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
}

export interface FileDiff extends FileChange {
  /** A unified diff for text within the size limit, and a line for a change of mode or link. */
  patch?: string;
}

export interface Skipped {
  path: string;
  reason: "conflict" | "too-large" | "left-out" | "locked";
  detail?: string;
}

export interface FileReport {
  /** What the restore did, or would do. */
  restored: FileChange[];
  skipped: Skipped[];
  /** Copies of what the restore replaced and time travel could not bring back. They are ordinary files. */
  kept: { path: string; copy: string }[];
}

export interface Coverage {
  folder: string;
  undoable: boolean;
  /** How many of its files are too large to bring back. */
  largeFiles: number;
}
