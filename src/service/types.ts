// The types that front ends need, wherever they are defined, so that no front end imports the layers below.
export type { RunEvent } from "../runs/queue/events.js";
export type * from "../runs/types.js";
export type { InboxEntry, OutboxEntry } from "../store/chats.js";
export type { FileChange, FileDiff, Skipped } from "../store/snapshots/types.js";
export type { Caller } from "./access.js";
export type { Chat, ChatService } from "./chats.js";
export type { FileEntry } from "./files.js";
export type { ListedThread } from "./overview.js";
export type { ServerAgentOptions } from "./reloading.js";
export type { Run } from "./runs.js";
export type { Schedule, ScheduleRun } from "./schedules.js";
export type { ServerService } from "./server.js";
export type { Approval, Service } from "./service.js";
export type { Task } from "./tasks.js";
export type { ModelUse, ThreadInfo, ThreadService, TurnReview } from "./threads.js";
export type { Change } from "./watcher.js";
