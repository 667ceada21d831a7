// Markdown's tokens, for the page and the terminal. Its rules assume spaces between words, which Chinese has none of.
import { Lexer, type Token, Tokenizer, type Tokens } from "marked";

const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef“”‘’…—]/u;
const CJK_PUNCTUATION = /[\u3000-\u303f\uff00-\uffef“”‘’…—]/u;
const BOLD = /^\*\*(?![\s*])((?:`[^`\n]*`|\\.|[^*`\\\n]|\*(?!\*))+)(?<!\s)\*\*(?!\*)/;
const STRUCK = /^~~(?![\s~])((?:`[^`\n]*`|\\.|[^~`\\\n]|~(?!~))+)(?<!\s)~~(?!~)/;
/** An address that has reached a place where a name may be in Chinese, as in `/wiki/长城` or `?q=长城`. */
const EXPECTS_NAME = /[^/]\/[^/].*[/_-]$|[=#]$/;

class ChineseTokenizer extends Tokenizer {
  /** CommonMark sees no bold where punctuation touches a letter across the marks, as in `**注意：**这是`. */
  override emStrong(source: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    const span = this.besideChinese(BOLD, source, before);
    return span ? { type: "strong", ...span } : super.emStrong(source, masked, before);
  }

  /** A single tilde is far more often a range or a home folder than a deletion. */
  override del(source: string, masked: string, before = ""): Tokens.Del | undefined {
    if (!source.startsWith("~~")) return undefined;
    const span = this.besideChinese(STRUCK, source, before);
    return span ? { type: "del", ...span } : super.del(source, masked, before);
  }

  /** A bare address ends where the sentence goes on. */
  override url(source: string): Tokens.Link | undefined {
    const link = super.url(source);
    const first = link?.raw.search(CJK) ?? -1;
    if (!link || first < 0) return link;
    const end = EXPECTS_NAME.test(link.raw.slice(0, first)) ? link.raw.search(CJK_PUNCTUATION) : first;
    return end < 0 ? link : super.url(link.raw.slice(0, end));
  }

  private besideChinese(pattern: RegExp, source: string, before: string): Omit<Tokens.Strong, "type"> | undefined {
    const [raw, text] = pattern.exec(source) ?? [];
    if (!raw || !text || !CJK.test(before + text + source.charAt(raw.length))) return undefined;
    return { raw, text, tokens: this.lexer.inlineTokens(text) };
  }
}

/** With `breaks`, every line break is kept. */
export function lexMarkdown(text: string, { breaks = false } = {}): Token[] {
  return Lexer.lex(text, { gfm: true, breaks, tokenizer: new ChineseTokenizer() });
}
