import type { ReactNode } from "react";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { Screen } from "../parts/screen.js";
import { useReturns } from "../parts/use-returns.js";
import { say } from "../say.js";
import { FindSkills } from "./find-skills.js";
import { SkillCard } from "./skill-card.js";
import "./skills.css";

/** Skills are shared by all who use this server, so only its operator `mayChange` them. */
export function Skills({ mayChange }: { mayChange: boolean }): ReactNode {
  const { value: skills, problem, reload } = useApi("GET /api/skills", {}, useReturns());
  const about = say(
    "A skill teaches Clawgraph one kind of task. It is read only when a task calls for it.",
    "每个技能教 Clawgraph 做一类事，只在用得上时才会读取。",
  );
  return (
    <Screen title={say("Skills", "技能")} about={about}>
      {mayChange && <FindSkills onInstalled={reload} />}
      <h2>{say("Installed", "已安装")}</h2>
      <Problem text={problem} />
      <div className="skills">
        {skills?.map((skill) => (
          <SkillCard key={skill.path} skill={skill} onRemoved={mayChange ? reload : undefined} />
        ))}
      </div>
    </Screen>
  );
}
