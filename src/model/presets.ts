import type { ModelApi } from "../config/settings.js";

/** A provider that Clawgraph knows. Differences between providers are columns here, not branches elsewhere. */
export interface Preset {
  id: string;
  label: string;
  baseURL: string;
  /** The variable that replaces `baseURL`, as in the provider's own SDK. */
  urlVariable?: string;
  /** Its wire format, where that is not Chat Completions. */
  api?: ModelApi;
  /** The models that take tools on its own hosts only through the Responses API. */
  responsesModels?: RegExp;
  /** Every host of this provider, in all regions. */
  hosts: RegExp;
  /** Where the key is looked for, in order. Empty where none is needed. */
  keyVariables: string[];
  /** Another usual name for the key. Other programs set it, so it counts only when no other key does. */
  spareKeyVariable?: string;
  /** Variables that also hold keys of another region. With no base URL set, a refused key is tried there. */
  otherURLs?: Record<string, string>;
  /** A subscription with a host and models of its own, which is told by its keys. */
  plan?: { keys: RegExp; baseURL: string; defaultModel: string };
  keyPage: string;
  defaultModel: string;
  /** The default where `defaultModel` would be reached through Chat Completions, and could not take tools. */
  defaultChatModel?: string;
  /** It serves the models of any maker, Claude among them. */
  anyMaker?: boolean;
  /** Set for a server on the user's own computer, whose window is its own, whatever the model could take. */
  contextWindow?: number;
  /** It may take many minutes over a long prompt before it says a word. */
  slow?: boolean;
  /** What its own models' names look like. Of two rows that match, the later wins. */
  modelNames: RegExp;
  /** Base URLs of other regions. A key works only in the region where it was made. */
  regions?: string[];
  /** `insufficient_quota` means that the money has run out. DashScope uses that code for its per-minute limit. */
  quotaIsCredit?: boolean;
  /** Sets the window of a server that cuts a longer prompt without saying so. */
  windowVariable?: string;
  /** Fields that go into a Chat Completions request that offers tools. */
  toolFields?: object;
  /** Fields demanded of every reply, or of its first call, for replies that another provider wrote. */
  standIns?: { reply?: object; call?: object };
}

export const presets: readonly Preset[] = [
  {
    id: "dashscope",
    label: "Qwen (DashScope)",
    baseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1",
    hosts: /(^|\.)(dashscope(-intl|-us)?|maas)\.aliyuncs\.com$/,
    keyVariables: ["DASHSCOPE_API_KEY", "AI_DASHSCOPE_API_KEY"],
    keyPage: "https://help.aliyun.com/zh/model-studio/get-api-key",
    defaultModel: "qwen-plus",
    modelNames: /^qw/i,
    regions: [
      "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
      "https://dashscope-us.aliyuncs.com/compatible-mode/v1",
      "https://WORKSPACE.REGION.maas.aliyuncs.com/compatible-mode/v1",
    ],
  },
  {
    id: "deepseek",
    label: "DeepSeek",
    baseURL: "https://api.deepseek.com",
    hosts: /^api\.deepseek\.com$/,
    keyVariables: ["DEEPSEEK_API_KEY"],
    keyPage: "https://platform.deepseek.com/api_keys",
    defaultModel: "deepseek-flash",
    modelNames: /^deepseek-/i,
    standIns: { reply: { reasoning_content: " " } },
  },
  {
    id: "kimi",
    label: "Kimi (Moonshot)",
    baseURL: "https://api.moonshot.cn/v1",
    hosts: /^api\.moonshot\.(cn|ai)$/,
    keyVariables: ["MOONSHOT_API_KEY", "KIMI_API_KEY"],
    otherURLs: { KIMI_API_KEY: "https://api.moonshot.ai/v1" },
    plan: { keys: /^sk-kimi-/, baseURL: "https://api.kimi.com/coding/v1", defaultModel: "kimi-for-coding" },
    keyPage: "https://platform.kimi.com/console/api-keys",
    defaultModel: "kimi-k3",
    modelNames: /^(kimi|moonshot)-/i,
    regions: ["https://api.moonshot.ai/v1"],
    standIns: { reply: { reasoning_content: " " } },
  },
  {
    id: "glm",
    label: "GLM (Zhipu)",
    baseURL: "https://open.bigmodel.cn/api/paas/v4",
    hosts: /^(open\.bigmodel\.cn|api\.z\.ai)$/,
    keyVariables: ["ZAI_API_KEY", "ZHIPUAI_API_KEY"],
    spareKeyVariable: "ZHIPU_API_KEY",
    otherURLs: { ZAI_API_KEY: "https://api.z.ai/api/paas/v4", ZHIPU_API_KEY: "https://api.z.ai/api/paas/v4" },
    keyPage: "https://bigmodel.cn/usercenter/proj-mgmt/apikeys",
    defaultModel: "glm-5.3",
    modelNames: /^glm-/i,
    // Without it a call is held back until it is whole, which can outlast the limit on silence.
    toolFields: { tool_stream: true },
    regions: ["https://api.z.ai/api/paas/v4"],
  },
  {
    id: "openai",
    label: "OpenAI",
    baseURL: "https://api.openai.com/v1",
    hosts: /(^|\.)api\.openai\.com$/,
    keyVariables: ["OPENAI_API_KEY"],
    keyPage: "https://platform.openai.com/api-keys",
    defaultModel: "gpt-5.6-luna",
    defaultChatModel: "gpt-5.4-mini",
    modelNames: /^(gpt-|o\d)/i,
    responsesModels: /^gpt-(5\.([6-9]|\d\d)|[6-9])|codex|-pro\b/i,
    quotaIsCredit: true,
  },
  {
    id: "openrouter",
    label: "OpenRouter",
    baseURL: "https://openrouter.ai/api/v1",
    hosts: /(^|\.)openrouter\.ai$/,
    keyVariables: ["OPENROUTER_API_KEY"],
    keyPage: "https://openrouter.ai/settings/keys",
    defaultModel: "deepseek/deepseek-v4.1-flash",
    anyMaker: true,
    modelNames: /^[\w-]+\//,
  },
  {
    id: "gemini",
    label: "Gemini",
    baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
    hosts: /^generativelanguage\.googleapis\.com$/,
    keyVariables: ["GEMINI_API_KEY"],
    keyPage: "https://aistudio.google.com/apikey",
    defaultModel: "gemini-3.8-flash",
    modelNames: /^gemini-/i,
    standIns: { call: { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } } },
  },
  {
    id: "anthropic",
    label: "Claude (Anthropic)",
    baseURL: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
    api: "anthropic",
    hosts: /^api\.anthropic\.com$/,
    keyVariables: ["ANTHROPIC_API_KEY"],
    keyPage: "https://platform.claude.com/settings/keys",
    defaultModel: "claude-sonnet-5-6",
    modelNames: /^claude-/i,
  },
  {
    id: "ollama",
    label: "Ollama",
    baseURL: "http://localhost:11434/v1",
    hosts: /:11434$/,
    keyVariables: [],
    keyPage: "https://ollama.com/download",
    defaultModel: "qwen3:8b",
    anyMaker: true,
    // Its default with under 24 GB of video memory.
    contextWindow: 4096,
    slow: true,
    windowVariable: "OLLAMA_CONTEXT_LENGTH",
    modelNames: /^[\w.-]+:(latest|[\d.]+b)/i,
  },
];

/** The model that Clawgraph runs itself. Its address and key are known only once it has started. */
export const localPreset: Preset = {
  id: "local",
  label: "llama-server",
  baseURL: "http://127.0.0.1",
  hosts: /^$/,
  keyVariables: [],
  keyPage: "https://github.com/ggml-org/llama.cpp",
  defaultModel: "local",
  contextWindow: 16_384,
  slow: true,
  modelNames: /\.gguf$/i,
};
