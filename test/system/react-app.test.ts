import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCalls } from "../support/agent.js";

const APP = `import { useState } from "react";

export default function App() {
  const [todos, setTodos] = useState([]);
  return (
    <form action={(form) => setTodos([...todos, form.get("todo")])}>
      <h1>Todos</h1>
      <input name="todo" />
      <ul>{todos.map((todo) => <li key={todo}>{todo}</li>)}</ul>
    </form>
  );
}
`;

test("it scaffolds a Vite React app, edits it, installs and builds it", { timeout: 400_000 }, async () => {
  const { results, asked, workspace } = await runCalls([
    ["shell", { command: "npm create --yes vite@8 todo -- --template react --no-interactive" }],
    ["write_file", { path: "todo/src/App.jsx", content: APP }],
    ["edit_file", { path: "todo/src/App.jsx", old_text: "<h1>Todos", new_text: "<h1>待办事项" }],
    ["shell", { command: "npm install --prefer-offline && npm run build", cwd: "todo", timeout: 300 }],
  ]);
  expect(results.filter(({ ok }) => !ok)).toEqual([]);
  expect(asked.map(({ name }) => name)).toEqual(["shell", "shell"]);
  const assets = join(workspace, "todo/dist/assets");
  const bundle = readdirSync(assets).find((name) => name.endsWith(".js"));
  expect(readFileSync(join(assets, bundle), "utf8")).toContain("待办事项");
});
