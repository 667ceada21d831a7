# Every key that the released config.yaml takes. The test fills in the words in capitals with its own servers.
model:
  provider: deepseek
  name: scripted
  baseURL: MODEL_URL
  apiKey: MODEL_KEY
  contextWindow: 100000
  temperature: 0.5
  maxTokens: 1000
  extraBody: { top_p: 0.9 }
  vision: false
fallbackModel:
  provider: ollama
  name: spare
  baseURL: MODEL_URL
  apiKey: MODEL_KEY
  contextWindow: 50000
  temperature: 0
  maxTokens: 500
  extraBody: { top_p: 0.8 }
  vision: true
maxSteps: 20
spending:
  tokensPerTurn: 100000
  prices:
    scripted: { input: 2, cached: 0.5, output: 8 }
approval: ask
sandbox: { python: pure, required: false }
rules:
  allow: ["shell(git status *)", "read_file(~/Desktop/**)", "list_directory(~/**)", "search_files(~/**)", python]
  ask: ["write_file(~/Desktop/**)", "edit_file(*.md)", browser]
  deny: ["shell(rm *)", "mcp__*"]
browser: { path: chromium, headless: true, askToAct: true, idleMinutes: 5, sandbox: false }
mcpServers:
  local:
    description: A program.
    type: stdio
    command: node
    args: [--version]
    env: { PORT: 8080 }
    cwd: .
    disabled: false
    disabledTools: [erase]
    timeout: 30
    startTimeout: 10
  hosted: { type: http, url: "http://SERVICE_HOST/mcp", headers: { Authorization: "Bearer ${TOKEN:-none}" } }
  events: { transportType: sse, baseUrl: "http://SERVICE_HOST/sse", enabled: true }
  pasted: { type: streamable-http, serverUrl: "http://SERVICE_HOST/mcp", isActive: true, autoApprove: [] }
agents:
  helper: { url: "http://SERVICE_HOST", token: a-token, description: Another agent., timeout: 60 }
modules: [greet.mjs]
server:
  hosts: [butler.example]
  origins: ["https://page.example"]
  a2a: true
channels:
  feishu:
    appId: cli_0123456789abcdef
    appSecret: a-secret
    baseURL: http://SERVICE_HOST
    webhook: { verificationToken: a-token, encryptKey: a-key }
  dingtalk: { clientId: 1234, clientSecret: a-secret, baseURL: "http://SERVICE_HOST" }
  wecom: { botId: a-bot, secret: a-secret, baseURL: "ws://SERVICE_HOST" }
  wechat: { token: a-token, baseURL: "http://SERVICE_HOST" }
cluster: { leaseSeconds: 30, connections: 4 }
telemetry:
  logs: log.jsonl
  metrics: true
  traces: http://SERVICE_HOST/v1/traces
  headers: { x-team: home }
