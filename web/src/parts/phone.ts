export function isPhoneSized(): boolean {
  return matchMedia("(width < 480px)").matches;
}
