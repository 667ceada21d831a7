import "./settings.css";
import type { ReactNode } from "react";
import { api, type Status } from "../api.js";
import { useAction, useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { Screen } from "../parts/screen.js";
import { say } from "../say.js";
import { Approvals, Rules } from "./approvals.js";
import { McpServers } from "./mcp.js";
import { Memory } from "./memory.js";
import { Model } from "./model.js";
import { tellModelChanged } from "./model-name.js";
import { Notifications } from "./notifications.js";
import { Search } from "./search.js";

export function Settings({ status }: { status: Status }): ReactNode {
  const title = say("Settings", "设置");
  if (!status.user) {
    const about = say(
      "A change holds from the next run. Runs in progress end with the settings that they began with.",
      "更改从下一次运行起生效。正在运行的任务仍使用开始时的设置。",
    );
    return (
      <Screen title={title} about={about}>
        <OperatorSettings providers={status.providers} />
      </Screen>
    );
  }
  return (
    <Screen
      title={title}
      about={say("These are yours. The operator sets the rest.", "这些是你自己的设置，其余由管理员设置。")}
    >
      <UserSettings />
    </Screen>
  );
}

function UserSettings(): ReactNode {
  const rules = useApi("GET /api/rules", {});
  return (
    <>
      <Problem text={rules.problem} />
      {rules.value && <Rules rules={rules.value} lists={["allow"]} onChanged={rules.reload} />}
      <Memory />
    </>
  );
}

function OperatorSettings({ providers }: Pick<Status, "providers">): ReactNode {
  const { value: stored, problem, reload } = useApi("GET /api/settings", {});
  const rules = useApi("GET /api/rules", {});
  const applying = useAction();
  if (!stored || !rules.value) return <Problem text={problem ?? rules.problem} />;

  function changed(): void {
    reload();
    rules.reload();
  }

  function modelChanged(): void {
    reload();
    tellModelChanged();
  }

  return (
    <>
      {stored.outdated && (
        <div className="card row">
          <p className="grow warning">
            {say(
              "The settings were changed elsewhere, and the server still uses the old ones.",
              "设置已在别处被修改，服务器仍在使用旧的设置。",
            )}
          </p>
          <button
            type="button"
            disabled={applying.busy}
            onClick={() => applying.run(() => api("POST /api/settings/reload", {}).then(modelChanged))}
          >
            {say("Use the new ones", "使用新设置")}
          </button>
        </div>
      )}
      <Problem text={applying.problem} />
      {stored.hasWorkers && (
        <p className="warning">
          {say(
            "Restart the workers after you change the model, the mode, search or MCP servers.",
            "更改模型、批准方式、搜索或 MCP 服务器后，请重启各个 worker。",
          )}
        </p>
      )}
      <Model providers={providers} onSaved={modelChanged} />
      <Approvals approval={stored.approval} allowed={rules.value.allow} onChanged={changed} />
      <Rules rules={rules.value} lists={["allow", "ask", "deny"]} onChanged={rules.reload} />
      <Search stored={stored.search} onSaved={reload} />
      <Notifications />
      <Memory />
      <McpServers onChanged={changed} />
      <small className="faint">
        {say(`Everything else is in config.yaml, in ${stored.home}`, `其余设置见 ${stored.home} 下的 config.yaml`)}
      </small>
    </>
  );
}
