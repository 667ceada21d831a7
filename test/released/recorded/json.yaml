# Recorded from the released commit. Do not edit: see ../README.md.
run, waiting:
  - $.answer is string
  - $.pending[].args is object
  - $.pending[].description is string
  - $.pending[].id is string
  - $.pending[].name is string
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.cost is number
  - $.usage.input is number
  - $.usage.output is number
resume:
  - $.answer is string
  - $.pending[].args is object
  - $.pending[].description is string
  - $.pending[].id is string
  - $.pending[].name is string
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.cost is number
  - $.usage.input is number
  - $.usage.output is number
reject:
  - $.answer is string
  - $.pending is array
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.cost is number
  - $.usage.input is number
  - $.usage.output is number
approve:
  - $.answer is string
  - $.pending is array
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.cost is number
  - $.usage.input is number
  - $.usage.output is number
approve, with nothing waiting:
  - $.answer is string
  - $.pending is array
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.input is number
  - $.usage.output is number
run, done:
  - $.answer is string
  - $.pending is array
  - $.status is string
  - $.thread is string
  - $.usage.cached is number
  - $.usage.cost is number
  - $.usage.input is number
  - $.usage.output is number
threads:
  - $[].folders[] is string
  - $[].status is string
  - $[].thread is string
  - $[].title is string
  - $[].updatedAt is string
  - $[].usage.cached is number
  - $[].usage.cost is number
  - $[].usage.input is number
  - $[].usage.output is number
  - $[].workspace is string
history:
  - $[].checkpoint is string
  - $[].createdAt is string
  - $[].current is boolean
  - $[].files[].change is string
  - $[].files[].from is string
  - $[].files[].path is string
  - $[].kind is string
  - $[].parent is null
  - $[].parent is string
  - $[].summary is string
diff:
  - $[].change is string
  - $[].patch is string
  - $[].path is string
export:
  - $.folders[] is string
  - $.format is number
  - $.history[].checkpoint is string
  - $.history[].createdAt is string
  - $.history[].current is boolean
  - $.history[].files[].change is string
  - $.history[].files[].from is string
  - $.history[].files[].path is string
  - $.history[].kind is string
  - $.history[].parent is null
  - $.history[].parent is string
  - $.history[].summary is string
  - $.messages[ai].additional_kwargs is object
  - $.messages[ai].content is string
  - $.messages[ai].response_metadata is object
  - $.messages[ai].tool_calls[].args is object
  - $.messages[ai].tool_calls[].id is string
  - $.messages[ai].tool_calls[].name is string
  - $.messages[ai].type is string
  - $.messages[ai].usage_metadata.input_tokens is number
  - $.messages[ai].usage_metadata.output_tokens is number
  - $.messages[ai].usage_metadata.total_tokens is number
  - $.messages[human].additional_kwargs is object
  - $.messages[human].content is string
  - $.messages[human].type is string
  - $.messages[tool].artifact is object
  - $.messages[tool].content is string
  - $.messages[tool].name is string
  - $.messages[tool].status is string
  - $.messages[tool].tool_call_id is string
  - $.messages[tool].type is string
  - $.thread is string
  - $.title is string
  - $.workspace is string
audit:
  - $[].allowedBy is string
  - $[].call is string
  - $[].outcome is string
  - $[].rewound is boolean
  - $[].thread is string
  - $[].time is string
  - $[].via is string
fork:
  - $.pending is array
  - $.skipped is array
  - $.thread is string
  - $.workspace is string
undo:
  - $.checkpoint is string
  - $.kept is array
  - $.pending is array
  - $.reachedOut[] is string
  - $.restored[].change is string
  - $.restored[].from is string
  - $.restored[].path is string
  - $.skipped is array
  - $.thread is string
rewind, past the user's change:
  - $.checkpoint is string
  - $.kept is array
  - $.pending is array
  - $.reachedOut[] is string
  - $.restored is array
  - $.skipped[].path is string
  - $.skipped[].reason is string
  - $.thread is string
rewind, forced:
  - $.checkpoint is string
  - $.kept[].copy is string
  - $.kept[].path is string
  - $.pending is array
  - $.reachedOut is array
  - $.restored[].change is string
  - $.restored[].path is string
  - $.skipped is array
  - $.thread is string
rules:
  - $.allow[] is string
  - $.ask[] is string
  - $.deny[] is string
rules explain:
  - $.decision is string
  - $.reason is string
skills find:
  - $[].installs is number
  - $[].name is string
  - $[].source is string
skills add:
  - $.folder is string
skills:
  - $[].allowedTools is array
  - $[].description is string
  - $[].folder is string
  - $[].name is string
  - $[].origin is string
  - $[].path is string
  - $[].status is string
skills check:
  - $[].name is string
  - $[].path is string
  - $[].problems is array
skills remove:
  - $.folder is string
  - $.kept is string
schedules:
  - $[].id is string
  - $[].next is string
  - $[].task is string
  - $[].thread is string
  - $[].when is string
users:
  - $[].agent is boolean
  - $[].name is string
  - $[].paired is array
  - $[].workspace is string
doctor:
  - $[].detail is string
  - $[].name is string
  - $[].status is string
