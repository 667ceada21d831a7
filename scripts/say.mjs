// Set-up runs before anything is built, so it cannot use the product's `say`, whose choice of language this repeats.
const { LC_ALL, LC_MESSAGES, LANG } = process.env;
const locale = LC_ALL || LC_MESSAGES || LANG || Intl.DateTimeFormat().resolvedOptions().locale;

export const say = (english, chinese) => (/^zh/i.test(locale) ? chinese : english);
