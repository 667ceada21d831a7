// Where just-bash gives a wrong result without a word and offers no hook, its source is corrected as it is loaded.
// The patterns fit one exact version, and loading fails if one of them does not match.

/** Each is what would go wrong, the minified code, and its replacement. `module` has the functions of text.ts. */
const CORRECTIONS: [fault: string, code: string | RegExp, corrected: string][] = [
  ["`read` garbles all but ASCII", "let C=M=>s?M:M.replace(", "if(!b)S=module.decode(S);$&"],
  [
    "`mapfile` garbles all but ASCII",
    /(`mapfile: string length limit exceeded[^;]*;f\.push\()w/g,
    "$1module.decode(w)",
  ],
  [
    "text is written as Latin-1 if its first 8 KB are ASCII",
    "function y$(t){let n=Math.min(t.length,8192);",
    "function y$(t){let n=t.length;",
  ],
  [
    "a pipe drops the BOM, and garbles what is not UTF-8",
    "try{return GL.decode(s)}catch{return n}",
    "return module.decode(n)",
  ],
  [
    "bytes that are not UTF-8 are not restored",
    /let n=KL\.encode\(t\),r="";[^}]*return r\}/g,
    'return module.encode(t).toString("latin1")}',
  ],
  [
    "`*/` matches files too",
    "async expand(e){if(this.globstar){",
    `async expand(e){
      if (/[^/]\\/+$/.test(e)) {
        const folders = [];
        const pattern = e.replace(/\\/+$/, "");
        for (const path of await this.expand(pattern)) {
          const found = await this.fs.stat(this.fs.resolvePath(this.cwd, path)).catch(() => {});
          if (found?.isDirectory) folders.push(path + "/");
        }
        return folders;
      }
      if(this.globstar){`,
  ],
  [
    "a glob skips linked folders",
    "d.isDirectory&&l.push(this.expandSegments(",
    "(d.isDirectory||d.isSymbolicLink)&&l.push(this.expandSegments(",
  ],
  [
    "printf drops a BOM, and garbles other bytes",
    'try{let a=new TextDecoder("utf-8",{fatal:!0});n+=a.decode(new Uint8Array(i))}',
    "try{n+=module.decode(String.fromCharCode(...i))}",
  ],
  ["nocaseglob is not passed on", /\{globstar:(\w+\.state\.shoptOptions)\.globstar,/g, "$&nocaseglob:$1.nocaseglob,"],
  ["nocaseglob is not kept", "this.maxOps=s.maxGlobOperations??1e5,", "$&this.nocaseglob=s.nocaseglob,"],
  [
    "nocaseglob is not used",
    "matchPattern(e,n){return this.patternToRegex(n)",
    "matchPattern(e,n){if(this.nocaseglob)e=e.toLowerCase(),n=n.replace(/\\0\\w+\\0|[^]/g,c=>c[1]?c:c.toLowerCase());return this.patternToRegex(n)",
  ],
  [
    "a failed redirection ends the script and loses its output",
    /if\(!\w+\)throw \w+;(return\{error:\w+\("",`bash: \$\{\w+\}: cannot open redirect target)/g,
    "$1",
  ],
  [
    "a call that is stopped has printed nothing",
    /(async executeScript\(\w+\)\{.{0,200}?let (\w+)=await this\.executeStatement\((\w+)\);)/g,
    "$1if($3.onResult)$2=$3.onResult($2);",
  ],
  ["`uniq -c` has narrower columns", "String(w).padStart(4)", "String(w).padStart(7)"],
  [
    "`yes` counts on the loop limit, which is lifted",
    /Math\.min\(\w+\.limits\.maxLoopIterations,(Math\.max\(1,)/g,
    "Math.min(1e5,$1",
  ],
];

export function corrected(source: string): string {
  return CORRECTIONS.reduce((text, [fault, code, replacement]) => {
    const changed = text.replace(code, replacement);
    if (changed === text) throw new Error(`This is not the expected just-bash: cannot correct that ${fault}.`);
    return changed;
  }, source);
}
